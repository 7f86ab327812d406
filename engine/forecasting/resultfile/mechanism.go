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
	"github.com/prequel/prequel/engine/parallel"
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
	smoothedChart = report.Chart{
		Name: "smoothed", Data: "smoothed.csv", Title: "Hidden states in hindsight",
		Caption: "Each step's states, given all the observations, later ones too. This is the best account of what " +
			"happened, and is narrower and less late than what was known at the time.",
	}
)

func (r mechanismFiles) files() []report.File {
	var stateless string
	if m := r.Job.Mechanism; m != nil && len(m.Hidden()) == 0 {
		stateless = "this job's model has no hidden state"
	}
	filtered, smoothed := stateFiles{r.Results, statesChart, false}, stateFiles{r.Results, smoothedChart, true}
	return slices.Concat(
		[]report.File{{Name: "parameters.csv", Description: "Each parameter by episode", Write: r.writeParameters}},
		report.InEachFormat(parametersChart, r.drawParameters),
		report.InEachFormat(pairsChart, r.drawPairs),
		report.MarkAbsent(stateless, filtered.files("Hidden states, filtered and forecast")),
		report.MarkAbsent(stateless, smoothed.files("Hidden states, given all the data")),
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
	all, parameters := r.Job.QuantityDraws(state), r.Job.Forecaster.Layout().Names()
	var names []string
	var columns [][]float64
	for _, k := range r.Job.Mechanism.QuantitiesOf(s.Series) {
		if k >= len(parameters) {
			break
		}
		column := make([]float64, len(all[k]))
		for i := range column {
			column[i] = all[k][i*apart%len(column)]
		}
		names = append(names, parameters[k])
		columns = append(columns, column)
	}
	return figure.WritePairs(w, format, names, columns)
}

// stateFiles writes the hidden states, filtered or smoothed.
type stateFiles struct {
	query.Results
	chart      report.Chart
	isSmoothed bool
}

func (r stateFiles) files(description string) []report.File {
	return append(report.InEachFormat(r.chart, r.draw), file(r.chart.Data, description, r.write, ""))
}

// write follows as many series at a time as there are threads.
func (r stateFiles) write(ctx context.Context, w io.Writer, _ report.Selection) error {
	state, err := r.State(0)
	j := r.Job
	header := append([]string{"series", "time", "state", "mean"}, assimilate.QuantileNames(nil)...)
	out := csv.NewWriter(w, header...)
	for first := 0; first < len(j.Series) && err == nil; first += j.Pool.Size() {
		found := make([][]assimilate.Marginal, min(j.Pool.Size(), len(j.Series)-first))
		err = parallel.Concurrently(ctx, len(found), func(ctx context.Context, i int) error {
			of := query.Following{Series: first + i, Members: j.Members(), IsSmoothed: r.isSmoothed}
			return j.FollowHidden(ctx, state, of, func(_ int, marginals []assimilate.Marginal) {
				found[i] = append(found[i], marginals...)
			})
		})
		names := j.Mechanism.Hidden()
		for i, marginals := range found {
			series := &j.Series[first+i]
			for k, m := range marginals {
				out.Text(series.Name).Plain(j.Timeline.Label(series.Begins + k/len(names))).Text(names[k%len(names)])
				out.Numbers(m.Mean).Numbers(m.Quantiles[:]...).EndRow()
			}
		}
	}
	return out.CloseAfter(err)
}

func (r stateFiles) draw(ctx context.Context, w io.Writer, format string, s report.Selection) error {
	if r.Job.Series[s.Series].End == 0 {
		return figure.WritePanels(w, format, figure.New(r.chart.Title))
	}
	fans, err := r.States(ctx, s, r.isSmoothed)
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
