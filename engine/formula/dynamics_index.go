package formula

import (
	"math"
	"slices"

	"github.com/prequel/prequel/engine/fault"
)

// Panel describes the series that an indexed Dynamics is to run on.
type Panel struct {
	// Labels have, for each of the Indices, each series' value.
	Labels [][]string
	// Lows and Highs are the extremes of each input, by series.
	Lows, Highs [][]float64
}

// Indices are the columns that say which group a series is of.
func (d *Dynamics) Indices() []string { return d.model.Indices }

// IsIndexed is true of a model that must be bound to a Panel before it is used.
func (d *Dynamics) IsIndexed() bool { return d.model.IsIndexed() }

// IndexErrorf points at the first line that needs one of the Indices.
func (d *Dynamics) IndexErrorf(column, format string, args ...any) error {
	return d.model.IndexErrorf(column, format, args...)
}

// Bind returns a model that has a value of each indexed name for every group of some series.
func (d *Dynamics) Bind(p Panel) (*Dynamics, error) {
	sets := make([]Data, len(p.Lows))
	for i := range sets {
		var labels []string
		for _, column := range p.Labels {
			labels = append(labels, column[i])
		}
		sets[i] = Data{Rows: 2, Inputs: slices.Concat(p.Lows[i], p.Highs[i]), Labels: slices.Repeat(labels, 2)}
	}
	model, err := d.model.Bind(sets)
	if err != nil {
		return nil, err
	}
	bound := *d
	bound.model = model
	bound.Parameters = model.Parameters
	bound.Reports = model.Quantities[len(model.Parameters):]
	for _, set := range sets {
		bound.groups = append(bound.groups, set.Groups[:len(model.program.lookups)])
	}
	return &bound, nil
}

// Place is a parameter's place in a hierarchy.
type Place struct {
	// Level numbers the indices from 1, and is 0 for a parameter that has none.
	Level int
	// Series are those that read an indexed parameter, or whose parameters have it in their priors.
	Series []int
	// IsHyper says that only priors read it.
	IsHyper bool
}

// Places has one for each of the Parameters.
func (d *Dynamics) Places() (places []Place) {
	p := d.model.program
	for _, prior := range p.priors {
		place := Place{IsHyper: !p.isRead[prior.slot]}
		if prior.spread == nil {
			places = append(places, place)
			continue
		}
		place.Level = 1 + prior.spread.dimension.place
		own := slices.Repeat([]Place{place}, len(p.groupsOf(prior.spread).labels))
		for series, groups := range d.groups {
			for k, group := range groups {
				if p.lookups[k].dimension == prior.spread.dimension {
					own[group].Series = append(own[group].Series, series)
				}
			}
		}
		places = append(places, own...)
	}
	return places
}

// FromNormal returns the Parameters whose priors have the normal scores z.
func (d *Dynamics) FromNormal(z []float64) []float64 { return d.model.FromNormal(z) }

// Complete makes the Parameters' values and their normal scores z agree. It keeps the values of those that are held,
// and the scores of the others. It returns the log density of each held one under its prior.
func (d *Dynamics) Complete(z, values []float64, isHeld []bool) (logDensities []float64) {
	logDensities = make([]float64, len(z))
	d.model.program.walkPriors(func(i int, prior *draw, args []float64) float64 {
		if !isHeld[i] {
			values[i] = prior.at(args, z[i])
			return values[i]
		}
		z[i] = prior.scoreOf(args, values[i])
		logDensities[i] = math.Inf(-1)
		if finite(z[i]) {
			logDensities[i] = prior.logDensity(args, values[i])
		}
		return values[i]
	})
	return logDensities
}

// QuantitiesOf picks, among the Parameters and then the Reports, the value of each name that belongs to a series.
func (d *Dynamics) QuantitiesOf(series int) (places []int) {
	if !d.IsIndexed() {
		for place := range len(d.Parameters) + len(d.Reports) {
			places = append(places, place)
		}
		return places
	}
	for _, v := range d.model.Variables {
		place := v.First
		isOwn := func(l lookup) bool { return slices.Equal(l.dimension.columns, v.Columns) }
		if k := slices.IndexFunc(d.model.program.lookups, isOwn); k >= 0 {
			place += int(d.groups[series][k])
		}
		places = append(places, place)
	}
	return places
}

// checkIndexed refuses an indexed line that would change from step to step.
func (b *dynamicsBuilder) checkIndexed() error {
	p := b.program
	for _, s := range p.spreads {
		for _, slot := range s.reads {
			isLookup := slices.ContainsFunc(p.lookups, func(l lookup) bool { return l.slot == slot })
			if !isLookup && !slices.Contains(p.inputs, slot) {
				return s.statement.errorf("%s has one value for each group, so it cannot depend on t or on a lag; "+
					"leave out its index", fault.Quote(s.statement.name))
			}
		}
	}
	return nil
}
