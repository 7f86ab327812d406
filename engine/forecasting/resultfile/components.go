package resultfile

import (
	"context"
	"io"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/forecasting/query"
	"github.com/prequel/prequel/engine/internal/csv"
	"github.com/prequel/prequel/engine/report"
)

var componentsChart = report.Chart{
	Name: "components", Data: "components.csv", Title: "What each part adds",
	Caption: "The cycles, covariates and holidays, as they add to the level.",
}

// componentFiles writes the parts that the newest forecast's mean is the sum of.
type componentFiles struct{ query.Results }

func (r componentFiles) files() []report.File {
	table := file("components.csv", "The forecast as a level, cycles, covariates and holidays", r.writeTable, "")
	return append([]report.File{table}, report.InEachFormat(componentsChart, r.writeChart)...)
}

func (r componentFiles) writeTable(ctx context.Context, w io.Writer, _ report.Selection) error {
	out := csv.NewWriter(w, "series", "time", "target", "part", "value")
	return out.CloseAfter(r.EachExplained(ctx, func(reasons query.Reasons) {
		parts := reasons.Components()
		for i, time := range reasons.Times {
			for _, part := range parts {
				out.Text(reasons.Series).Plain(time).Text(reasons.Target, part.Name).Numbers(part.Adds[i]).EndRow()
			}
		}
	}))
}

func (r componentFiles) writeChart(ctx context.Context, w io.Writer, format string, s report.Selection) error {
	reasons, err := r.Why(ctx, s)
	if fault.KindOf(err) == fault.Invalid { // Other series can be forecast, but not this one.
		return report.WriteFigure(w, format, componentsChart.Title, report.Lines{})
	}
	if err != nil {
		return err
	}
	return report.WriteFigure(w, format, componentsChart.Title, reasons.Charts...)
}
