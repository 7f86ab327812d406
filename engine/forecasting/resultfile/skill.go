package resultfile

import (
	"cmp"
	"context"
	"io"
	"math"
	"slices"
	"strconv"
	"sync"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"

	"github.com/prequel/prequel/engine/forecasting/query"
	"github.com/prequel/prequel/engine/internal/csv"
	"github.com/prequel/prequel/engine/internal/figure"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/engine/skill"
)

// skillFiles writes how the forecasts have fared.
type skillFiles struct {
	query.Results
	trusts *sync.Map // by selection, since many files show the same
}

func (r skillFiles) trust(s report.Selection) (query.Trust, error) {
	trust, _ := r.trusts.LoadOrStore(s, sync.OnceValues(func() (query.Trust, error) { return r.Trust(s) }))
	return trust.(func() (query.Trust, error))()
}

func (r skillFiles) writeSkill(_ context.Context, w io.Writer, _ report.Selection) error {
	out := csv.NewWriter(w, "source", "target", "horizon", "cases", "crps", "naive_crps", "coverage90",
		"naive_coverage90", "best_rule", "best_rule_crps", "prior_crps")
	for _, source := range []string{"backtest", "issued"} {
		for target, name := range r.Job.Variables() {
			trust, err := r.trust(report.Selection{Target: target, Issued: source == "issued"})
			if err != nil {
				return err
			}
			add := func(horizon string, c skill.Contest) {
				if c.Cases > 0 {
					out.Text(source, name, horizon).Integers(c.Cases)
					out.Values(c.Model.CRPS, c.Naive.CRPS, c.Model.Coverage90, c.Naive.Coverage90)
					out.Text(trust.BestRule).Values(c.Best.CRPS, priorOf(c).CRPS).EndRow()
				}
			}
			for lead, c := range trust.Leads {
				add(strconv.Itoa(lead+1), c)
			}
			add("all", trust.All)
			add("total", trust.Total)
		}
	}
	return out.Close()
}

// priorOf has NaN where there is no prior.
func priorOf(c skill.Contest) skill.Scores {
	none := metric.Value(math.NaN())
	return *cmp.Or(c.Prior, &skill.Scores{CRPS: none, Coverage90: none})
}

func (r skillFiles) drawByLead(label string, guide float64, pick func(skill.Scores) metric.Value) report.Drawing {
	return func(_ context.Context, s report.Selection, f *figure.Figure) error {
		trust, err := r.trust(s)
		var leads []float64
		var model, best, prior []metric.Value
		for i, c := range trust.Leads {
			leads = append(leads, float64(i+1))
			model = append(model, pick(c.Model))
			best = append(best, pick(c.Best))
			prior = append(prior, pick(priorOf(c)))
		}
		f.Curve("Model", leads, model, figure.Colour(0))
		f.Curve("Best simple rule", leads, best, figure.Colour(1))
		if trust.All.Prior != nil {
			f.Curve("Prior alone", leads, prior, figure.Colour(2))
		}
		f.AddToLegend("Ideal", f.Guide(guide))
		f.Title.Text += ": " + trust.Target
		f.X.Label.Text = "Time steps ahead"
		f.X.Tick.Marker = figure.RoundTicks{Whole: true}
		f.Y.Label.Text = label
		return err
	}
}

func (r skillFiles) writePIT(_ context.Context, w io.Writer, selection report.Selection) error {
	trust, err := r.trust(selection)
	out := csv.NewWriter(w, "target", "from", "to", "share", "naive_share")
	for i, share := range trust.PIT {
		out.Text(trust.Target).Numbers(float64(i)/skill.PITBins, float64(i+1)/skill.PITBins, share,
			trust.NaivePIT[i]).EndRow()
	}
	return out.CloseAfter(err)
}

func (r skillFiles) drawPIT(_ context.Context, s report.Selection, f *figure.Figure) error {
	trust, err := r.trust(s)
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
