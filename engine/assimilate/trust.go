package assimilate

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/internal/csv"
	"github.com/prequel/prequel/engine/internal/figure"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/engine/skill"
)

// Trust says how one target's forecasts have fared.
type Trust struct {
	Basis string `json:"basis" doc:"Which forecasts were scored, and what that takes for granted."`
	skill.Report
}

// Trust scores the recent backtest or, if the selection says so, the forecasts that the job has issued.
func (r Results) Trust(s report.Selection) (Trust, error) {
	forecasts, basis, err := r.recorded(s.Issued)
	if s.OneSeries {
		forecasts = slices.DeleteFunc(forecasts, func(f forecast.Summary) bool { return f.Series != s.Series })
	} else if len(r.Job.Series) > 1 {
		basis += fmt.Sprintf(" It pools all %d series, so the largest weigh most in the error.", len(r.Job.Series))
	}
	if r.Job.Grid != nil && !s.OneTarget {
		s.Target, basis = skill.WholeGrid, basis+" It pools all the cells."
	}
	return Trust{basis, skill.Assess(r.Job.Task, forecasts, s.Target)}, err
}

func (r Results) recorded(issued bool) (forecasts []forecast.Summary, basis string, err error) {
	if issued {
		forecasts, err = r.newestIssues()
		return forecasts, "From the forecasts that this job issued, as far as their outcomes have arrived.", err
	}
	// The first episodes show a model that was still learning, not the one that forecasts now.
	const mostEpisodes = 30
	last := r.Archive.Episode()
	first := max(2, last/2+1, last-mostEpisodes+1)
	err = backtestPart.Each(r.Archive, first, last, func(more []forecast.Summary) error {
		forecasts = append(forecasts, more...)
		return nil
	})
	basis = "From the backtest, which starts with the second episode."
	if first <= last {
		from, _ := r.Job.StepsOf(first)
		_, to := r.Job.StepsOf(last)
		basis = fmt.Sprintf("From the backtest over the last %d time steps, each forecast made before its "+
			"outcome was seen.", to-from)
	}
	if known := r.Job.Known; len(known) > 0 {
		basis += fmt.Sprintf(" It takes %s as forecast perfectly, so real forecasts that rest on estimates of them "+
			"will do worse.", fault.List(known))
	}
	return forecasts, basis, err
}

func (r Results) eachIssue(visit func(version int, forecasts []forecast.Summary)) error {
	return r.Archive.Issues(func(version int, data []byte) error {
		forecasts, err := decodeSummaries(data)
		visit(version, forecasts)
		return err
	})
}

// newestIssues keeps, of the forecasts issued from one origin, the last: the one that people acted on.
func (r Results) newestIssues() (all []forecast.Summary, err error) {
	places := map[[4]int]int{}
	err = r.eachIssue(func(_ int, forecasts []forecast.Summary) {
		for _, f := range forecasts {
			key := [4]int{f.Series, f.Origin, f.Lead, f.Target}
			if i, seen := places[key]; seen {
				all[i] = f
			} else {
				places[key] = len(all)
				all = append(all, f)
			}
		}
	})
	return all, err
}

func (r Results) writeSkill(_ context.Context, w io.Writer, _ report.Selection) error {
	out := csv.NewWriter(w, "source", "target", "horizon", "cases", "crps", "naive_crps", "coverage90",
		"naive_coverage90")
	for _, source := range []string{"backtest", "issued"} {
		forecasts, _, err := r.recorded(source == "issued")
		if err != nil {
			return err
		}
		for target, name := range r.Job.Variables() {
			if r.Job.Grid != nil {
				target = skill.WholeGrid
			}
			add := func(horizon string, c skill.Contest) {
				if c.Cases > 0 {
					out.Text(source, name, horizon).Integers(c.Cases)
					out.Numbers(float64(c.Model.CRPS), float64(c.Naive.CRPS), float64(c.Model.Coverage90),
						float64(c.Naive.Coverage90)).EndRow()
				}
			}
			report := skill.Assess(r.Job.Task, forecasts, target)
			for lead, c := range report.Leads {
				add(strconv.Itoa(lead+1), c)
			}
			add("all", report.All)
			add("total", report.Total)
		}
	}
	return out.Close()
}

func (r Results) drawByLead(label string, guide float64, pick func(skill.Scores) metric.Value) report.Drawing {
	return func(_ context.Context, s report.Selection, f *figure.Figure) error {
		trust, err := r.Trust(s)
		var leads []float64
		var model, naive []metric.Value
		for i, c := range trust.Leads {
			leads = append(leads, float64(i+1))
			model = append(model, pick(c.Model))
			naive = append(naive, pick(c.Naive))
		}
		f.Curve("Model", leads, model, figure.Colour(0))
		f.Curve("Naive", leads, naive, figure.Colour(1))
		f.AddToLegend("Ideal", f.Guide(guide))
		f.Title.Text += ": " + trust.Target
		f.X.Label.Text = "Time steps ahead"
		f.X.Tick.Marker = figure.RoundTicks{Whole: true}
		f.Y.Label.Text = label
		return err
	}
}

func (r Results) writePIT(_ context.Context, w io.Writer, selection report.Selection) error {
	trust, err := r.Trust(selection)
	out := csv.NewWriter(w, "target", "from", "to", "share", "naive_share")
	for i, share := range trust.PIT {
		out.Text(trust.Target).Numbers(float64(i)/skill.PITBins, float64(i+1)/skill.PITBins, share,
			trust.NaivePIT[i]).EndRow()
	}
	return out.CloseAfter(err)
}

func (r Results) drawPIT(_ context.Context, s report.Selection, f *figure.Figure) error {
	trust, err := r.Trust(s)
	f.Title.Text += ": " + trust.Target
	if trust.All.Cases == 0 {
		return err
	}
	const width = 1.0 / skill.PITBins
	var bar plot.Thumbnailer
	var centres []float64
	var naive []metric.Value
	for i, share := range trust.PIT {
		left, right := (float64(i)+0.05)*width, (float64(i)+0.95)*width
		bar = f.Fill(plotter.XYs{{X: left}, {X: left, Y: share}, {X: right, Y: share}, {X: right}},
			figure.Translucent(figure.Colour(0), 150))
		centres = append(centres, (left+right)/2)
		naive = append(naive, metric.Value(trust.NaivePIT[i]))
	}
	f.AddToLegend("Model", bar)
	f.AddToLegend("Naive", f.Dots(slices.Concat(figure.Runs(centres, naive)...), figure.Colour(1), 2.5))
	f.AddToLegend("Ideal", f.Guide(width))
	f.X.Label.Text = "Where the observation fell in the forecast distribution"
	f.Y.Label.Text = "Share of observations"
	return err
}
