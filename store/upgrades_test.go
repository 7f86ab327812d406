package store

import (
	"testing"

	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/settings"
	. "github.com/prequel/prequel/internal/fixture"
)

func TestAnOldJobKeepsReadingItsFileAsItDid(t *testing.T) {
	s := openAt(t, Database(t))
	job := Must(s.AddJob(t.Context(), newJob(t, s)))
	Check(s.write(t.Context(), func(tx session) error {
		Must(tx.exec(`UPDATE jobs SET settings = $1`, `{"gaps": "zero", "series": ["id"]}`))
		return pinReadings(tx)
	}))
	stored := Must(settings.Parse(Must(s.Job(t.Context(), job.ID)).Settings))
	const file = "id,day,y,price\ntea,2024-01-01,1K,5\nTea,2024-01-03,2K,5\nc,2024-01-03,3K,5\nc,2024-01-04,4K,5\n"
	read := Must(ingest.Read([]byte(file), Must(settings.Pick[ingest.Options](stored))))
	first := read.Series[0]
	if len(read.Series) != 2 || first.Values(0).At(2) != 2000 || first.Values(0).At(3) != 0 ||
		first.Values(1).At(1) != 0 {
		t.Errorf("read %v", read.Series)
	}
	if d := Must(s.Dataset(t.Context(), job.Dataset)); d.Options.Percent != "fraction" {
		t.Errorf("the dataset has %+v", d.Options)
	}
}
