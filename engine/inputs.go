package engine

import (
	"context"
	"slices"

	"github.com/prequel/prequel/engine/amortize"
	"github.com/prequel/prequel/engine/control"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/internal/blob"
	"github.com/prequel/prequel/engine/table"
)

// Attachment is what a job reads besides its dataset. It is fixed when the job is made.
type Attachment struct {
	Simulations []ingest.Upload
	Trained     *amortize.Trained
}

// Encode returns the attachment as it is stored, or nil if it is empty.
func (a Attachment) Encode() ([]byte, error) {
	if a.Simulations == nil && a.Trained == nil {
		return nil, nil
	}
	return blob.Encode(a)
}

// DecodeAttachment is the inverse of Encode.
func DecodeAttachment(data []byte) (a Attachment, err error) {
	if data == nil {
		return a, nil
	}
	a, err = blob.Decode[Attachment](data)
	if a.Trained != nil {
		a.Trained.Upgrade()
	}
	return a, err
}

// Inputs are all that a job reads.
type Inputs struct {
	*table.Table
	Attachment
	// Environments are for a control job, which has no table.
	Environments control.Environments

	simulationTable *table.Table // a bundle's, which stands for Simulations
}

// modelNames are those that a column of data sets may have in the model. A model that cannot be read has none, and NewJob says why.
func modelNames(s Settings, a Attachment) []string {
	if a.Trained != nil {
		s.Amortized = a.Trained.Settings
	}
	m, err := s.Amortized.Model()
	if err != nil {
		return nil
	}
	return slices.Concat(m.Parameters, m.Inputs, m.Observed)
}

// WayOf is how a kind of job reads its dataset: as series in time, or as separate data sets.
func WayOf(s Settings, a Attachment) ingest.Way {
	if s.Kind == Assimilate {
		return ingest.Way{Options: s.Options}
	}
	return ingest.Way{Options: s.Options, Sets: true, Reserved: modelNames(s, a)}
}

// simulations returns nil if there are none.
func (a Attachment) simulations(s Settings) (*table.Table, error) {
	if a.Simulations == nil {
		return nil, nil
	}
	data, err := ingest.Way{Sets: true, Reserved: modelNames(s, a)}.Read(a.Simulations...)
	if err != nil {
		return nil, fault.Invalidf("simulations: %v", err)
	}
	return data, nil
}

// OwnData generates the file that a job runs on when it is given none.
// It is the same under every seed, so that seeds can be compared.
func OwnData(ctx context.Context, s Settings, a Attachment) ([]byte, error) {
	preset, _ := FindPreset(s.Preset)
	switch {
	case preset.data != nil && s.Kind != Infer && s.Amortized.Formula == preset.formula:
		return preset.data(ctx)
	case preset.Needs != "":
		return nil, fault.Invalidf("the preset %s needs a file: %s", preset.Name, preset.Needs)
	case s.Kind == Amortize:
		simulations, err := a.simulations(s)
		if err != nil {
			return nil, err
		}
		return amortize.ExampleData(s.Amortized, simulations)
	}
	return nil, fault.Invalidf("there is no data: give a file or a dataset, or a preset that generates its own, such as lorenz96")
}
