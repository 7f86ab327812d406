package amortize

import (
	"cmp"
	"encoding/json"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/formula"
	"github.com/prequel/prequel/engine/settings"
)

const trainedFormat = 2

// Trained is all that it takes to answer new data sets. Under method smc it is the model alone.
type Trained struct {
	Format      int
	Settings    Settings
	Shape       *Shape
	Network     Network
	Diagnostics *Diagnostics
}

// Encode returns what was trained as JSON, which ReadTrained gives back exactly but for the diagnostics' arrays.
func (t *Trained) Encode() ([]byte, error) {
	data, err := json.Marshal(t)
	return append(data, '\n'), err
}

// Upgrade brings a trained network that was stored in format 1 up to date.
func (t *Trained) Upgrade() {
	t.Settings.MaxRows = cmp.Or(t.Settings.MaxRows, new(0))
	t.Settings.Fresh = cmp.Or(t.Settings.Fresh, new(false))
	t.Settings.Moments = cmp.Or(t.Settings.Moments, new(false))
	if t.Format == 1 {
		t.Format = trainedFormat
		t.Settings.Formula = formula.FromFormat1(t.Settings.Formula)
	}
}

// ReadTrained checks what it reads, since a user may have edited it.
func ReadTrained(data []byte) (*Trained, error) {
	t := new(Trained)
	if err := json.Unmarshal(data, t); err != nil {
		return nil, fault.Invalidf("this is not a trained job's network.json, or it is damaged: %v", err)
	}
	t.Upgrade()
	if t.Format != trainedFormat {
		return nil, fault.Invalidf("the network has format %d, and this version of Prequel reads "+
			"formats 1 to %d", t.Format, trainedFormat)
	}
	_, err := settings.Decode[Settings](settings.Encode(t.Settings))
	return t, err
}
