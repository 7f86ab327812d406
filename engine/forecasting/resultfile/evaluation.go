package resultfile

import (
	"context"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/forecasting/query"
	"github.com/prequel/prequel/engine/internal/csv"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/engine/rival"
	"github.com/prequel/prequel/engine/skill"
)

var rivalsChart = report.Chart{
	Name: "rivals", Data: "rivals.csv", Title: "Against the rivals",
	Caption: "The model's error as a multiple of each rival's, on the same cases, with its 95% interval. Below the " +
		"dashed line, the model is better.",
}

// evaluationFiles writes the forecasts from cutoffs, and how they fare against rivals.
type evaluationFiles struct{ query.Results }

func (r evaluationFiles) files(no lacks) []report.File {
	ofRivals := append([]report.File{
		file("rivals.csv", "Scores against each rival, by lead", r.writeByLead, ""),
		file("rivals_by_series.csv", "The same by series", r.writeBySeries, ""),
		file("rival_forecasts.csv", "The rivals' own forecasts of those cases", r.writeTheirs, ""),
	}, report.InEachFormat(rivalsChart, r.writeChart)...)
	cutoffs := file("cross_validation.csv", "Forecasts from the cutoffs, with outcomes", r.writeCutoffs, no.cutoffs)
	return append([]report.File{cutoffs}, report.MarkAbsent(no.rivals, ofRivals)...)
}

// writeCutoffs has the job's own cutoffs or, if it has none, those of its rivals.
func (r evaluationFiles) writeCutoffs(ctx context.Context, w io.Writer, _ report.Selection) error {
	j := r.Job
	header := []string{"series", "cutoff", "time", "target", "observed", "mean"}
	out := csv.NewWriter(w, append(header, assimilate.QuantileNames(j.Settings.Quantiles)...)...)
	add := func(forecasts []forecast.Summary) error {
		for _, f := range forecasts {
			isChosen := j.Cutoffs == nil || slices.Contains(j.Cutoffs, f.Origin)
			if f.Lead == forecast.Total || !isChosen || f.Origin > j.Series[f.Series].End {
				continue
			}
			r.startRow(out, f).Numbers(j.Outcome(f), f.Mean).Numbers(assimilate.QuantilesOf(f)...).EndRow()
		}
		return out.Err()
	}
	err := r.EachCutoff(add)
	if err != nil || !slices.Contains(j.Cutoffs, j.Length) { // No episode has a cutoff at the newest row.
		return out.CloseAfter(err)
	}
	newest, err := r.NewestForecasts(ctx, 0)
	for i := 0; i < len(newest) && err == nil; i++ {
		err = add(slices.DeleteFunc(slices.Clone(newest[i].Forecasts), func(f forecast.Summary) bool {
			return f.Origin < j.Length
		}))
	}
	return out.CloseAfter(err)
}

// writeTheirs has a row for each point forecast, with no level, and one for each quantile.
func (r evaluationFiles) writeTheirs(_ context.Context, w io.Writer, _ report.Selection) error {
	out := csv.NewWriter(w, "series", "cutoff", "time", "target", "rival", "level", "value")
	return out.CloseAfter(r.EachCutoff(func(forecasts []forecast.Summary) error {
		for _, own := range forecasts {
			for _, theirs := range r.Job.Rivals().At(rival.CellOf(own)) {
				r.startRow(out, own).Text(theirs.Rival).Numbers(math.NaN(), theirs.Point).EndRow()
				for i, level := range theirs.Levels {
					r.startRow(out, own).Text(theirs.Rival).Numbers(level, theirs.Values[i]).EndRow()
				}
			}
		}
		return out.Err()
	}))
}

func (r evaluationFiles) startRow(out *csv.Writer, f forecast.Summary) *csv.Writer {
	j := r.Job
	out.Text(j.Series[f.Series].Name).Plain(j.Timeline.Label(f.Origin - 1)).Plain(j.Timeline.Label(f.Step()))
	return out.Text(j.Targets[f.Target])
}

func (r evaluationFiles) writeByLead(_ context.Context, w io.Writer, _ report.Selection) error {
	return r.writeDuels(w, "horizon", func(rivalry skill.Rivalry, add func(string, skill.Duel)) {
		for lead, duel := range rivalry.Leads {
			add(strconv.Itoa(lead+1), duel)
		}
		add("all", rivalry.All)
	})
}

func (r evaluationFiles) writeBySeries(_ context.Context, w io.Writer, _ report.Selection) error {
	return r.writeDuels(w, "series", func(rivalry skill.Rivalry, add func(string, skill.Duel)) {
		for _, series := range slices.Sorted(maps.Keys(rivalry.Series)) {
			add(r.Job.Series[series].Name, rivalry.Series[series])
		}
	})
}

// writeDuels writes those that each adds, under a label in a column of some name.
func (r evaluationFiles) writeDuels(
	w io.Writer, column string, each func(rivalry skill.Rivalry, add func(label string, d skill.Duel)),
) error {
	out := csv.NewWriter(w, "rival", "target", column, "cases", "mae", "rival_mae", "crps", "rival_crps", "measure",
		"difference", "difference_low", "difference_high")
	for target, name := range r.Job.Targets {
		rivalries, err := r.Rivalries(report.Selection{Target: target})
		if err != nil {
			return err
		}
		for _, rivalry := range rivalries {
			each(rivalry, func(label string, d skill.Duel) {
				if d.Cases > 0 {
					out.Text(rivalry.Rival, name, label).Integers(d.Cases)
					out.Values(d.MAE, d.RivalMAE, d.CRPS, d.RivalCRPS)
					out.Plain(rivalry.Measure).Values(d.Difference, d.Low, d.High).EndRow()
				}
			})
		}
	}
	return out.Close()
}

func (r evaluationFiles) writeChart(_ context.Context, w io.Writer, format string, s report.Selection) error {
	rivalries, err := r.Rivalries(s)
	if err != nil {
		return err
	}
	return report.WriteFigure(w, format, rivalsChart.Title, query.RivalLines(rivalries, r.Job.Horizon))
}
