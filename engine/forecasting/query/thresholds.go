package query

import (
	"context"
	"slices"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/engine/table"
)

// Risk is the chance that one target of one series meets a condition, at any lead from one origin.
type Risk struct {
	Series, Target string
	Chance         float64
	// Time and Step are those of the likeliest lead.
	Time string
	Step int
	// Leads are forecast from the step Origin on. They are fewer than the horizon if a known covariate ends.
	Origin, Leads int
}

// Risks returns the risks in the newest forecasts. A series that cannot be forecast has none.
func (r Results) Risks(ctx context.Context, s report.Selection, meets func(float64) bool) (all []Risk, err error) {
	state, err := r.newestState()
	if err != nil {
		return nil, err
	}
	p, targets := r.Job.Plan, r.Job.chosenTargets(s)
	able := slices.DeleteFunc(r.Job.chosenSeries(s), func(series int) bool { return p.Obstacle(series) != nil })
	if len(able) == 0 {
		return nil, nil
	}
	risksOf := func(sf SeriesForecast) (risks []Risk) {
		for _, target := range targets {
			each, ever := sf.Chance(target, meets)
			if len(each) > 0 && p.HasBegun(sf.At, target) {
				likeliest := sf.At.Step + sf.OpenLeads(target)[slices.Index(each, slices.Max(each))]
				risks = append(risks, Risk{
					Series: p.Series[sf.At.Series].Name, Target: p.Targets[target],
					Chance: ever, Time: p.Timeline.Label(likeliest), Step: likeliest,
					Origin: sf.At.Step, Leads: p.LeadsKnown(sf.At.Series),
				})
			}
		}
		return risks
	}
	err = mapForecasts(ctx, r.Job, state, able, p.Settings.Quantiles, risksOf, func(risks []Risk) error {
		all = append(all, risks...)
		return nil
	})
	return all, err
}

// PastRisk is the chance from one past origin, and what came of it.
type PastRisk struct {
	// Time is the time of the first lead.
	Time   string
	Chance float64
	// CameTrue says that an outcome in the horizon met the condition, and Began that the first one did after a reading
	// that had not.
	CameTrue, Began bool
	// WasMet says that the newest reading before the origin met it.
	WasMet bool
}

// PastRisks have a list for each chosen series and target, oldest first. They go as far back as is quick.
func (r Results) PastRisks(ctx context.Context, s report.Selection, meets func(float64) bool) ([][]PastRisk, error) {
	const draws = 256
	p, past := r.Job.Plan, replay{r, r.Job.Drawer, draws}
	chosen, targets := r.Job.chosenSeries(s), r.Job.chosenTargets(s)
	from := max(p.Length-past.affordableSteps(len(chosen)), p.Episode)
	var origins []forecast.Origin
	for _, series := range chosen {
		for step := max(from, p.Series[series].First+1); step < p.Series[series].End; step++ {
			origins = append(origins, forecast.Origin{Series: series, Step: step})
		}
	}
	byOrigin := make([][]PastRisk, len(origins))
	err := past.each(ctx, origins, func(i int, paths forecast.Paths) {
		sf := SeriesForecast{plan: p, At: origins[i], paths: paths}
		for _, target := range targets {
			byOrigin[i] = append(byOrigin[i], sf.pastRisk(target, meets))
		}
	})
	lists := make([][]PastRisk, len(p.Series)*len(targets))
	for i, risks := range byOrigin {
		for k, risk := range risks {
			list := &lists[origins[i].Series*len(targets)+k]
			*list = append(*list, risk)
		}
	}
	return slices.DeleteFunc(lists, func(list []PastRisk) bool { return list == nil }), err
}

func (sf SeriesForecast) pastRisk(target int, meets func(float64) bool) PastRisk {
	p := sf.plan
	risk := PastRisk{Time: p.Timeline.Label(sf.At.Step)}
	if !p.HasBegun(sf.At, target) {
		return risk
	}
	met := func(v float64) bool { return table.Observed(v) && meets(v) }
	outcomes := p.Series[sf.At.Series].Targets[target].Between(sf.At.Step, sf.At.Step+p.Horizon)
	_, risk.Chance = sf.Chance(target, meets)
	risk.CameTrue = slices.ContainsFunc(outcomes, met)
	risk.WasMet = met(p.Newest(sf.At, target))
	risk.Began = met(outcomes[0]) && !risk.WasMet
	return risk
}
