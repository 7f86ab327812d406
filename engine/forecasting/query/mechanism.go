package query

import (
	"context"
	"math"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/report"
)

// QuantitiesByEpisode returns a mechanism's quantities under the prior, and then after each episode.
func (r Results) QuantitiesByEpisode() ([][]assimilate.Marginal, error) {
	all := [][]assimilate.Marginal{r.Job.SummariseQuantities(r.Job.PriorState())}
	err := assimilate.RecordPart.Each(r.Archive, 1, r.Archive.Episode(), func(record assimilate.Record) error {
		all = append(all, record.Quantities)
		return nil
	})
	return all, err
}

// Parameters are a chart for each of a mechanism's quantities that bears on a series.
func (r Results) Parameters(s report.Selection) (charts []report.Lines, err error) {
	if r.Job.Mechanism == nil {
		return nil, errNoMechanism
	}
	all, err := r.QuantitiesByEpisode()
	for _, k := range r.Job.Mechanism.QuantitiesOf(s.Series) {
		chart := report.Lines{XLabel: "Episode", YLabel: r.Job.Mechanism.Quantities()[k]}
		var band report.Curve
		for episode, marginals := range all {
			q := marginals[k].Quantiles
			chart.X = append(chart.X, float64(episode))
			band.Low = append(band.Low, metric.Value(q[0]))
			band.Y = append(band.Y, metric.Value(q[len(q)/2]))
			band.High = append(band.High, metric.Value(q[len(q)-1]))
		}
		chart.Curves = []report.Curve{band}
		charts = append(charts, chart)
	}
	return charts, err
}

// States are a chart of the newest steps for each of a mechanism's hidden values.
func (r Results) States(ctx context.Context, s report.Selection, isSmoothed bool) ([]report.Fan, error) {
	const mostSteps, mostMembers = 1000, 32
	j := r.Job
	if j.Mechanism == nil {
		return nil, errNoMechanism
	}
	state, err := r.State(0)
	if err != nil {
		return nil, err
	}
	fans := []report.Fan{}
	for _, name := range j.Mechanism.Hidden() {
		fans = append(fans, report.Fan{Target: name, Calendar: j.Timeline.IsCalendar()})
	}
	members := min(j.Members(), max(mostMembers, j.Settings.Islands))
	if j.Series[s.Series].End == 0 {
		return nil, j.Obstacle(s.Series)
	}
	of := Following{Series: s.Series, Members: members, IsSmoothed: isSmoothed}
	err = j.FollowHidden(ctx, state, of, func(step int, marginals []assimilate.Marginal) {
		for k := 0; k < len(fans) && step >= j.Series[s.Series].End-mostSteps; k++ {
			fans[k].Add(j.Timeline.Position(step), math.NaN(), &forecast.Summary{Quantiles: marginals[k].Quantiles})
		}
	})
	return fans, err
}

var errNoMechanism = fault.Invalidf("this is for a job whose model is a formula or a program")

// quantityPosterior is the Posterior in the user's own terms.
func (j *Job) quantityPosterior(s assimilate.State) ([][][]float32, *forecast.Layout) {
	var layout forecast.Layout
	for _, name := range j.Mechanism.Quantities() {
		layout.Add(name, 1, nil, nil)
	}
	islands := j.Posterior(s)
	for _, draws := range islands {
		for i, theta := range draws {
			draws[i] = nil
			for _, v := range j.Mechanism.QuantitiesAt(theta) {
				draws[i] = append(draws[i], float32(v))
			}
		}
	}
	return islands, &layout
}

// follow takes a course on one of the job's threads.
func (j *Job) follow(ctx context.Context, course forecast.Course, visit func(int, [][]float64, [][]float64)) error {
	course.Key = j.Seed.At(assimilate.HiddenStream).At(course.Series)
	return j.Pool.Each(ctx, 1, func(slot, _ int) error { return j.Mechanism.Follow(ctx, slot, course, visit) })
}

// Following says whose hidden values to follow, and by how many particles.
type Following struct {
	Series, Members int
	// IsSmoothed has each step's values rest on the later observations too.
	IsSmoothed bool
}

// FollowHidden visits each step of a series: filtered or smoothed up to its newest observation, and forecast beyond it.
func (j *Job) FollowHidden(
	ctx context.Context, s assimilate.State, of Following, visit func(int, []assimilate.Marginal),
) error {
	series, end := of.Series, j.Series[of.Series].End
	if end == 0 {
		return nil
	}
	course := forecast.Course{
		Thetas: j.Mixture(s, of.Members).Members, Series: series, Seen: end, End: end + j.LeadsKnown(series),
		DrawsEach: max(1, j.Settings.ForecastDraws/j.Members()), IsSmoothed: of.IsSmoothed,
	}
	marginals := make([]assimilate.Marginal, len(j.Mechanism.Hidden()))
	return j.follow(ctx, course, func(step int, hidden, _ [][]float64) {
		for k, draws := range hidden {
			marginals[k] = assimilate.MarginalOf(draws)
		}
		visit(step, marginals)
	})
}

// Simulations set what a model's prior gives against the start of one target.
type Simulations struct {
	Target   string           `json:"target"`
	Calendar bool             `json:"calendar" doc:"Whether x is clock time in Unix seconds. Otherwise it numbers the steps."`
	X        []float64        `json:"x"`
	Observed []metric.Value   `json:"observed"`
	Paths    [][]metric.Value `json:"paths" doc:"Each is under one draw from the prior. It is null once it has failed."`
}

// SimulatePrior runs a mechanism by itself through the first steps of a series, and gives each target's simulations.
func (j *Job) SimulatePrior(ctx context.Context, s report.Selection) ([]Simulations, error) {
	const paths, mostSteps = 30, 1000
	if j.Mechanism == nil {
		return nil, errNoMechanism
	}
	series := &j.Series[s.Series]
	if series.End == 0 {
		return nil, j.Obstacle(s.Series)
	}
	all := make([]Simulations, len(j.Targets))
	for target, name := range j.Targets {
		all[target] = Simulations{Target: name, Calendar: j.Timeline.IsCalendar(), Paths: make([][]metric.Value, paths)}
	}
	course := forecast.Course{
		Thetas: j.Prior().Draws(paths, j.Seed.At(assimilate.HiddenStream)), Series: s.Series, DrawsEach: 1,
		End: min(series.End, series.Begins+mostSteps),
	}
	err := j.follow(ctx, course, func(step int, _, targets [][]float64) {
		for target, draws := range targets {
			own := &all[target]
			own.X = append(own.X, j.Timeline.Position(step))
			own.Observed = append(own.Observed, metric.Value(j.Observation(s.Series, target, step)))
			for i, v := range draws {
				own.Paths[i] = append(own.Paths[i], metric.Value(v))
			}
		}
	})
	return all, err
}
