package upgrade

import (
	"cmp"
	"encoding/json"

	"github.com/prequel/prequel/engine/settings"
	format "github.com/prequel/prequel/engine/upgrade"
)

// findings are the parts of a dataset's summary for which a later reader might find more in the same file.
type findings struct {
	Time   *struct{}
	Series *struct{}
	Grid   *struct{ Variable string }
}

// pinReadings gives datasets and jobs the options under which their files go on being read as format 1 read them.
func pinReadings(tx session) error {
	return eachJSON(tx, `SELECT id, summary FROM datasets`, func(id string, found findings) error {
		text, err := tx.value(`SELECT options FROM datasets WHERE id = $1`, id)
		if err != nil {
			return err
		}
		var options settings.Values
		if err := json.Unmarshal(text, &options); err != nil {
			return err
		}
		pins := settings.Values{}
		if found.Grid != nil {
			pins["variable"] = json.RawMessage(jsonText(found.Grid.Variable))
		} else if found.Time != nil && found.Series == nil && !options.Has("series") {
			pins["series"] = json.RawMessage(`["none"]`)
		}
		if err := pinJobs(tx, id, pins); err != nil {
			return err
		}
		pinned := settings.Merge(settings.Encode(format.Format1Reading), pins, options)
		return tx.exec(`UPDATE datasets SET options = $2 WHERE id = $1`, id, jsonText(pinned))
	})
}

func pinJobs(tx session, dataset string, pins settings.Values) error {
	pin := func(id string, stored settings.Values) error {
		gaps, err := appendedGaps(tx, id)
		if err != nil {
			return err
		}
		if !stored.Has("gaps") && gaps == "zero" {
			stored["gaps"] = settings.Literal(gaps)
		}
		pinned := format.Format1JobReading(settings.Merge(pins, stored))
		return tx.exec(`UPDATE jobs SET settings = $2 WHERE id = $1`, id, jsonText(pinned))
	}
	return eachJSON(tx, `SELECT id, settings FROM jobs WHERE dataset_id = $1`, pin, dataset)
}

// appendedGaps is the first gaps option among the uploads that a job has read. In format 1 it held for them all.
func appendedGaps(tx session, job string) (gaps string, err error) {
	const query = `WITH RECURSIVE lineage (dataset_id, version, parent, options) AS (
			SELECT u.dataset_id, u.version, u.parent, u.options FROM uploads u
				JOIN jobs j ON j.dataset_id = u.dataset_id AND j.dataset_version = u.version WHERE j.id = $1
			UNION ALL SELECT u.dataset_id, u.version, u.parent, u.options FROM uploads u
				JOIN lineage l ON u.dataset_id = l.dataset_id AND u.version = l.parent)
		SELECT dataset_id, options FROM lineage ORDER BY version`
	err = eachJSON(tx, query, func(_ string, options struct{ Gaps string }) error {
		gaps = cmp.Or(gaps, options.Gaps)
		return nil
	}, job)
	return gaps, err
}
