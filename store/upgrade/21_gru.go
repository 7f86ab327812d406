package upgrade

import (
	"encoding/json"

	"github.com/prequel/prequel/engine/settings"
)

// requestGRUByName lets a job be cloned that got the GRU by setting one of its keys, or another score.
func requestGRUByName(tx session) error {
	return eachJSON(tx, `SELECT id, settings FROM jobs`, func(id string, stored struct{ Model string }) error {
		if stored.Model != "gru" {
			return nil
		}
		text, err := tx.value(`SELECT requested FROM jobs WHERE id = $1`, id)
		if err != nil {
			return err
		}
		var requested settings.Values
		if err := json.Unmarshal(text, &requested); err != nil {
			return err
		}
		requested["model"] = settings.Literal("gru")
		return tx.exec(`UPDATE jobs SET requested = $2 WHERE id = $1`, id, jsonText(requested))
	})
}
