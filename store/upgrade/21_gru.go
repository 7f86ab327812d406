package upgrade

import "github.com/prequel/prequel/engine/settings"

// requestGRUByName lets a job be cloned that got the GRU by setting one of its keys, or another score.
func requestGRUByName(tx session) error {
	return eachJSON(tx, `SELECT id, settings FROM jobs`, func(id string, stored struct{ Model string }) error {
		if stored.Model != "gru" {
			return nil
		}
		var requested settings.Values
		if err := tx.decode(&requested, `SELECT requested FROM jobs WHERE id = $1`, id); err != nil {
			return err
		}
		requested["model"] = settings.Literal("gru")
		return tx.exec(`UPDATE jobs SET requested = $2 WHERE id = $1`, id, jsonText(requested))
	})
}
