package upgrade

import (
	"github.com/prequel/prequel/engine/settings"
	format "github.com/prequel/prequel/engine/upgrade"
)

// pinGridFeatures lets the stored weights of a U-net keep their meaning.
func pinGridFeatures(tx session) error {
	return eachJSON(tx, `SELECT id, settings FROM jobs`, func(id string, stored settings.Values) error {
		if !format.IsUNet(stored) {
			return nil
		}
		return tx.exec(`UPDATE jobs SET settings = $2 WHERE id = $1`, id, jsonText(format.OneScaleForAllCells(stored)))
	})
}
