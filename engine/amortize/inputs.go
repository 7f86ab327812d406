package amortize

import (
	"context"
	"slices"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/formula"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/kind"
	"github.com/prequel/prequel/engine/settings"
	"github.com/prequel/prequel/engine/table"
)

// readConfigOf reads separate data sets, whose columns may have the model's names. A model that cannot be read has
// none, and Open says why.
func readConfigOf(own settings.Values, a kind.Attachment) ingest.ReadConfig {
	config := ingest.ReadConfig{Sets: true}
	// A program is asked for its names only later.
	if m, err := modelOf(own, a); err == nil && own["forecaster"] == nil {
		config = ReadConfigFor(m)
	}
	config.IsGrouped = config.IsGrouped || string(own["pool_rows"]) == "true"
	return config
}

// ReadConfigFor is how a model's data sets are read.
func ReadConfigFor(m *formula.Model) ingest.ReadConfig {
	texts := slices.DeleteFunc(slices.Clone(m.Indices), func(name string) bool {
		return slices.Contains(m.Inputs, name)
	})
	outcomes := slices.DeleteFunc(slices.Clone(m.Observed), func(name string) bool { return !m.HasOutcomes(name) })
	return ingest.ReadConfig{
		Texts: append(texts, outcomes...),
		Sets:  true, Reserved: slices.Concat(m.Parameters, m.Inputs, m.Observed, m.Indices), IsGrouped: m.IsIndexed(),
	}
}

func modelOf(own settings.Values, a kind.Attachment) (*formula.Model, error) {
	if a.Network != nil {
		trained, err := ReadTrained(a.Network)
		if err != nil {
			return nil, err
		}
		return trained.Settings.Model()
	}
	s, err := settings.Pick[Settings](own)
	if err != nil {
		return nil, err
	}
	return s.Model()
}

// readSimulations reads the user's own simulations, or returns nil if there are none.
func readSimulations(own settings.Values, a kind.Attachment) (*table.Table, error) {
	if a.Simulations == nil {
		return nil, nil
	}
	data, err := readConfigOf(own, a).Read(a.Simulations...)
	if err != nil {
		return nil, fault.Invalidf("simulations: %v", err)
	}
	return data, nil
}

// exampleOf gives a preset's data while the model is still the preset's, and else some simulations.
func exampleOf(ctx context.Context, own settings.Values, p kind.Preset, a kind.Attachment) (ingest.Upload, error) {
	upload := ingest.Upload{Options: ingest.Options{Time: []string{"none"}, Series: []string{"none"}}}
	s, err := settings.Pick[Settings](own)
	if err != nil {
		return upload, err
	}
	if p.Data != nil && s.Formula == settings.Text(p.Values["formula"]) {
		upload.File, err = p.Data(ctx)
		return upload, err
	}
	simulations, err := readSimulations(own, a)
	if err != nil {
		return upload, err
	}
	upload.File, err = ExampleData(s, simulations)
	return upload, err
}
