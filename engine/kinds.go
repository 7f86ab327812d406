package engine

import (
	"slices"

	"github.com/prequel/prequel/engine/amortize"
	"github.com/prequel/prequel/engine/control"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/forecasting"
	"github.com/prequel/prequel/engine/kind"
)

// kinds is the table of the kinds of job. A request that gives no clue is of the first.
var kinds = []kindEntry{
	{forecasting.Kind, func(r kind.Request, own *ownViews) (work kind.Work, err error) {
		own.forecasts, err = forecasting.Open(r)
		return own.forecasts, err
	}},
	{amortize.Kind, func(r kind.Request, own *ownViews) (work kind.Work, err error) {
		own.inference, err = amortize.Open(r)
		return own.inference, err
	}},
	{amortize.InferKind, func(r kind.Request, own *ownViews) (work kind.Work, err error) {
		own.inference, err = amortize.OpenInfer(r)
		return own.inference, err
	}},
	{control.Kind, func(r kind.Request, own *ownViews) (work kind.Work, err error) {
		own.control, err = control.Open(r)
		return own.control, err
	}},
}

type kindEntry struct {
	*kind.Kind
	open func(kind.Request, *ownViews) (kind.Work, error)
}

// ownViews hold a job's work under its own type, for the routes that only one kind has. The others are nil.
type ownViews struct {
	forecasts *forecasting.Work
	inference *amortize.Work
	control   *control.Work
}

// Forecasts returns the work of a job that forecasts, and refuses any other job.
func (j *Job) Forecasts() (*forecasting.Work, error) {
	return viewOf(j, j.own.forecasts, "a job that forecasts")
}

// Inference refuses a job that gives no posteriors of data sets.
func (j *Job) Inference() (*amortize.Work, error) {
	return viewOf(j, j.own.inference, "an amortize or an infer job")
}

// Control refuses a job that has no agents.
func (j *Job) Control() (*control.Work, error) { return viewOf(j, j.own.control, "a control job") }

func viewOf[W any](j *Job, view *W, wanted string) (*W, error) {
	if view == nil {
		return nil, fault.Invalidf("this is for %s, and this one's kind is %s", wanted, j.Settings.Kind)
	}
	return view, nil
}

// KindNames lists the kinds.
func KindNames() (names []string) {
	for _, k := range kinds {
		names = append(names, k.Name)
	}
	return names
}

// entryNamed returns the kind that has a name, or else the first kind.
func entryNamed(name string) kindEntry { return kinds[max(0, slices.Index(KindNames(), name))] }

// KindNamed returns the kind that has one of the KindNames.
func KindNamed(name string) *kind.Kind { return entryNamed(name).Kind }

// Presets lists every kind's presets.
func Presets() (all []kind.Preset) {
	for _, k := range kinds {
		all = append(all, k.Presets...)
	}
	return all
}

// FindPreset returns the preset of that name, and its kind.
func FindPreset(name string) (kind.Preset, *kind.Kind, error) {
	var names []string
	for _, k := range kinds {
		for _, p := range k.Presets {
			if p.Name == name {
				return p, k.Kind, nil
			}
			names = append(names, p.Name)
		}
	}
	return kind.Preset{}, nil, fault.Invalidf("unknown preset %s%s; the presets are %s",
		fault.Quote(name), fault.Suggest(name, names), fault.List(names))
}
