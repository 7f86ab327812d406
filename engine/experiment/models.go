package experiment

import (
	"io"

	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/report"
)

// ModelScore is how one model stands against the others on one data set, or on all. A figure that it lacks is NaN.
type ModelScore struct {
	Dataset string `json:"dataset" doc:"Empty where it is over all data sets."`
	Job     string `json:"job"`
	Model   string `json:"model" doc:"The job's name, or else how it observes the data."`
	Fit     string `json:"fit" enum:"good,poor,unknown" doc:"Over all data sets, it is poor if any is."`

	LogEvidence    metric.Value `json:"log_evidence"`
	EvidenceError  metric.Value `json:"standard_error" doc:"By Monte Carlo."`
	LogBayesFactor metric.Value `json:"log_bayes_factor" doc:"Its log evidence less the highest."`
	FactorError    metric.Value `json:"log_bayes_factor_error" doc:"By Monte Carlo."`
	Probability    metric.Value `json:"probability" doc:"That it is the true one of these, if each was as likely before."`

	LOO           metric.Value `json:"loo" doc:"The leave-one-out log score. Higher is better."`
	LOODifference metric.Value `json:"loo_difference" doc:"That less the highest."`
	LOOError      metric.Value `json:"loo_difference_error" doc:"From the spread of the rows' differences."`
	Doubtful      int          `json:"loo_doubtful_rows" doc:"Those whose scores are likely too high."`
}

// ModelsFile has a comparison's ModelScores, those over all data sets first.
const ModelsFile = "models.csv"

func writeModels(w io.Writer, all []ModelScore) error {
	header := []string{
		"dataset", "job", "model", "fit", "log_evidence", "standard_error", "log_bayes_factor",
		"log_bayes_factor_error",
		"probability", "loo", "loo_difference", "loo_difference_error", "loo_doubtful_rows",
	}
	return report.WriteTable(w, header, len(all), func(i int) []any {
		s := all[i]
		return []any{
			s.Dataset, s.Job, s.Model, s.Fit, s.LogEvidence, s.EvidenceError, s.LogBayesFactor, s.FactorError,
			s.Probability, s.LOO, s.LOODifference, s.LOOError, s.Doubtful,
		}
	})
}
