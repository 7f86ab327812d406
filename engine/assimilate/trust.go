package assimilate

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"sync"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/internal/csv"
	"github.com/prequel/prequel/engine/internal/figure"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/engine/skill"
	"github.com/prequel/prequel/engine/table"
)

// Trust says how one target's forecasts have fared.
type Trust struct {
	Basis string `json:"basis" doc:"Which forecasts were scored, and what that takes for granted."`
	skill.Report
}

// Trust scores the recent backtest or, if the selection says so, the forecasts that the job has issued.
func (r Results) Trust(s report.Selection) (Trust, error) {
	if r.trusts == nil {
		return r.assess(s)
	}
	trust, _ := r.trusts.LoadOrStore(s, sync.OnceValues(func() (Trust, error) { return r.assess(s) }))
	return trust.(func() (Trust, error))()
}

func (r Results) assess(s report.Selection) (Trust, error) {
	recorded, basis, err := r.recorded(s)
	if !s.OneSeries && len(r.Job.Series) > 1 {
		isScored := map[int]bool{}
		for _, f := range recorded.Forecasts {
			if f.Target == s.Target && table.Observed(r.Job.Outcome(f)) {
				isScored[f.Series] = true
			}
		}
		basis += " It pools " + r.Job.someSeries(len(isScored)) + ", so the largest weigh most in the error."
	}
	if r.Job.Censored != "" {
		basis += " Where an outcome is only a lower bound, it is filled in from the model's own forecast, " +
			"which flatters the model."
	}
	if r.Job.Grid != nil && !s.OneTarget {
		s.Target, basis = skill.WholeGrid, basis+" It pools all the cells."
	}
	trust := Trust{basis, skill.Assess(r.Job.Task, recorded, s.Target)}
	if err == nil && r.Job.Mechanism != nil && r.Archive.Episode() > 0 {
		var state State
		state, err = r.state(0)
		trust.Findings = append(trust.Findings, r.Job.judgeParameters(state)...)
	}
	return trust, err
}

func (r Results) recorded(s report.Selection) (recorded skill.Recorded, basis string, err error) {
	isOther := func(series int) bool {
		return s.OneSeries && series != s.Series || !s.OneSeries && r.Job.Series[series].IsGroup()
	}
	if s.Issued {
		issued, err := r.newestIssues()
		recorded.Forecasts = slices.DeleteFunc(issued, func(f forecast.Summary) bool { return isOther(f.Series) })
		return recorded, "From the forecasts that this job issued, as far as their outcomes have arrived.", err
	}
	chosen := slices.DeleteFunc(r.Job.chosenSeries(s), isOther)
	err = r.eachJudgedForecast(chosen, func(f forecast.Summary) { recorded.Forecasts = append(recorded.Forecasts, f) })
	if err == nil && r.Job.IsPretrained() {
		err = r.eachJudgedPrior(chosen, func(f forecast.Summary) { recorded.Prior = append(recorded.Prior, f) })
	}
	if len(recorded.Prior) != len(recorded.Forecasts) { // Another version's forecaster made some of them.
		recorded.Prior = nil
	}
	return recorded, r.backtestBasis(chosen), err
}

// backtestBasis says on which steps some series are judged.
func (r Results) backtestBasis(series []int) string {
	byEnd := func(a, b int) int { return r.Job.Series[a].End - r.Job.Series[b].End }
	earliest, latest := r.judgedEpisodes(slices.MinFunc(series, byEnd)), r.judgedEpisodes(slices.MaxFunc(series, byEnd))
	from, _ := r.Job.StepsOf(latest.first)
	_, to := r.Job.StepsOf(latest.last)
	start, _ := r.Job.StepsOf(earliest.first)
	stretch := fmt.Sprintf("the last %d time steps", to-from)
	switch {
	case latest.first > latest.last:
		return "From the backtest, which starts with the second episode." + r.Job.CovariateBasis(start)
	case earliest != latest || latest.last < r.Archive.Episode():
		stretch = fmt.Sprintf("up to %d time steps before each series' own end", to-from)
	}
	return "From the backtest over " + stretch + ", each forecast made before its outcome was seen." +
		r.Job.CovariateBasis(start)
}

// CovariateBasis says what a backtest from a step on has known of the covariates' future. Each sentence starts with a
// space.
func (p Plan) CovariateBasis(from int) (sentences string) {
	var perfect []string
	for _, name := range p.Settings.Known {
		first := math.MaxInt
		if k := slices.Index(p.Known, name); k >= 0 {
			first = p.FirstIssued(k)
		}
		switch {
		case first >= p.Length:
			perfect = append(perfect, name)
		case first <= from:
			sentences += fmt.Sprintf(" It uses only the forecasts of %s that had been issued by then.",
				fault.Quote(name))
		default:
			sentences += fmt.Sprintf(" It uses the issued forecasts of %s from %s on, and before that takes it as "+
				"forecast perfectly.", fault.Quote(name), p.Timeline.Label(first))
		}
	}
	if perfect != nil {
		sentences += fmt.Sprintf(" It takes %s as forecast perfectly, so real forecasts that rest on estimates of "+
			"them will do worse.", fault.List(perfect))
	}
	return sentences
}

func (r Results) eachIssue(visit func(version int, forecasts []forecast.Summary)) error {
	places := r.Job.places()
	return r.Archive.Issues(func(version int, data []byte) error {
		forecasts, err := decodeIssue(data, places)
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
		"naive_coverage90", "best_rule", "best_rule_crps", "prior_crps")
	for _, source := range []string{"backtest", "issued"} {
		for target, name := range r.Job.Variables() {
			trust, err := r.Trust(report.Selection{Target: target, Issued: source == "issued"})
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

func (r Results) drawByLead(label string, guide float64, pick func(skill.Scores) metric.Value) report.Drawing {
	return func(_ context.Context, s report.Selection, f *figure.Figure) error {
		trust, err := r.Trust(s)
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
