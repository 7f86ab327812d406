package resultfile

import (
	"context"
	"fmt"
	"io"
	"slices"
	"unicode"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/forecasting/query"
	"github.com/prequel/prequel/engine/internal/csv"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/report"
)

var (
	weightsChart = report.Chart{
		Name: "weights", Data: "weights.csv", Title: "How far each expert is believed",
		Caption: "The posterior's mean weight on each, with its 90% interval. The pretrained network knows series in " +
			"general, and the others learn from this data alone.",
	}
	expertErrorsChart = report.Chart{
		Name: "expert_errors", Data: "expert_errors.csv", Title: "Each expert's own error",
		Caption: "On recent forecasts of all targets, each made before its outcome, as a multiple of the pretrained " +
			"network's. An expert that is worse alone can still improve the pool.",
	}
)

// ExpertCharts are those of a job whose forecaster pools experts.
var ExpertCharts = []report.Chart{weightsChart, expertErrorsChart}

// expertFiles writes how far each expert is believed.
type expertFiles struct{ query.Results }

func (r expertFiles) files() []report.File {
	charts := func() (map[string]report.Lines, error) {
		records, err := assimilate.RecordPart.All(r.Archive)
		return expertLines(r.Job, records), err
	}
	weights := func() ([]report.Lines, error) {
		all, err := charts()
		return []report.Lines{all[weightsChart.Name]}, err
	}
	return slices.Concat(
		[]report.File{file("weights.csv", "Each expert's weight by episode", r.writeWeights, "")},
		report.LinesFiles(weightsChart, weights),
		report.ChartFiles([]report.Chart{expertErrorsChart}, charts),
	)
}

func (r expertFiles) writeWeights(_ context.Context, w io.Writer, _ report.Selection) error {
	header := append([]string{"episode", "target", "horizon", "expert", "mean"}, assimilate.QuantileNames(nil)...)
	out := csv.NewWriter(w, header...)
	err := assimilate.RecordPart.Each(r.Archive, 1, r.Archive.Episode(), func(record assimilate.Record) error {
		for target, name := range r.Job.Targets {
			for i, lead := range r.Job.WeighedLeads() {
				for _, e := range record.Experts {
					m := e.Weights[target][i]
					out.Integers(record.Episode).Text(name).Integers(lead).Text(e.Name)
					out.Numbers(m.Mean).Numbers(m.Quantiles[:]...).EndRow()
				}
			}
		}
		return nil
	})
	return out.CloseAfter(err)
}

// expertLines returns the ExpertCharts by name. The weights are those of the first target.
func expertLines(j *query.Job, records []assimilate.Record) map[string]report.Lines {
	label := fmt.Sprintf("Weight, %s ahead", fault.Count(j.WeighedLeads()[j.ShownLead()], "step"))
	if len(j.Targets) > 1 {
		label += ", for " + j.Targets[0]
	}
	weights, errors := report.NewLines(label, len(records)), report.NewLines("Relative error", len(records))
	for k := 0; len(records) > 0 && k < len(records[len(records)-1].Experts); k++ {
		name := []rune(query.ExpertLabel(records[len(records)-1].Experts[k].Name))
		band := report.Curve{Label: string(unicode.ToUpper(name[0])) + string(name[1:])}
		errors.Add(band, func(i int) []float64 {
			if k >= len(records[i].Experts) { // It is a rival that came later.
				return nil
			}
			return []float64{records[i].Experts[k].Error}
		})
		for _, record := range records {
			var m assimilate.Marginal
			if k < len(record.Experts) {
				m = record.Experts[k].Weights[0][j.ShownLead()]
			}
			band.Low = append(band.Low, metric.Value(m.Quantiles[0]))
			band.Y = append(band.Y, metric.Value(m.Mean))
			band.High = append(band.High, metric.Value(m.Quantiles[len(m.Quantiles)-1]))
		}
		weights.Curves = append(weights.Curves, band)
	}
	return map[string]report.Lines{weightsChart.Name: weights, expertErrorsChart.Name: errors}
}
