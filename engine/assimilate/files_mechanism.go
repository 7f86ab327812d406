package assimilate

import (
	"context"
	"io"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/internal/csv"
	"github.com/prequel/prequel/engine/internal/figure"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/report"
)

var (
	parametersChart = report.Chart{
		Name: "parameters", Data: "parameters.csv", Title: "Parameters",
		Caption: "Each one's median and 90% interval, from its prior at episode 0. A band that stays wide is one " +
			"that the data says little about.",
	}
	pairsChart = report.Chart{
		Name: "pairs", Data: "posterior.csv", Title: "Pairs of parameters",
		Caption: "The newest posterior. Where a cloud is a thin ridge, the data tells only a mix of the two.",
	}
	statesChart = report.Chart{
		Name: "states", Data: "states.csv", Title: "Hidden states",
		Caption: "Each step's states, given the observations up to that step and the newest posterior. Past the last " +
			"observation they are forecasts.",
	}
)

func (r Results) mechanismFiles() []report.File {
	var stateless string
	if m := r.Job.Mechanism; m != nil && len(m.Hidden()) == 0 {
		stateless = "this job's model has no hidden state"
	}
	table := report.File{Name: "states.csv", Description: "Hidden states, filtered and forecast", Write: r.writeStates}
	return slices.Concat(
		[]report.File{{Name: "parameters.csv", Description: "Each parameter by episode", Write: r.writeParameters}},
		report.InEachFormat(parametersChart, r.drawParameters),
		report.InEachFormat(pairsChart, r.drawPairs),
		report.MarkAbsent(stateless, append(report.InEachFormat(statesChart, r.drawStates), table)),
	)
}

// quantitiesByEpisode starts with those of the prior.
func (r Results) quantitiesByEpisode() ([][]Marginal, error) {
	all := [][]Marginal{r.Job.summariseQuantities(r.Job.priorState())}
	err := recordPart.Each(r.Archive, 1, r.Archive.Episode(), func(record Record) error {
		all = append(all, record.Quantities)
		return nil
	})
	return all, err
}

func (r Results) writeParameters(_ context.Context, w io.Writer, _ report.Selection) error {
	all, err := r.quantitiesByEpisode()
	out := csv.NewWriter(w, withQuantiles("episode", "parameter", "mean", "sd")...)
	for episode, marginals := range all {
		for k, name := range r.Job.Mechanism.Quantities() {
			m := marginals[k]
			out.Integers(episode).Text(name).Numbers(m.Mean, m.SD).Numbers(m.Quantiles[:]...).EndRow()
		}
	}
	return out.CloseAfter(err)
}

// Parameters are a chart for each of a mechanism's quantities.
func (r Results) Parameters(report.Selection) (charts []report.Lines, err error) {
	if r.Job.Mechanism == nil {
		return nil, errNoMechanism
	}
	all, err := r.quantitiesByEpisode()
	for k, name := range r.Job.Mechanism.Quantities() {
		chart := report.Lines{XLabel: "Episode", YLabel: name}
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

func (r Results) drawParameters(_ context.Context, w io.Writer, format string, s report.Selection) error {
	charts, err := r.Parameters(s)
	if err != nil {
		return err
	}
	var panels []*figure.Figure
	for _, chart := range charts {
		f := figure.New("")
		chart.Draw(f)
		panels = append(panels, f)
	}
	return figure.WriteGrid(w, format, min(len(panels), 3), 3*vg.Inch, 2.2*vg.Inch, panels)
}

func (r Results) drawPairs(_ context.Context, w io.Writer, format string, s report.Selection) error {
	state, err := r.state(s.Episode)
	if err != nil {
		return err
	}
	const apart = 7919 // a prime, which mixes the islands and the chains in the first points
	columns := r.Job.quantityDraws(state)
	for k, draws := range columns {
		columns[k] = make([]float64, len(draws))
		for i := range draws {
			columns[k][i] = draws[i*apart%len(draws)]
		}
	}
	return figure.WritePairs(w, format, r.Job.Forecaster.Layout().Names(), columns)
}

func (r Results) writeStates(ctx context.Context, w io.Writer, _ report.Selection) error {
	state, err := r.state(0)
	if err != nil {
		return err
	}
	j := r.Job
	out := csv.NewWriter(w, withQuantiles("series", "time", "state", "mean")...)
	for series := 0; series < len(j.Series) && err == nil; series++ {
		err = j.followHidden(ctx, state, series, j.members(), func(step int, marginals []Marginal) {
			for k, name := range j.Mechanism.Hidden() {
				out.Text(j.Series[series].Name).Plain(j.Timeline.Label(step)).Text(name)
				out.Numbers(marginals[k].Mean).Numbers(marginals[k].Quantiles[:]...).EndRow()
			}
		})
	}
	return out.CloseAfter(err)
}

// States are a chart of the newest steps for each of a mechanism's hidden values.
func (r Results) States(ctx context.Context, s report.Selection) ([]report.Fan, error) {
	const mostSteps, mostMembers = 1000, 32
	j := r.Job
	if j.Mechanism == nil {
		return nil, errNoMechanism
	}
	state, err := r.state(0)
	if err != nil {
		return nil, err
	}
	fans := []report.Fan{}
	for _, name := range j.Mechanism.Hidden() {
		fans = append(fans, report.Fan{Target: name, Calendar: j.Timeline.IsCalendar()})
	}
	members := min(j.members(), max(mostMembers, j.Settings.Islands))
	if j.Series[s.Series].End == 0 {
		return nil, j.Obstacle(s.Series)
	}
	err = j.followHidden(ctx, state, s.Series, members, func(step int, marginals []Marginal) {
		for k := 0; k < len(fans) && step >= j.Series[s.Series].End-mostSteps; k++ {
			fans[k].Add(j.Timeline.Position(step), math.NaN(), &forecast.Summary{Quantiles: marginals[k].Quantiles})
		}
	})
	return fans, err
}

func (r Results) drawStates(ctx context.Context, w io.Writer, format string, s report.Selection) error {
	if r.Job.Series[s.Series].End == 0 {
		return figure.WritePanels(w, format, figure.New(statesChart.Title))
	}
	fans, err := r.States(ctx, s)
	if err != nil {
		return err
	}
	var panels []*figure.Figure
	for _, fan := range fans {
		f := figure.New("")
		fan.Draw(f)
		panels = append(panels, f)
	}
	return figure.WriteGrid(w, format, 1+len(panels)/7, 6.5*vg.Inch, 2.2*vg.Inch, panels)
}
