package store

import (
	"cmp"
	"encoding/json"

	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/settings"
)

// pinReadings gives datasets and jobs the options under which their files go on being read as the first release
// read them.
func pinReadings(tx session) error {
	datasets, err := list(tx, scanDataset, selectDatasets)
	if err != nil {
		return err
	}
	for _, d := range datasets {
		if err := pinJobs(tx, d); err != nil {
			return err
		}
		pinned := pinnedFindings(d, d.Options).AsInFormat1()
		if _, err := tx.exec(`UPDATE datasets SET options = $2 WHERE id = $1`, d.ID, jsonText(pinned)); err != nil {
			return err
		}
	}
	return nil
}

// pinnedFindings adds to some options what was found in a dataset's file, where more might be found now.
func pinnedFindings(d Dataset, o ingest.Options) ingest.Options {
	if d.Grid != nil {
		o.Variable = cmp.Or(o.Variable, d.Grid.Variable)
	} else if d.Time != nil && d.Series == nil && d.Options.Series == nil && o.Series == nil {
		o.Series = []string{"none"}
	}
	return o
}

func pinJobs(tx session, d Dataset) error {
	type job struct {
		id       string
		version  int
		settings []byte
	}
	scan := func(row scanner) (j job, err error) {
		err = row.Scan(&j.id, &j.version, &j.settings)
		return j, err
	}
	jobs, err := list(tx, scan, `SELECT id, dataset_version, settings FROM jobs WHERE dataset_id = $1`, d.ID)
	if err != nil {
		return err
	}
	for _, j := range jobs {
		values, err := settings.Parse(j.settings)
		if err != nil {
			return err
		}
		options, err := settings.Pick[ingest.Options](values)
		if err != nil {
			return err
		}
		appended, err := appendedGaps(tx, d.ID, j.version)
		if err != nil {
			return err
		}
		if options.Gaps == "" && appended == "zero" {
			options.Gaps = appended
		}
		values = ingest.UpgradeFormat1(settings.Merge(values, settings.Encode(pinnedFindings(d, options))))
		if _, err := tx.exec(`UPDATE jobs SET settings = $2 WHERE id = $1`, j.id, jsonText(values)); err != nil {
			return err
		}
	}
	return nil
}

// appendedGaps is the first gaps option among the uploads of a version. It used to hold for them all.
func appendedGaps(tx session, id string, version int) (gaps string, err error) {
	err = tx.each(func(row scanner) error {
		text, err := single[[]byte](row)
		var options ingest.Options
		if err == nil {
			err = json.Unmarshal(text, &options)
		}
		gaps = cmp.Or(gaps, options.Gaps)
		return err
	}, lineage+`SELECT options FROM uploads
		WHERE dataset_id = $1 AND version IN (SELECT version FROM lineage) ORDER BY version`, id, version)
	return gaps, err
}
