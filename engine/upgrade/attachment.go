package upgrade

import (
	"cmp"

	"github.com/prequel/prequel/engine/amortize"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/internal/blob"
	"github.com/prequel/prequel/engine/kind"
)

// Format1Attachment rewrites an attachment of format 1, which held the trained job's own types, as a kind.Attachment.
func Format1Attachment(stored []byte) ([]byte, error) {
	old, err := blob.Format[struct {
		Simulations []ingest.Upload
		Trained     *amortize.Trained
	}]{Version: 1}.Decode(stored)
	if err != nil {
		return nil, err
	}
	a := kind.Attachment{Simulations: old.Simulations}
	for i, upload := range a.Simulations {
		a.Simulations[i].Options = upload.Options.Over(Format1Reading)
	}
	if old.Trained != nil {
		old.Trained.Upgrade()
		old.Trained.Settings.Dropout = cmp.Or(old.Trained.Settings.Dropout, new(0.0)) // Gob drops a pointer to 0.
		a.Network, err = old.Trained.Encode()
		if err != nil {
			return nil, err
		}
	}
	return a.Encode()
}
