package report

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/internal/blob"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/skill"
)

// Trust says how one target's forecasts have fared.
type Trust struct {
	Basis string `json:"basis" doc:"Which forecasts were scored, and what that takes for granted."`
	skill.Report
}

// Trust scores the recent backtest or, if the selection says so, the forecasts that the job has issued.
func (r Results) Trust(s Selection) (Trust, error) {
	forecasts, basis, err := r.recorded(s.Issued)
	if s.OneSeries {
		forecasts = slices.DeleteFunc(forecasts, func(f assimilate.Forecast) bool { return f.Series != s.Series })
	} else if len(r.Job.Series) > 1 {
		basis += fmt.Sprintf(" It pools all %d series, so the largest weigh most in the error.", len(r.Job.Series))
	}
	if r.Job.Grid != nil && !s.OneTarget {
		s.Target, basis = skill.WholeGrid, basis+" It pools all the cells."
	}
	return Trust{basis, skill.Assess(r.Job, forecasts, s.Target)}, err
}

func (r Results) recorded(issued bool) (forecasts []assimilate.Forecast, basis string, err error) {
	if issued {
		forecasts, err = r.newestIssues()
		return forecasts, "From the forecasts that this job issued, as far as their outcomes have arrived.", err
	}
	// The first episodes show a model that was still learning, not the one that forecasts now.
	const mostEpisodes = 30
	last := r.Archive.Episode()
	first := max(2, last/2+1, last-mostEpisodes+1)
	err = each(r.Archive, BacktestPart, first, last, func(more []assimilate.Forecast) error {
		forecasts = append(forecasts, more...)
		return nil
	})
	basis = "From the backtest, which starts with the second episode."
	if first <= last {
		from, _ := r.Job.StepsOf(first)
		_, to := r.Job.StepsOf(last)
		basis = fmt.Sprintf("From the backtest over the last %d time steps, each forecast made before its outcome was seen.", to-from)
	}
	if known := r.Job.Settings.Known; len(known) > 0 {
		basis += fmt.Sprintf(" It takes %s as forecast perfectly, so real forecasts that rest on estimates of them will do worse.", fault.List(known))
	}
	return forecasts, basis, err
}

func (r Results) eachIssue(visit func(version int, forecasts []assimilate.Forecast)) error {
	return r.Archive.Issues(func(version int, data []byte) error {
		forecasts, err := blob.Decode[[]assimilate.Forecast](data)
		visit(version, forecasts)
		return err
	})
}

// newestIssues keeps, of the forecasts issued from one origin, the last: the one that people acted on.
func (r Results) newestIssues() (all []assimilate.Forecast, err error) {
	places := map[[4]int]int{}
	err = r.eachIssue(func(_ int, forecasts []assimilate.Forecast) {
		for _, f := range forecasts {
			key := [4]int{f.Series, f.Origin, f.Lead, f.Target}
			if i, seen := places[key]; seen {
				all[i] = f
			} else {
				places[key], all = len(all), append(all, f)
			}
		}
	})
	return all, err
}

func (r Results) writeSkill(_ context.Context, w io.Writer, _ Selection) error {
	s := newSheet(w, "source", "target", "horizon", "cases", "crps", "naive_crps", "coverage90", "naive_coverage90")
	for _, source := range []string{"backtest", "issued"} {
		forecasts, _, err := r.recorded(source == "issued")
		if err != nil {
			return err
		}
		for target, name := range r.Job.Recorded().Targets {
			if r.Job.Grid != nil {
				target = skill.WholeGrid
			}
			add := func(horizon string, c skill.Contest) {
				if c.Cases > 0 {
					s.text(source, name, horizon).integers(c.Cases)
					s.numbers(float64(c.Model.CRPS), float64(c.Naive.CRPS), float64(c.Model.Coverage90), float64(c.Naive.Coverage90)).endRow()
				}
			}
			report := skill.Assess(r.Job, forecasts, target)
			for lead, c := range report.Leads {
				add(strconv.Itoa(lead+1), c)
			}
			add("all", report.All)
			add("total", report.Total)
		}
	}
	return s.close()
}

func leadChart(label string, guide float64, pick func(skill.Scores) metric.Value) drawing {
	return func(_ context.Context, r Results, s Selection, f *figure) error {
		trust, err := r.Trust(s)
		var leads []float64
		var model, naive []metric.Value
		for i, c := range trust.Leads {
			leads, model, naive = append(leads, float64(i+1)), append(model, pick(c.Model)), append(naive, pick(c.Naive))
		}
		f.curve("Model", leads, model, paletteColour(0))
		f.curve("Naive", leads, naive, paletteColour(1))
		f.legend("Ideal", f.guide(guide))
		f.Title.Text += ": " + trust.Target
		f.X.Label.Text, f.X.Tick.Marker, f.Y.Label.Text = "Time steps ahead", roundTicks{whole: true}, label
		return err
	}
}

func (r Results) writePIT(_ context.Context, w io.Writer, selection Selection) error {
	trust, err := r.Trust(selection)
	s := newSheet(w, "target", "from", "to", "share", "naive_share")
	for i, share := range trust.PIT {
		s.text(trust.Target).numbers(float64(i)/skill.PITBins, float64(i+1)/skill.PITBins, share, trust.NaivePIT[i]).endRow()
	}
	return s.closeAfter(err)
}

func drawPIT(_ context.Context, r Results, s Selection, f *figure) error {
	trust, err := r.Trust(s)
	if f.Title.Text += ": " + trust.Target; trust.All.Cases == 0 {
		return err
	}
	const width = 1.0 / skill.PITBins
	var bar plot.Thumbnailer
	var centres []float64
	var naive []metric.Value
	for i, share := range trust.PIT {
		left, right := (float64(i)+0.05)*width, (float64(i)+0.95)*width
		bar = f.fill(plotter.XYs{{X: left}, {X: left, Y: share}, {X: right, Y: share}, {X: right}}, translucent(paletteColour(0), 150))
		centres, naive = append(centres, (left+right)/2), append(naive, metric.Value(trust.NaivePIT[i]))
	}
	f.legend("Model", bar)
	f.legend("Naive", f.dots(slices.Concat(runs(centres, naive)...), paletteColour(1), 2.5))
	f.legend("Ideal", f.guide(width))
	f.X.Label.Text, f.Y.Label.Text = "Where the observation fell in the forecast distribution", "Share of observations"
	return err
}
