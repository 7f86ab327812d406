package amortize

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/prequel/prequel/engine/experiment"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/engine/settings"
	"github.com/prequel/prequel/engine/table"
)

// scoredAnswers returns the answers that say which data they are of, with their rows' scores.
func scoredAnswers(archive report.Archive) (answers []Posterior, err error) {
	err = recordPart.Each(archive, 1, archive.Episode(), func(record Record) error {
		for _, a := range record.Answers {
			if a.Digest != "" { // One that was stored before fits were judged has neither.
				a.Parameters = nil
				answers = append(answers, a)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	steps, err := rowScoresPart.All(archive)
	for i, rows := range slices.Concat(steps...) {
		answers[i].LeaveOneOut.rows = rows
	}
	return answers, err
}

// models returns the first job of each different model.
func (all contenders) models() (first contenders) {
	for _, same := range experiment.GroupBy(all, []string{"formula", "simulator", "forecaster", "simulation_data",
		"from_job"}) {
		first = append(first, same[0])
	}
	return first
}

var observeLine = regexp.MustCompile(`(?m)^\s*observe\s+([^#\r\n]*[^#\s])`)

func (r *contender) modelName(place int) string {
	var lines []string
	for _, match := range observeLine.FindAllStringSubmatch(settings.Text(r.Settings["formula"]), -1) {
		lines = append(lines, match[1])
	}
	described := cmp.Or(strings.Join(lines, "; "), settings.Text(r.Settings["simulator"]), r.ID)
	return cmp.Or(settings.Text(r.Settings["name"]), fmt.Sprintf("%d: %s", place+1, described))
}

// sharedSets returns, for each data set that all the models have answered, the answer of each.
func (all contenders) sharedSets() (sets [][]Posterior) {
	byName := map[string][]Posterior{}
	for _, r := range all {
		for _, a := range r.answers {
			byName[a.Dataset] = append(byName[a.Dataset], a)
		}
	}
	for _, a := range all[0].answers {
		isOfOtherData := func(b Posterior) bool {
			return a.Digest != b.Digest && (a.UnorderedDigest == "" || a.UnorderedDigest != b.UnorderedDigest)
		}
		if answers := byName[a.Dataset]; len(answers) == len(all) && !slices.ContainsFunc(answers, isOfOtherData) {
			sets = append(sets, answers)
		}
	}
	return sets
}

func (all contenders) compareModels(c *experiment.Comparison) {
	models := all.models()
	if len(models) < 2 {
		return
	}
	sets := models.sharedSets()
	if len(sets) == 0 {
		c.Notef("Models are compared on the data sets that all of them have answered, with the same names and " +
			"observed values. So far there is none. A model with no index needs pool_rows to take the rows of all " +
			"groups together.")
		return
	}
	if len(models) < len(all) {
		c.Notef("Of jobs with the same model, the first stands for it where models are compared.")
	}
	for i, r := range models {
		if len(r.answers) > len(sets) {
			c.Notef("Only the data sets that every model has answered are compared.")
		}
		if settings.Text(r.Settings["method"]) == "nple" && sets[0][i].Verdict == Amortized {
			c.Notef("The evidence for %s may rest on a learned likelihood, whose own error is not in the table.",
				fault.Quote(r.modelName(i)))
		}
	}
	for _, answers := range sets {
		c.Models = append(c.Models, models.score(answers)...)
	}
	complete := slices.DeleteFunc(slices.Clone(sets), func(answers []Posterior) bool {
		return slices.ContainsFunc(answers, func(a Posterior) bool { return !a.hasEvidence() })
	})
	if len(complete) < len(sets) {
		c.Notef("For %s some model has no evidence, as when it has no likelihood or is unreliable. It then gets no "+
			"probability there, and the sums leave such data sets out.",
			fault.Count(len(sets)-len(complete), "data set"))
	}
	if len(complete) > 0 {
		c.ModelsOverAll = models.score(together(complete))
	}
}

func (a Posterior) hasEvidence() bool {
	return a.Verdict != Unreliable && math.Abs(float64(a.LogEvidence)) < math.Inf(1)
}

// together returns an answer for each model that stands for all of some data sets, which are independent.
func together(sets [][]Posterior) []Posterior {
	sums := make([]Posterior, len(sets[0]))
	for i := range sums {
		sum := &sums[i]
		sum.Grade = GoodFit
		for _, answers := range sets {
			a := answers[i]
			sum.Digest += a.Digest
			sum.LogEvidence += a.LogEvidence
			sum.Error = metric.Value(math.Hypot(float64(sum.Error), float64(a.Error)))
			sum.LeaveOneOut.Score += a.LeaveOneOut.Score
			sum.LeaveOneOut.Doubtful += a.LeaveOneOut.Doubtful
			sum.LeaveOneOut.rows = append(sum.LeaveOneOut.rows, a.LeaveOneOut.rows...)
			if a.Grade != GoodFit && sum.Grade != PoorFit {
				sum.Grade = a.Grade
			}
		}
	}
	return sums
}

// score scores the models, given each one's answer for the same data.
func (all contenders) score(answers []Posterior) []experiment.ModelScore {
	none := metric.Value(math.NaN())
	evidences, loos := make([]float64, len(answers)), make([]float64, len(answers))
	for i, a := range answers {
		evidences[i], loos[i] = math.Inf(-1), math.Inf(-1)
		if a.hasEvidence() {
			evidences[i] = float64(a.LogEvidence)
		}
		if table.Observed(float64(a.LeaveOneOut.Score)) {
			loos[i] = float64(a.LeaveOneOut.Score)
		}
	}
	likeliest, sharpest := floats.MaxIdx(evidences), floats.MaxIdx(loos)
	hasRivals := floats.Count(func(v float64) bool { return v > math.Inf(-1) }, evidences) > 1
	scores := make([]experiment.ModelScore, len(answers))
	for i, a := range answers {
		s := experiment.ModelScore{
			Dataset: a.Dataset, Job: all[i].ID, Model: all[i].modelName(i), Fit: a.Grade,
			LogEvidence: none, EvidenceError: none, LogBayesFactor: none, FactorError: none, Probability: none,
			LOO: a.LeaveOneOut.Score, LOODifference: none, LOOError: none, Doubtful: a.LeaveOneOut.Doubtful,
		}
		if a.hasEvidence() {
			s.LogEvidence, s.EvidenceError = a.LogEvidence, a.Error
		}
		if a.hasEvidence() && hasRivals {
			s.LogBayesFactor, s.FactorError = metric.Value(evidences[i]-evidences[likeliest]), 0
			s.Probability = metric.Value(math.Exp(evidences[i] - floats.LogSumExp(evidences)))
			if i != likeliest {
				s.FactorError = metric.Value(math.Hypot(float64(a.Error), float64(answers[likeliest].Error)))
			}
		}
		if own, best := a.LeaveOneOut.rows, answers[sharpest].LeaveOneOut.rows; loos[i] > math.Inf(-1) &&
			len(own) == len(best) {
			s.LOODifference, s.LOOError = sumWithError(floats.SubTo(make([]float64, len(own)), own, best))
		}
		if a.Digest != answers[sharpest].Digest { // Their rows cannot be paired.
			s.LOOError = none
		}
		scores[i] = s
	}
	return scores
}
