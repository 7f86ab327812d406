package upgrade

import (
	"encoding/json"

	"github.com/prequel/prequel/engine/settings"
	format "github.com/prequel/prequel/engine/upgrade"
)

// pinSums is for the datasets that have no stored parts, and so will be read from their files again. They and their
// jobs go on adding up every column. A draft has not been read at all.
func pinSums(tx session) error {
	const unread = `SELECT id, summary FROM datasets WHERE id NOT IN (SELECT dataset_id FROM parts)`
	return eachJSON(tx, unread, func(id string, reading struct{ Question json.RawMessage }) error {
		var options settings.Values
		if err := tx.decode(&options, `SELECT options FROM datasets WHERE id = $1`, id); err != nil {
			return err
		}
		if reading.Question == nil {
			err := tx.exec(`UPDATE datasets SET options = $2 WHERE id = $1`, id, jsonText(format.SummingAll(options)))
			if err != nil {
				return err
			}
		}
		return eachJSON(tx, `SELECT id, settings FROM jobs WHERE dataset_id = $1`,
			func(job string, stored settings.Values) error {
				return tx.exec(`UPDATE jobs SET settings = $2 WHERE id = $1`, job, jsonText(format.SummingAll(stored)))
			}, id)
	})
}
