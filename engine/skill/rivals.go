package skill

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/rival"
	"github.com/prequel/prequel/engine/table"
)

// Duel sets the model against one rival, on the cases that both have forecast.
type Duel struct {
	Cases     int          `json:"cases"`
	MAE       metric.Value `json:"mae" doc:"Of the mean, or of the median if the rival gives one."`
	RivalMAE  metric.Value `json:"rival_mae"`
	CRPS      metric.Value `json:"crps"`
	RivalCRPS metric.Value `json:"rival_crps" doc:"Null unless the rival has intervals in every case."`
	// Difference is the model's error less the rival's. Low and High bound its 95% interval.
	Difference metric.Value `json:"difference" doc:"The model's error less the rival's, by the measure."`
	Low        metric.Value `json:"low" doc:"Of the difference's 95% interval."`
	High       metric.Value `json:"high"`
}

// Rivalry is all the duels with one rival on one target.
type Rivalry struct {
	Rival   string `json:"rival"`
	Measure string `json:"measure" enum:"crps,mae" doc:"crps if the rival has intervals in every case."`
	All     Duel   `json:"all"`
	Leads   []Duel `json:"leads"`
	// Series are by their places.
	Series map[int]Duel `json:"-"`
	// squaredRatio is the model's squared error over the rival's, if that has only means. Otherwise it is 0.
	squaredRatio float64
}

// TheirError is the rival's, by the measure.
func (r Rivalry) TheirError(d Duel) float64 {
	if r.Measure == "crps" {
		return float64(d.RivalCRPS)
	}
	return float64(d.RivalMAE)
}

// pairedCase has the errors of both on one outcome. theirCRPS is NaN for a point forecast.
type pairedCase struct {
	rival.Cell
	miss, theirMiss, crps, theirCRPS float64
	isMedian                         bool
}

// Rivalries scores some of the model's forecasts of a target against each rival that has made the same ones.
func Rivalries(task *forecast.Task, set *rival.Set, forecasts []forecast.Summary, target int) (all []Rivalry) {
	byRival := map[string][]pairedCase{}
	for _, f := range forecasts {
		y := task.Judged(f)
		if f.Target != target || !table.Observed(y) {
			continue
		}
		for _, theirs := range set.At(rival.CellOf(f)) {
			ours := theirs.Like(&f)
			c := pairedCase{
				Cell: rival.CellOf(f), miss: math.Abs(y - ours.Point), theirMiss: math.Abs(y - theirs.Point),
				crps: quantileCRPS(f.Quantiles, y), theirCRPS: math.NaN(),
				isMedian: slices.Contains(theirs.Levels, 0.5),
			}
			if theirs.HasIntervals() {
				c.crps = quantileCRPS(ours.Quantiles(), y)
				c.theirCRPS = quantileCRPS(theirs.Quantiles(), y)
			}
			byRival[theirs.Rival] = append(byRival[theirs.Rival], c)
		}
	}
	for _, name := range set.Names {
		if byRival[name] != nil {
			all = append(all, rivalryOf(task, name, byRival[name]))
		}
	}
	return all
}

// rivalryOf pools groups only if the rival has forecast nothing else, since they would outweigh their members.
func rivalryOf(task *forecast.Task, name string, cases []pairedCase) Rivalry {
	r := Rivalry{Rival: name, Measure: "crps", Series: map[int]Duel{}}
	if slices.ContainsFunc(cases, func(c pairedCase) bool { return math.IsNaN(c.theirCRPS) }) {
		r.Measure = "mae"
	}
	for series, own := range groupBy(cases, func(c pairedCase) int { return c.Series }) {
		r.Series[series] = r.duel(own, task.Horizon)
	}
	isGroup := func(c pairedCase) bool { return task.Series[c.Series].IsGroup() }
	if items := slices.DeleteFunc(slices.Clone(cases), isGroup); len(items) > 0 {
		cases = items
	}
	r.All = r.duel(cases, task.Horizon)
	if r.Measure == "mae" && !cases[0].isMedian {
		r.squaredRatio = squaredRatio(cases)
	}
	byLead := groupBy(cases, func(c pairedCase) int { return c.Lead })
	for lead := range task.Horizon {
		r.Leads = append(r.Leads, r.duel(byLead[lead+1], task.Horizon))
	}
	return r
}

