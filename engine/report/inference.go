package report

import (
	"context"
	"io"
	"math"
	"slices"

	"github.com/prequel/prequel/engine/amortize"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/internal/blob"
	"github.com/prequel/prequel/engine/skill"
)

// DrawsPart is the bulky part of a step of amortized inference, a []amortize.Draws. Its RecordPart is an amortize.Record.
const DrawsPart = "draws"

// Inference is an amortized job's results as of its newest checkpoint.
type Inference struct {
	Job     *amortize.Job
	Archive Archive
}

// Catalogue lists the files of this kind of job.
func (r Inference) Catalogue() Catalogue {
	var untrained, noNetwork, noAnswers, noPredictions string
	if r.Archive.Episode() <= r.Job.TrainingSteps() {
		noAnswers = "no data set has been answered yet"
	}
	if r.Archive.Episode() < r.Job.TrainingSteps() {
		noNetwork = "training has not finished yet"
	}
	noDiagnostics := noNetwork
	if !r.Job.Trains() {
		untrained, noDiagnostics = "this job trains nothing", "this job trains nothing"
	}
	if noPredictions = noAnswers; !r.Job.CanPredict() {
		noPredictions = "predictions need a simulator, or the learned likelihood of method nple"
	}
	files := Catalogue{
		{Name: "posterior.csv", Description: "Posterior draws for every data set", write: r.writePosterior, absent: noAnswers},
		{Name: "summary.csv", Description: "Each parameter's mean, sd and quantiles", write: r.writeSummary, absent: noAnswers},
		{Name: "evidence.csv", Description: "Each data set's verdict and log evidence", write: r.writeEvidence, absent: noAnswers},
		{Name: "diagnostics.json", Description: "How the network does on held-out simulations", write: r.writeDiagnostics, absent: noDiagnostics},
		{Name: "recovery.csv", Description: "Ranks and estimates of those simulations", write: r.writeRecovery, absent: noDiagnostics},
		{Name: "losses.csv", Description: "The training's losses by epoch", write: r.writeLosses, absent: untrained},
		{Name: NetworkFile, Description: "The trained model, to answer further data sets", write: r.writeNetwork, absent: noNetwork},
		{Name: "predictive.csv", Description: "Posterior predictive check", Figure: true, write: r.writePredictive, absent: noPredictions},
	}
	absences := map[string]string{"pairs": noAnswers, "predictive": noPredictions, "calibration": noDiagnostics, "recovery": noDiagnostics}
	figures := map[string]func(context.Context, io.Writer, string, Selection) error{
		"pairs": r.drawPairs, "predictive": r.drawPredictive, "calibration": r.drawCalibration, "recovery": r.drawRecovery,
	}
	for _, chart := range InferenceCharts {
		if draw := figures[chart.Name]; draw != nil {
			for _, format := range Formats {
				files = append(files, File{Name: chart.Name + "." + format, Description: chart.Title, Figure: true, absent: absences[chart.Name],
					write: func(ctx context.Context, w io.Writer, s Selection) error { return draw(ctx, w, format, s) }})
			}
			continue
		}
		for _, file := range linesFiles(chart.Name, chart.Title, func() ([]Lines, error) {
			view, err := r.View()
			return []Lines{view.Losses[chart.Name]}, err
		}) {
			if file.absent = untrained; !r.hasLoss(chart.Name) {
				file.absent = "this job has no such term in its loss"
			}
			files = append(files, file)
		}
	}
	return files
}

// NetworkFile is the name of an amortize.Trained as JSON.
const NetworkFile = "network.json"

