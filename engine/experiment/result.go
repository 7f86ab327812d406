package experiment

import (
	"slices"

	"github.com/prequel/prequel/engine/amortize"
	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/control"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/engine/settings"
	"github.com/prequel/prequel/engine/skill"
)

// Result is a job as far as it has got. To compare some, Align them, Read each, and then Compare them.
type Result struct {
	ID       string
	Settings settings.Values  // as recorded
	Episodes int              // finished
	Task     *assimilate.Task // nil unless it forecasts

	repeats bool          // another job has the same settings and seed, and has got at least as far
	stretch skill.Stretch // that it shares with all that it can be ranked against

	// Read fills in those of its kind.
	records     []assimilate.Record
	backtests   []assimilate.Metric // over the stretch
	diagnostics *amortize.Diagnostics
	returns     []control.Record
}

func kindOf(values settings.Values) string { return settings.Text(values["kind"]) }

// Align settles what each result is to be scored on.
func Align(results []*Result) {
	var distinct []*Result
	for _, same := range groupBy(results, append(differing(results), "seed")) {
		furthest := slices.MaxFunc(same, func(a, b *Result) int { return a.Episodes - b.Episodes })
		for _, r := range same {
			r.repeats = r != furthest
		}
		if furthest.Task != nil && furthest.Episodes > 1 {
			distinct = append(distinct, furthest)
		}
	}
	for _, rivals := range byTask(distinct) {
		var progress []skill.Progress
		for _, r := range rivals {
			progress = append(progress, skill.Progress{Task: r.Task, Episodes: r.Episodes})
		}
		stretch := skill.CommonStretch(progress...)
		for _, r := range rivals {
			r.stretch = stretch
		}
	}
}

// Read takes what a comparison needs from the job's archive.
func (r *Result) Read(archive report.Archive) (err error) {
	switch kindOf(r.Settings) {
	case "assimilate":
		err = r.readForecasts(archive)
	case "control":
		r.returns, err = report.RecordsOf[control.Record](archive)
	default:
		r.diagnostics, err = report.DiagnosticsOf(archive)
	}
	return err
}

func (r *Result) readForecasts(archive report.Archive) error {
	records, err := report.Records(archive)
	r.Episodes = min(r.Episodes, len(records)) // The job may have moved on since it was aligned.
	r.records = records[:r.Episodes]
	if err != nil || r.stretch.Steps() == 0 {
		return err
	}
	posterior, err := report.ScorePosterior(r.Task, archive, r.stretch)
	if err != nil {
		return err
	}
	baselines, err := report.ScoreBaselines(r.Task, archive, r.stretch)
	r.backtests = append([]assimilate.Metric{posterior}, baselines...)
	return err
}

func (r *Result) values(keys []string) []string {
	values := make([]string, len(keys))
	for i, key := range keys {
		values[i] = settings.Text(r.Settings[key])
	}
	return values
}

// partition joins the results that are alike, in the order of their first members.
func partition(results []*Result, alike func(a, b *Result) bool) (parts [][]*Result) {
	for _, r := range results {
		i := slices.IndexFunc(parts, func(part []*Result) bool { return alike(part[0], r) })
		if i < 0 {
			i, parts = len(parts), append(parts, nil)
		}
		parts[i] = append(parts[i], r)
	}
	return parts
}

// groupBy joins the results that agree in some settings.
func groupBy(results []*Result, keys []string) [][]*Result {
	return partition(results, func(a, b *Result) bool { return slices.Equal(a.values(keys), b.values(keys)) })
}

// byTask joins the results that can be ranked against each other.
func byTask(results []*Result) [][]*Result {
	return partition(results, func(a, b *Result) bool { return a.Task.Difference(b.Task) == "" })
}
