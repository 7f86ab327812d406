package kind

import (
	"context"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/settings"
)

// Preset is a named set of settings, with the data that it runs on when it is given none.
type Preset struct {
	Name, Title, Summary string
	// Departures are where it differs from its talk or benchmark, or fills in what that leaves open.
	Departures []string
	Values     settings.Values

	// Data is nil unless it has some of its own.
	Data func(context.Context) ([]byte, error)
	// Rival, if any, has the settings of a job whose forecasts of that Data are given to this one as a rival's.
	Rival settings.Values
	// Needs says what data it must be given, if it can make none.
	Needs string
	// Experiment, if any, names the file in package examples that makes its talk's comparison.
	Experiment string
}

// MustParse reads the values that a preset has in the source.
func MustParse(object string) settings.Values {
	values, err := settings.Parse([]byte(object))
	if err != nil {
		panic(err)
	}
	return values
}

// Example returns the preset's data, or says what is lacking.
func (p Preset) Example(ctx context.Context) (ingest.Upload, error) {
	switch {
	case p.Data != nil:
		file, err := p.Data(ctx)
		options, _ := settings.Pick[ingest.Options](p.Values) // They are our own.
		return ingest.Upload{File: file, Options: options}, err
	case p.Needs != "":
		return ingest.Upload{}, fault.Invalidf("the preset %s needs a file: %s", p.Name, p.Needs)
	}
	return ingest.Upload{}, fault.Invalidf("there is no data: give a file or a dataset, or a preset that generates " +
		"its own, such as lorenz96")
}
