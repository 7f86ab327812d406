package amortize

import (
	"slices"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/engine/skill"
)

// These are the parts of a step's results, which are stored apart because the draws are bulky.
var (
	recordPart    = report.Part[Record]{Name: report.RecordPart, Decode: decodeRecord}
	drawsPart     = report.Part[[]Draws]{Name: "draws", Decode: decodeDraws}
	rowScoresPart = report.Part[[][]float64]{Name: "row_scores", Decode: rowScoresFormat.Decode}
)

// Results are the results of a job as of its newest checkpoint.
type Results struct {
	Job     *Job
	Archive report.Archive
}

// InferenceView is all that is known of a job but its draws.
type InferenceView struct {
	Activity    string                  `json:"activity"`
	Findings    []skill.Finding         `json:"findings"`
	Parameters  []string                `json:"parameters" doc:"With the reports."`
	Shared      []int                   `json:"shared" doc:"The places of those that have no index."`
	Answers     []Posterior             `json:"answers" doc:"For the data sets so far, in the file's order."`
	Diagnostics *Diagnostics            `json:"diagnostics,omitempty"`
	Losses      map[string]report.Lines `json:"losses"`

	epochs []Epoch
	// isFresh says that each epoch had simulations of its own.
	isFresh bool
}

// unindexed returns the places of the parameters and reports that have no index.
func (j *Job) unindexed() []int {
	places := []int{}
	for _, v := range j.Model.Variables {
		if v.Columns == nil {
			places = append(places, v.First)
		}
	}
	return places
}

func (j *Job) hasLoss(chart report.Chart) bool {
	switch chart {
	case likelihoodLossChart:
		return j.Trains() && j.Settings.Method == "nple"
	case consistencyLossChart:
		return j.Trains() && j.Settings.SelfConsistency > 0
	}
	return j.Trains()
}

// LossCharts returns the charts of the terms in the job's loss.
func (j *Job) LossCharts() []report.Chart {
	return slices.DeleteFunc(slices.Clone(lossCharts), func(c report.Chart) bool { return !j.hasLoss(c) })
}

// View reads every step's record.
func (r Results) View() (InferenceView, error) {
	v := InferenceView{
		Activity: r.Job.Activity(r.Archive.Episode()), Parameters: r.Job.Model.Quantities, Shared: r.Job.unindexed(),
		Answers:     []Posterior{},
		Diagnostics: r.Job.GivenDiagnostics(), Losses: map[string]report.Lines{}, isFresh: *r.Job.Settings.Fresh,
	}
	err := recordPart.Each(r.Archive, 1, r.Archive.Episode(), func(record Record) error {
		v.epochs = append(v.epochs, record.Epochs...)
		v.Answers = append(v.Answers, record.Answers...)
		if record.Diagnostics != nil {
			v.Diagnostics = record.Diagnostics
		}
		return nil
	})
	for i, chart := range lossCharts {
		if l := report.NewLines("Loss", len(v.epochs)); r.Job.hasLoss(chart) {
			l.XLabel = "Epoch"
			l.Add(report.Curve{Label: "Training"}, func(e int) []float64 { return terms(v.epochs[e].Training)[i:][:1] })
			l.Add(report.Curve{Label: "Held out"}, func(e int) []float64 { return terms(v.epochs[e].HeldOut)[i:][:1] })
			v.Losses[chart.Name] = l
		}
	}
	v.Findings = findingsOf(v)
	return v, err
}

func terms(l Losses) []float64 { return []float64{l.Posterior, l.Likelihood, l.Consistency} }

// diagnosticsOf returns the diagnostics in an archive, or nil until the job has any.
func diagnosticsOf(archive report.Archive) (d *Diagnostics, err error) {
	err = recordPart.Each(archive, 1, archive.Episode(), func(record Record) error {
		if record.Diagnostics != nil {
			d = record.Diagnostics
		}
		return nil
	})
	return d, err
}

// Trained is what the job has trained, or was given.
func (r Results) Trained() (*Trained, error) {
	if r.Archive.Episode() < r.Job.TrainingSteps() {
		return nil, fault.New(fault.Conflict, "its training has not finished")
	}
	if !r.Job.Trains() {
		return r.Job.Trained(&State{}, nil), nil
	}
	state, err := report.State(r.Archive, 0, decodeState)
	if err != nil {
		return nil, err
	}
	diagnostics, err := diagnosticsOf(r.Archive)
	return r.Job.Trained(&state, diagnostics), err
}

// Network returns what Trained does, as a file.
func (r Results) Network() ([]byte, error) {
	trained, err := r.Trained()
	if err != nil {
		return nil, err
	}
	return trained.Encode()
}

// drawsOf returns the draws of one data set.
func (r Results) drawsOf(set int) (draws Draws, err error) {
	step := r.Job.TrainingSteps() + 1 + set/r.Job.SetsInAStep()
	if set >= len(r.Job.Sets) || step > r.Archive.Episode() {
		return nil, fault.New(fault.NotFound, "data set %d has not been answered; the job has %d",
			set+1, len(r.Job.Sets))
	}
	err = drawsPart.Each(r.Archive, step, step, func(all []Draws) error {
		draws = all[set%r.Job.SetsInAStep()]
		return nil
	})
	return draws, err
}
