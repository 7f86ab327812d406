package engine

import (
	"context"
	"slices"

	"github.com/prequel/prequel/engine/amortize"
	"github.com/prequel/prequel/engine/control"
	"github.com/prequel/prequel/engine/dataset"
	"github.com/prequel/prequel/engine/fault"
)

// Attachment is what a job reads besides its dataset. It is fixed when the job is made.
type Attachment struct {
	Simulations []dataset.Upload
	Trained     *amortize.Trained
}

// Inputs are all that a job reads.
type Inputs struct {
	*dataset.Table
	Attachment
	// Environments are for a control job, which has no table.
	Environments control.Environments

	simulationTable *dataset.Table // a bundle's, which stands for Simulations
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

// ReadTable reads a dataset as a kind of job takes it: as series in time, or as separate data sets.
func ReadTable(s Settings, a Attachment, uploads []dataset.Upload) (*dataset.Table, error) {
	if s.Kind == Assimilate {
		return dataset.ReadAll(uploads, s.Options)
	}
	return dataset.ReadSets(uploads, s.Options, modelNames(s, a))
}

// simulations returns nil if there are none.
func (a Attachment) simulations(s Settings) (*dataset.Table, error) {
	if a.Simulations == nil {
		return nil, nil
	}
	table, err := dataset.ReadSets(a.Simulations, dataset.Options{}, modelNames(s, a))
	if err != nil {
		return nil, fault.Invalidf("simulations: %v", err)
	}
	return table, nil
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
