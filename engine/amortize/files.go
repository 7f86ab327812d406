package amortize

import (
	"context"
	"io"
	"math"
	"slices"

	"github.com/prequel/prequel/engine/internal/csv"
	"github.com/prequel/prequel/engine/kind"
	"github.com/prequel/prequel/engine/report"
)

// lacks has, for each thing that some files need, why a job lacks it, or else nothing.
type lacks struct{ training, network, diagnostics, answers, predictions, arviz, groups string }

func (r Results) lacks() (no lacks) {
	if r.Archive.Episode() <= r.Job.TrainingSteps() {
		no.answers = "no data set has been answered yet"
	}
	if r.Archive.Episode() < r.Job.TrainingSteps() {
		no.network = "training has not finished yet"
	}
	no.diagnostics = no.network
	if !r.Job.Trains() {
		no.training = "this job trains nothing"
		no.diagnostics = no.training
	}
	no.arviz = no.answers
	if !r.Job.fitsArviz() {
		no.arviz = "it would be too large; use posterior.csv, or lower samples"
	}
	no.groups = no.answers
	if !r.Job.Model.IsIndexed() {
		no.groups = "the model has no indexed parameter"
	}
	no.predictions = no.answers
	if !r.Job.CanPredict() {
		no.predictions = "predictions need a simulator, or the learned likelihood of method nple"
	}
	return no
}

func (r Results) files() report.Catalogue {
	no := r.lacks()
	table := func(
		name, description string, write func(context.Context, io.Writer, report.Selection) error, absent string,
	) report.File {
		return report.File{Name: name, Description: description, Write: write, Absent: absent}
	}
	files := report.Catalogue{
		table("posterior.csv", "Posterior draws for every data set", r.writePosterior, no.answers),
		table("posterior.nc", "The same for ArviZ, with the data", r.writeArviz, no.arviz),
		table("summary.csv", "Each parameter's mean, sd and quantiles", r.writeSummary, no.answers),
		table("evidence.csv", "Each data set's verdict, fit and log evidence", r.writeEvidence, no.answers),
		table("diagnostics.json", "How the network does on held-out simulations", r.writeDiagnostics, no.diagnostics),
		table("recovery.csv", "Ranks and estimates of those simulations", r.writeRecovery, no.diagnostics),
		table("losses.csv", "The training's losses by epoch", r.writeLosses, no.training),
		table(kind.NetworkFile, "The trained model, to answer further data sets", r.writeNetwork, no.network),
		{
			Name: "predictive.csv", Description: "Posterior predictive check", Figure: true,
			Write: r.writePredictive, Absent: no.predictions,
		},
	}
	for _, chart := range lossCharts {
		figures := report.LinesFiles(chart, func() ([]report.Lines, error) {
			view, err := r.View()
			return []report.Lines{view.Losses[chart.Name]}, err
		})
		if !r.Job.hasLoss(chart) {
			figures = report.MarkAbsent("this job has no such term in its loss", figures)
		}
		files = append(files, figures...)
	}
	return slices.Concat(files,
		report.MarkAbsent(no.answers, report.InEachFormat(pairsChart, r.drawPairs)),
		report.MarkAbsent(no.groups, report.InEachFormat(groupsChart, r.drawGroups)),
		report.MarkAbsent(no.predictions, report.InEachFormat(predictiveChart, r.drawPredictive)),
		report.MarkAbsent(no.diagnostics, report.InEachFormat(calibrationChart, r.drawCalibration)),
		report.MarkAbsent(no.diagnostics, report.InEachFormat(recoveryChart, r.drawRecovery)),
	)
}

func (r Results) writeDiagnostics(_ context.Context, w io.Writer, _ report.Selection) error {
	d, err := diagnosticsOf(r.Archive)
	if err != nil {
		return err
	}
	return report.WriteJSON(w, d)
}

func (r Results) writePosterior(_ context.Context, w io.Writer, _ report.Selection) error {
	view, err := r.View()
	if err != nil {
		return err
	}
	out := csv.NewWriter(w, slices.Concat([]string{".dataset", ".draw"}, r.Job.Model.Quantities)...)
	answers := view.Answers
	return out.CloseAfter(drawsPart.Each(r.Archive, 1, r.Archive.Episode(), func(all []Draws) error {
		for set, draws := range all {
			for i, theta := range draws {
				out.Text(answers[set].Dataset).Integers(i + 1).Numbers(theta...).EndRow()
			}
		}
		answers = answers[len(all):]
		return nil
	}))
}

func (r Results) writeSummary(_ context.Context, w io.Writer, _ report.Selection) error {
	view, err := r.View()
	out := csv.NewWriter(w, ".dataset", "parameter", "mean", "sd", "q0.025", "q0.05", "q0.25", "q0.5", "q0.75",
		"q0.95", "q0.975", "verdict")
	for _, a := range view.Answers {
		for k, m := range a.Parameters {
			out.Text(a.Dataset, view.Parameters[k]).Values(m.Mean, m.SD).Values(m.Quantiles[:]...).
				Text(a.Verdict).EndRow()
		}
	}
	return out.CloseAfter(err)
}

func (r Results) writeEvidence(_ context.Context, w io.Writer, _ report.Selection) error {
	view, err := r.View()
	out := csv.NewWriter(w, ".dataset", "log_evidence", "width95", "pareto_k", "verdict", "low95", "high95",
		"standard_error", "ess", "typicality", "reason", "fit", "fit_statistic", "fit_reason", "conflict",
		"loo", "loo_standard_error", "loo_doubtful_rows")
	for _, a := range view.Answers {
		out.Text(a.Dataset).Values(a.LogEvidence, a.High-a.Low, a.ParetoK).Text(a.Verdict).
			Values(a.Low, a.High, a.Error, a.ESS, a.Typicality).Text(a.Reason, a.Grade, a.Statistic, a.Failure,
			a.Conflict).
			Values(a.LeaveOneOut.Score, a.LeaveOneOut.Error).Integers(a.LeaveOneOut.Doubtful).EndRow()
	}
	return out.CloseAfter(err)
}

func (r Results) writeRecovery(_ context.Context, w io.Writer, _ report.Selection) error {
	d, err := diagnosticsOf(r.Archive)
	if err != nil {
		return err
	}
	out := csv.NewWriter(w, "quantity", "simulation", "rank", "truth", "mean", "sd")
	for _, q := range d.Calibration {
		for i, rank := range q.Ranks {
			estimate := slices.Repeat([]float64{math.NaN()}, 3)
			if q.Truths != nil {
				estimate = []float64{q.Truths[i], q.Means[i], q.SDs[i]}
			}
			out.Text(q.Name).Integers(i + 1).Numbers(rank).Numbers(estimate...).EndRow()
		}
	}
	return out.Close()
}

func (r Results) writeLosses(_ context.Context, w io.Writer, _ report.Selection) error {
	view, err := r.View()
	out := csv.NewWriter(w, "epoch", "split", "posterior", "likelihood", "consistency")
	for i, e := range view.epochs {
		out.Integers(i + 1).Text("training").Numbers(terms(e.Training)...).EndRow()
		out.Integers(i + 1).Text("heldout").Numbers(terms(e.HeldOut)...).EndRow()
	}
	return out.CloseAfter(err)
}

func (r Results) writeNetwork(_ context.Context, w io.Writer, _ report.Selection) error {
	network, err := r.Network()
	if err == nil {
		_, err = w.Write(network)
	}
	return err
}
