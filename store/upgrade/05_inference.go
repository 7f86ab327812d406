package upgrade

import (
	"github.com/prequel/prequel/engine/settings"
	format "github.com/prequel/prequel/engine/upgrade"
)

// upgradeInferenceSettings keeps stored jobs reading their formulas and their columns as they did.
func upgradeInferenceSettings(tx session) error {
	return eachJSON(tx, `SELECT id, settings FROM jobs`, func(id string, stored settings.Values) error {
		changes := format.Format1Inference(stored)
		if len(changes) == 0 {
			return nil
		}
		upgraded := settings.Merge(stored, changes)
		requested := settings.Merge(upgraded)
		delete(requested, "trust_columns") // A clone is a new job, and has its columns checked.
		for key := range format.FixedTraining {
			delete(requested, key)
		}
		return tx.exec(`UPDATE jobs SET settings = $2, requested = $3 WHERE id = $1`,
			id, jsonText(upgraded), jsonText(requested))
	})
}