// InferenceCharts are the figures of amortized inference.
var InferenceCharts = []Chart{
	{Name: "posterior_loss", Title: "Loss of the posterior", Data: "losses.csv", Caption: "0 is no better than the prior, and lower is better. A held-out curve that turns upwards means that the simulations are too few."},
	{Name: "likelihood_loss", Title: "Loss of the likelihood", Data: "losses.csv", Caption: "Minus the learned log likelihood of a simulation."},
	{Name: "consistency_loss", Title: "Self-consistency", Data: "losses.csv", Caption: "The variance of the log evidence over parameter values, once the term has started. It is 0 for an exact posterior."},
	{Name: "pairs", Title: "Posterior", Data: "posterior.csv", Caption: "Each parameter alone, and each pair. Of more than eight parameters, the first eight are drawn."},
	{Name: "predictive", Title: "Posterior predictive check", Data: "predictive.csv", Caption: "The data (dots) against 50% and 90% of data sets simulated from the posterior. Many dots outside the bands mean that the model does not suit the data."},
	{Name: "calibration", Title: "Simulation-based calibration", Data: "recovery.csv", Caption: "Where the truth ranks among the network's draws, on held-out simulations. A calibrated network stays within the band. The last panel also fails a network that ignores its data."},
	{Name: "recovery", Title: "Recovery and contraction", Data: "recovery.csv", Caption: "Above, estimates against the truth. Below, how far the posterior has narrowed from the prior, against its error in sds. A posterior with several modes can be right and still recover badly."},
}

// InferenceView is all that is known of a job but its draws.
type InferenceView struct {
	Activity    string                `json:"activity"`
	Findings    []skill.Finding       `json:"findings"`
	Parameters  []string              `json:"parameters"`
	Answers     []amortize.Posterior  `json:"answers" doc:"For the data sets so far, in the file's order."`
	Diagnostics *amortize.Diagnostics `json:"diagnostics,omitempty"`
	Losses      map[string]Lines      `json:"losses"`

	epochs []amortize.Epoch
}

func (r Inference) hasLoss(chart string) bool {
	s := r.Job.Settings
	return r.Job.Trains() && (chart != "likelihood_loss" || s.Method == "nple") && (chart != "consistency_loss" || s.SelfConsistency > 0)
}

// LossCharts are those of the terms in the job's loss.
func (r Inference) LossCharts() []Chart {
	return slices.DeleteFunc(slices.Clone(InferenceCharts[:3]), func(c Chart) bool { return !r.hasLoss(c.Name) })
}

// View reads every step's record.
func (r Inference) View() (InferenceView, error) {
	v := InferenceView{
		Activity: r.Job.Activity(r.Archive.Episode()), Parameters: r.Job.Model.Parameters, Answers: []amortize.Posterior{},
		Diagnostics: r.Job.GivenDiagnostics(), Losses: map[string]Lines{},
	}
	err := each(r.Archive, RecordPart, 1, r.Archive.Episode(), func(record amortize.Record) error {
		if v.epochs, v.Answers = append(v.epochs, record.Epochs...), append(v.Answers, record.Answers...); record.Diagnostics != nil {
			v.Diagnostics = record.Diagnostics
		}
		return nil
	})
	for i, answer := range v.Answers { // A stored list that was empty comes back as nil.
		v.Answers[i].Parameters = append([]amortize.Marginal{}, answer.Parameters...)
	}
	for i, chart := range InferenceCharts[:3] {
		if l := NewLines("Loss", len(v.epochs)); r.hasLoss(chart.Name) {
			l.XLabel = "Epoch"
			l.Add(Curve{Label: "Training"}, func(e int) []float64 { return terms(v.epochs[e].Training)[i:][:1] })
			l.Add(Curve{Label: "Held out"}, func(e int) []float64 { return terms(v.epochs[e].HeldOut)[i:][:1] })
			v.Losses[chart.Name] = l
		}
	}
	v.Findings = findingsOf(v)
	return v, err
}

func terms(l amortize.Losses) []float64 { return []float64{l.Posterior, l.Likelihood, l.Consistency} }

// DiagnosticsOf returns nil until an amortized job has any.
func DiagnosticsOf(archive Archive) (d *amortize.Diagnostics, err error) {
	err = each(archive, RecordPart, 1, archive.Episode(), func(record amortize.Record) error {
		if record.Diagnostics != nil {
			d = record.Diagnostics
		}
		return nil
	})
	return d, err
}

// Trained is what the job has trained, or was given.
func (r Inference) Trained() (*amortize.Trained, error) {
	if r.Archive.Episode() < r.Job.TrainingSteps() {
		return nil, fault.New(fault.Conflict, "its training has not finished")
	} else if !r.Job.Trains() {
		return r.Job.Trained(&amortize.State{}, nil), nil
	}
	data, err := r.Archive.Checkpoint(r.Archive.Episode())
	if err != nil {
		return nil, err
	}
	state, err := blob.Decode[amortize.State](data)
	if err != nil {
		return nil, err
	}
	diagnostics, err := DiagnosticsOf(r.Archive)
	return r.Job.Trained(&state, diagnostics), err
}

