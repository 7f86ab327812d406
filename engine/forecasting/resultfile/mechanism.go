package resultfile

import (
	"context"
	"io"
	"slices"

	"gonum.org/v1/plot/vg"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/forecasting/query"
	"github.com/prequel/prequel/engine/internal/csv"
	"github.com/prequel/prequel/engine/internal/figure"
	"github.com/prequel/prequel/engine/report"
)

// mechanismFiles writes a mechanism's parameters and hidden states.
type mechanismFiles struct{ query.Results }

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

func (r mechanismFiles) files() []report.File {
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

func (r mechanismFiles) writeParameters(_ context.Context, w io.Writer, _ report.Selection) error {
	all, err := r.QuantitiesByEpisode()
	header := append([]string{"episode", "parameter", "mean", "sd"}, assimilate.QuantileNames(nil)...)
	out := csv.NewWriter(w, header...)
	for episode, marginals := range all {
		for k, name := range r.Job.Mechanism.Quantities() {
			m := marginals[k]
			out.Integers(episode).Text(name).Numbers(m.Mean, m.SD).Numbers(m.Quantiles[:]...).EndRow()
		}
	}
	return out.CloseAfter(err)
}

func (r mechanismFiles) drawParameters(_ context.Context, w io.Writer, format string, s report.Selection) error {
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

func (r mechanismFiles) drawPairs(_ context.Context, w io.Writer, format string, s report.Selection) error {
	state, err := r.State(s.Episode)
	if err != nil {
		return err
	}
	const apart = 7919 // a prime, which mixes the islands and the chains in the first points
	columns := r.Job.QuantityDraws(state)
	for k, draws := range columns {
		columns[k] = make([]float64, len(draws))
		for i := range draws {
			columns[k][i] = draws[i*apart%len(draws)]
		}
	}
	return figure.WritePairs(w, format, r.Job.Forecaster.Layout().Names(), columns)
}

func (r mechanismFiles) writeStates(ctx context.Context, w io.Writer, _ report.Selection) error {
	state, err := r.State(0)
	if err != nil {
		return err
	}
	j := r.Job
	header := append([]string{"series", "time", "state", "mean"}, assimilate.QuantileNames(nil)...)
	out := csv.NewWriter(w, header...)
	for series := 0; series < len(j.Series) && err == nil; series++ {
		err = j.FollowHidden(ctx, state, series, j.Members(), func(step int, marginals []assimilate.Marginal) {
			for k, name := range j.Mechanism.Hidden() {
				out.Text(j.Series[series].Name).Plain(j.Timeline.Label(step)).Text(name)
				out.Numbers(marginals[k].Mean).Numbers(marginals[k].Quantiles[:]...).EndRow()
			}
		})
	}
	return out.CloseAfter(err)
}

func (r mechanismFiles) drawStates(ctx context.Context, w io.Writer, format string, s report.Selection) error {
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
