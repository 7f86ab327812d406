package skill

import (
	"math"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/table"
)

// Standing is how the recent forecasts of one target of one series have fared. With no cases, its scores are NaN.
type Standing struct {
	Cases      int          `json:"cases"`
	ErrorRatio metric.Value `json:"error_ratio" doc:"Its CRPS over that of the best simple rule."`
	BestRule   string       `json:"best_rule"`
	Bias       metric.Value `json:"bias" doc:"By how much its means ran high, as a share of the outcomes' size."`
	Coverage90 metric.Value `json:"coverage90"`
	Growth     metric.Value `json:"error_growth" doc:"Its CRPS over that of its earlier forecasts."`
	// Concern is the worst thing about it, if that is both large and beyond chance.
	Concern string `json:"attention" doc:"Why it needs a look, or else empty."`
	// Severity is the severity of the worst thing, and is 1 at the edge of a concern.
	Severity float64 `json:"severity" doc:"The higher, the more it needs one. From 1 on, it has a reason."`
}

// Errors sum up some forecasts of one series. The zero value has none.
type Errors struct{ cases, crps, squares, sizes float64 }

// Add takes in a forecast of one step, if its outcome is known.
func (e *Errors) Add(task *forecast.Task, f forecast.Summary) {
	y := task.Judged(f)
	if !table.Observed(y) {
		return
	}
	crps := quantileCRPS(f.Quantiles, y)
	e.cases++
	e.crps += crps
	e.squares += crps * crps
	e.sizes += math.Abs(y)
}

// Raise makes something its concern, if that is the worst so far.
func (s *Standing) Raise(concern string, severity float64) {
	if severity > s.Severity {
		s.Severity = severity
		if severity >= 1 {
			s.Concern = concern
		}
	}
}

// Stand judges some recent forecasts of single steps, of one target of one series, beside the earlier ones.
func Stand(task *forecast.Task, recent []forecast.Summary, earlier Errors) Standing {
	none := metric.Value(math.NaN())
	s := Standing{ErrorRatio: none, Bias: none, Coverage90: none, Growth: none}
	if len(recent) == 0 {
		return s
	}
	a := NewAssessment(task, recent[0].Target)
	for _, f := range recent {
		a.Add(f)
	}
	a.conclude()
	all := &a.all
	if all.cases == 0 {
		return s
	}
	var errors Errors
	steps := map[int]bool{} // Several forecasts of one step are one case of chance.
	for _, f := range recent {
		errors.Add(task, f)
		steps[f.Step()] = true
	}
	chance := 1 / math.Sqrt(min(float64(len(steps)), errors.cases))
	size, miss := errors.sizes/errors.cases, errors.crps/errors.cases
	s.Cases = int(all.cases)
	s.BestRule = a.rules[a.best].Name
	s.Coverage90 = metric.Value(all.model.covered / all.cases)
	s.Raise("intervals too narrow", (0.9-float64(s.Coverage90))/max(0.15, 1.3*chance))
	if rule := all.rules[a.best].crps; rule > 0 {
		s.ErrorRatio = metric.Value(all.model.crps / rule)
		s.Raise("worse than a simple rule", math.Log(float64(s.ErrorRatio))/max(math.Log(1.25), 2.5*chance))
	}
	if size > 0 {
		const sdsInCRPS = 1.8
		bias := (all.means - all.outcomes) / all.cases / size
		needed := max(0.15, 4*chance*sdsInCRPS*miss/size)
		s.Bias = metric.Value(bias)
		s.Raise("runs high", bias/needed)
		s.Raise("runs low", -bias/needed)
	}
	if earlier.crps > 0 {
		s.judgeGrowth(errors, earlier, chance)
	}
	return s
}

// judgeGrowth forgives errors that have grown only as much as the series has.
func (s *Standing) judgeGrowth(recent, earlier Errors, chance float64) {
	usual := earlier.crps / earlier.cases
	growth := recent.crps / recent.cases / usual
	s.Growth = metric.Value(growth)
	if earlier.sizes > 0 {
		growth /= max(1, recent.sizes/recent.cases/(earlier.sizes/earlier.cases))
	}
	variation := math.Sqrt(max(earlier.squares/earlier.cases-usual*usual, 0)) / usual
	chance = math.Sqrt(chance*chance + 1/earlier.cases)
	s.Raise("errors have grown", math.Log(growth)/max(math.Ln2, 3.5*variation*chance))
}
