package amortize

import (
	"cmp"
	"maps"

	"github.com/prequel/prequel/engine/formula"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/internal/blob"
	"github.com/prequel/prequel/engine/kind"
	"github.com/prequel/prequel/engine/settings"
)

// FixedTraining are the settings of a job that was stored when a network had one design, one set of simulations,
// and only a learned summary.
var FixedTraining = map[string]any{"max_rows": 0, "fresh": false, "moments": false}

// UpgradeFormat1 returns the changes that keep a job of format 1, which took columns on trust and //
// for a comment, reading its inputs as it did. There are none for other kinds of job.
func UpgradeFormat1(stored settings.Values) settings.Values {
	changes := map[string]any{}
	if kind := settings.Text(stored["kind"]); kind == "amortize" || kind == "infer" {
		changes["trust_columns"] = true
	}
	if settings.Text(stored["kind"]) == "amortize" {
		maps.Copy(changes, FixedTraining)
	}
	if text := settings.Text(stored["formula"]); text != "" {
		changes["formula"] = formula.FromFormat1(text)
	}
	return settings.Encode(changes)
}

// UpgradeAttachment rewrites a stored one of format 1, which had the trained job's own types, as a kind.Attachment.
func UpgradeAttachment(stored []byte) ([]byte, error) {
	old, err := blob.Format[struct {
		Simulations []ingest.Upload
		Trained     *Trained
	}]{Version: 1}.Decode(stored)
	if err != nil {
		return nil, err
	}
	a := kind.Attachment{Simulations: old.Simulations}
	for i, upload := range a.Simulations {
		a.Simulations[i].Options = upload.Options.AsInFormat1()
	}
	if old.Trained != nil {
		old.Trained.upgrade()
		old.Trained.Settings.Dropout = cmp.Or(old.Trained.Settings.Dropout, new(0.0)) // Gob drops a pointer to 0.
		a.Network, err = old.Trained.Encode()
		if err != nil {
			return nil, err
		}
	}
	return a.Encode()
}
