package store

import (
	"testing"

	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/settings"
	. "github.com/prequel/prequel/internal/fixture"
)

// upgradedJob stores a job under schema 3, on a dataset that has had one append, and returns both as they open now.
func upgradedJob(t *testing.T, stored, appendOptions string) (Job, Dataset) {
	address := Database(t)
	old := Must(connect(address))
	Must(Must(old.schema()).UpTo(t.Context(), 3))
	Check(old.write(t.Context(), func(tx session) error {
		Must(tx.exec(`INSERT INTO datasets VALUES ('d', 'sales', '{}', 2, '{"time": {}, "notes": ["Read."]}', 0)`))
		Must(tx.exec(`INSERT INTO uploads VALUES ('d', 1, 0, '{}', 0, 'x'), ('d', 2, 1, $1, 0, 'x')`, appendOptions))
		Must(tx.exec(`INSERT INTO jobs (id, dataset_id, dataset_version, settings, notes, follow, state, episodes,
			episode_cost, request_hash, created_at) VALUES ('j', 'd', 2, $1, '[]', FALSE, 'succeeded', 1, 1, '', 0)`,
			stored))
		return nil
	}))
	Check(old.Close())
	s := openAt(t, address)
	return Must(s.Job(t.Context(), "j")), Must(s.Dataset(t.Context(), "d"))
}

func TestAnOldJobKeepsReadingItsFileAsItDid(t *testing.T) {
	t.Parallel()
	job, d := upgradedJob(t, `{"kind": "assimilate", "series": ["id"]}`, `{"gaps": "zero"}`)
	stored := Must(settings.Parse(job.Settings))
	const file = "id,day,y,price\ntea,2024-01-01,1K,5\nTea,2024-01-03,2K,5\nc,2024-01-03,3K,5\nc,2024-01-04,4K,5\n"
	read := Must(ingest.Read([]byte(file), Must(settings.Pick[ingest.Options](stored))))
	first := read.Series[0]
	if len(read.Series) != 2 || first.Values(0).At(2) != 2000 || first.Values(0).At(3) != 0 ||
		first.Values(1).At(1) != 0 {
		t.Errorf("read %v", read.Series)
	}
	if d.Options.Percent != "fraction" || len(d.Options.Series) != 1 || d.Options.Series[0] != "none" {
		t.Errorf("the dataset has %+v", d.Options)
	}
}

func TestAnOldJobGoesOnAddingUpEveryColumn(t *testing.T) {
	t.Parallel()
	job, _ := upgradedJob(t, `{"kind": "assimilate", "duplicates": "sum"}`, `{}`)
	options := Must(settings.Pick[ingest.Options](Must(settings.Parse(job.Settings))))
	read := Must(ingest.Read([]byte("day,y,price\n2024-01-01,1,5\n2024-01-01,2,5\n2024-01-02,1,5\n"), options))
	if price := read.Series[0].Values(1).At(0); price != 10 {
		t.Errorf("the price is %g", price)
	}
}

func TestAnOldUNetKeepsOneScaleForAllCells(t *testing.T) {
	t.Parallel()
	for model, want := range map[string]string{"unet": "levels", "gru": "auto"} {
		job, _ := upgradedJob(t, `{"kind": "assimilate", "features": "auto", "model": "`+model+`"}`, `{}`)
		if got := settings.Text(Must(settings.Parse(job.Settings))["features"]); got != want {
			t.Errorf("the %s has features=%s", model, got)
		}
	}
}

func TestAnOldJobThatGotTheGRUByItsKeysAsksForItByName(t *testing.T) {
	t.Parallel()
	address := Database(t)
	old := Must(connect(address))
	Must(Must(old.schema()).UpTo(t.Context(), 17))
	Check(old.write(t.Context(), func(tx session) error {
		for id, model := range map[string]string{"keyed": "gru", "default": "learned"} {
			Must(tx.exec(`INSERT INTO jobs (id, dataset_version, settings, requested, notes, follow, state, episodes,
				episode_cost, request_hash, created_at)
				VALUES ($1, 0, $2, '{}', '[]', FALSE, 'succeeded', 1, 1, '', 0)`,
				id, `{"kind": "assimilate", "model": "`+model+`"}`))
		}
		return nil
	}))
	Check(old.Close())
	s := openAt(t, address)
	for id, want := range map[string]string{"keyed": `{"model":"gru"}`, "default": `{}`} {
		if got := Must(s.Job(t.Context(), id)).Requested; string(got) != want {
			t.Errorf("%s requests %s", id, got)
		}
	}
}
