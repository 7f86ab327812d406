package upgrade

import (
	"encoding/json"

	"github.com/prequel/prequel/engine/settings"
	format "github.com/prequel/prequel/engine/upgrade"
)

const awaitingRefit = `{"code": "awaiting_refit", "values": [], "text": "An upgrade has changed this job's ` +
	`forecaster. Its posterior, scores and earlier forecasts are as they were, but its forecast is by the pretrained ` +
	`network alone until it next has rows to take in. To have it learn now, clone it."}`

// replaceAdapters readies the jobs of the default model to pool experts when they next learn.
func replaceAdapters(tx session) error {
	return eachJSON(tx, `SELECT id, settings FROM jobs`, func(id string, stored settings.Values) error {
		if !format.HadAdapter(stored) {
			return nil
		}
		var requested settings.Values
		if err := tx.decode(&requested, `SELECT requested FROM jobs WHERE id = $1`, id); err != nil {
			return err
		}
		var notes []json.RawMessage
		if err := tx.decode(&notes, `SELECT notes FROM jobs WHERE id = $1`, id); err != nil {
			return err
		}
		return tx.exec(`UPDATE jobs SET settings = $2, requested = $3, notes = $4 WHERE id = $1`, id,
			jsonText(settings.Merge(format.FirstPool, format.WithoutAdapter(stored))),
			jsonText(format.WithoutAdapter(requested)), jsonText(append(notes, json.RawMessage(awaitingRefit))))
	})
}
