package query

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/skill"
)

// HasExperts reports whether the job's forecaster pools some.
func (j *Job) HasExperts() bool {
	_, ok := j.Forecaster.(forecast.Pooled)
	return ok
}

// ExpertLabel is an expert's name for people.
func ExpertLabel(name string) string {
	return cmp.Or(map[string]string{
		"prior": "pretrained network", "trees": "correcting trees", "direct": "direct trees",
		"lasso": "sparse regression", "gp": "Gaussian process",
	}[name], name)
}

// ShownLead is the place, among the WeighedLeads, of the one that charts and the verdict tell of.
func (j *Job) ShownLead() int { return len(j.WeighedLeads()) / 2 }

// judgeExperts says which two experts are believed most for a target, if there are several. Yes and no have no median
// for weights to move, and the weights of a job that combines are told with its rivals.
func (r Results) judgeExperts(target int) (findings []skill.Finding, err error) {
	episode := r.Archive.Episode()
	if episode == 0 || !r.Job.HasExperts() || r.Job.Settings.Combine || r.Job.YesNo[target] {
		return nil, nil
	}
	err = assimilate.RecordPart.Each(r.Archive, episode, episode, func(record assimilate.Record) error {
		weight := func(e assimilate.ExpertRecord) float64 { return e.Weights[target][r.Job.ShownLead()].Mean }
		ranked := slices.SortedStableFunc(slices.Values(record.Experts), func(a, b assimilate.ExpertRecord) int {
			return cmp.Compare(weight(b), weight(a))
		})
		if len(ranked) > 1 && weight(ranked[1]) > 1e-6 {
			text := fmt.Sprintf("The forecast rests most on the %s (%.0f%%), and then on the %s (%.0f%%).",
				ExpertLabel(ranked[0].Name), 100*weight(ranked[0]), ExpertLabel(ranked[1].Name), 100*weight(ranked[1]))
			findings = append(findings, skill.Finding{Topic: "experts", Tone: "unknown", Text: text})
		}
		return nil
	})
	return findings, err
}