// drawsOf returns those of one data set.
func (r Inference) drawsOf(set int) (draws amortize.Draws, err error) {
	step := r.Job.TrainingSteps() + 1 + set/r.Job.SetsInAStep()
	if set >= len(r.Job.Sets) || step > r.Archive.Episode() {
		return nil, fault.New(fault.NotFound, "data set %d has not been answered; the job has %d", set+1, len(r.Job.Sets))
	}
	err = each(r.Archive, DrawsPart, step, step, func(all []amortize.Draws) error {
		draws = all[set%r.Job.SetsInAStep()]
		return nil
	})
	return draws, err
}

func (r Inference) writePosterior(_ context.Context, w io.Writer, _ Selection) error {
	view, err := r.View()
	if err != nil {
		return err
	}
	s, answers := newSheet(w, slices.Concat([]string{".dataset", ".draw"}, r.Job.Model.Parameters)...), view.Answers
	return s.closeAfter(each(r.Archive, DrawsPart, 1, r.Archive.Episode(), func(all []amortize.Draws) error {
		for set, draws := range all {
			for i, theta := range draws {
				s.text(answers[set].Dataset).integers(i + 1).numbers(theta...).endRow()
			}
		}
		answers = answers[len(all):]
		return nil
	}))
}

func (r Inference) writeSummary(_ context.Context, w io.Writer, _ Selection) error {
	view, err := r.View()
	s := newSheet(w, ".dataset", "parameter", "mean", "sd", "q0.025", "q0.05", "q0.25", "q0.5", "q0.75", "q0.95", "q0.975", "verdict")
	for _, a := range view.Answers {
		for k, m := range a.Parameters {
			s.text(a.Dataset, view.Parameters[k]).values(m.Mean, m.SD).values(m.Quantiles[:]...).text(a.Verdict).endRow()
		}
	}
	return s.closeAfter(err)
}

func (r Inference) writeEvidence(_ context.Context, w io.Writer, _ Selection) error {
	view, err := r.View()
	s := newSheet(w, ".dataset", "log_evidence", "width95", "pareto_k", "verdict", "low95", "high95", "standard_error", "ess", "typicality", "reason")
	for _, a := range view.Answers {
		s.text(a.Dataset).values(a.LogEvidence, a.High-a.Low, a.ParetoK).text(a.Verdict).values(a.Low, a.High, a.Error, a.ESS, a.Typicality).text(a.Reason).endRow()
	}
	return s.closeAfter(err)
}

func (r Inference) writeDiagnostics(_ context.Context, w io.Writer, _ Selection) error {
	d, err := DiagnosticsOf(r.Archive)
	if err != nil {
		return err
	}
	return WriteJSON(w, d)
}

func (r Inference) writeRecovery(_ context.Context, w io.Writer, _ Selection) error {
	d, err := DiagnosticsOf(r.Archive)
	if err != nil {
		return err
	}
	s := newSheet(w, "quantity", "simulation", "rank", "truth", "mean", "sd")
	for _, q := range d.Calibration {
		for i, rank := range q.Ranks {
			estimate := slices.Repeat([]float64{math.NaN()}, 3)
			if q.Truths != nil {
				estimate = []float64{q.Truths[i], q.Means[i], q.SDs[i]}
			}
			s.text(q.Name).integers(i + 1).numbers(rank).numbers(estimate...).endRow()
		}
	}
	return s.close()
}

func (r Inference) writeLosses(_ context.Context, w io.Writer, _ Selection) error {
	view, err := r.View()
	s := newSheet(w, "epoch", "split", "posterior", "likelihood", "consistency")
	for i, e := range view.epochs {
		s.integers(i + 1).text("training").numbers(terms(e.Training)...).endRow()
		s.integers(i + 1).text("heldout").numbers(terms(e.HeldOut)...).endRow()
	}
	return s.closeAfter(err)
}

func (r Inference) writeNetwork(_ context.Context, w io.Writer, _ Selection) error {
	trained, err := r.Trained()
	if err != nil {
		return err
	}
	return trained.Write(w)
}