func squaredRatio(cases []pairedCase) float64 {
	var ours, theirs float64
	for _, c := range cases {
		ours += c.miss * c.miss
		theirs += c.theirMiss * c.theirMiss
	}
	return ours / theirs
}

func groupBy(cases []pairedCase, keyOf func(pairedCase) int) map[int][]pairedCase {
	groups := map[int][]pairedCase{}
	for _, c := range cases {
		groups[keyOf(c)] = append(groups[keyOf(c)], c)
	}
	return groups
}

// duel judges chance between stretches of one horizon or, where those are few and the series more, between series.
func (r Rivalry) duel(cases []pairedCase, horizon int) Duel {
	var sum pairedCase
	var all tally
	byTime, bySeries := tallies{}, tallies{}
	for _, c := range cases {
		sum.miss += c.miss
		sum.theirMiss += c.theirMiss
		sum.crps += c.crps
		sum.theirCRPS += c.theirCRPS
		one := tally{cases: 1, model: sums{crps: c.miss - c.theirMiss}}
		if r.Measure == "crps" {
			one.model.crps = c.crps - c.theirCRPS
		}
		all.merge(&one)
		byTime.merge(c.Origin/horizon, &one)
		bySeries.merge(c.Series, &one)
	}
	parts := byTime.inOrder()
	if len(byTime) < fewestStretches && len(bySeries) >= fewestStretches {
		parts = bySeries.inOrder()
	}
	margin := math.NaN()
	if len(parts) > 1 {
		student := distuv.StudentsT{Sigma: 1, Nu: float64(len(parts) - 1)}
		uncertainty := standardError(parts, all.cases, func(t *tally) float64 { return t.model.crps })
		margin = student.Quantile(0.975) * uncertainty
	}
	mean := func(total float64) metric.Value { return metric.Value(total / all.cases) }
	difference := mean(all.model.crps)
	return Duel{
		Cases: len(cases), MAE: mean(sum.miss), RivalMAE: mean(sum.theirMiss), CRPS: mean(sum.crps),
		RivalCRPS: mean(sum.theirCRPS), Difference: difference, Low: difference - metric.Value(margin),
		High: difference + metric.Value(margin),
	}
}

// Finding says who is ahead, if that is beyond chance.
func (r Rivalry) Finding() Finding {
	d, theirs := r.All, r.TheirError(r.All)
	name, measure := fault.Quote(r.Rival), map[string]string{"crps": "CRPS", "mae": "MAE"}[r.Measure]
	if theirs == 0 {
		return Finding{"rivals", "warn", name + " has been exact. Check that it has not seen the outcomes."}
	}
	tone, verb, side := "unknown", "cannot be told apart from", "lower"
	if d.Difference > 0 {
		side = "higher"
	}
	if d.High < 0 {
		tone = "good"
		verb = "beats"
	} else if d.Low > 0 {
		tone = "warn"
		verb = "loses to"
	}
	size := "about the same"
	if percent := math.Abs(100 * float64(d.Difference) / theirs); percent >= 1 {
		size = fmt.Sprintf("%.0f%% %s", percent, side)
	} else {
		tone = "unknown"
		verb = "ties with"
	}
	// The absolute error is least at the median, so on skewed counts it favours a forecast that runs low.
	if tone != "unknown" && r.squaredRatio > 0 && (r.squaredRatio > 1) != (d.Difference > 0) {
		tone = "unknown"
		verb = "cannot be ranked against"
		size += fmt.Sprintf(", but its squared error, which a mean aims at, is %.0f%% of the rival's",
			100*r.squaredRatio)
	}
	return Finding{"rivals", tone, fmt.Sprintf("The model %s %s: on the same %s, its error (%s) is %s.",
		verb, name, fault.Count(d.Cases, "case"), measure, size)}
}
