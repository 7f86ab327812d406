package experiment

import (
	"io"
	"path"
	"slices"
	"strings"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/report"
)

// Files lists what Write can write.
func (c Comparison) Files() []string {
	names := []string{"comparison.csv"}
	for _, format := range report.Formats {
		names = append(names, "comparison."+format)
	}
	for _, score := range c.Scores {
		for _, format := range append([]string{"csv"}, report.Formats...) {
			names = append(names, score.Name+"."+format)
		}
	}
	return names
}

// Write writes the table, a score's chart or its data, or three charts side by side.
func (c Comparison) Write(w io.Writer, name string) error {
	if len(c.Rows) == 0 {
		return fault.New(fault.NotFound, "there is no job to compare")
	} else if !slices.Contains(c.Files(), name) {
		return fault.New(fault.NotFound, "there is no file %s; the files are %s", fault.Quote(name), strings.Join(c.Files(), ", "))
	}
	format := path.Ext(name)[1:]
	chart, single := c.Charts[strings.TrimSuffix(name, "."+format)]
	switch {
	case single && format == "csv":
		return chart.WriteCSV(w)
	case single:
		return report.WriteFigure(w, format, chart.YLabel+map[string]string{"holdout": " on the held-out steps", "next": " on the next episode"}[c.Split], chart)
	case format != "csv":
		main := c.Scores[len(c.Scores)-3:]
		return report.WriteFigure(w, format, "", c.Charts[main[0].Name], c.Charts[main[1].Name], c.Charts[main[2].Name])
	}
	header := append(slices.Clone(c.Keys), "method", "split", "seeds", "episodes")
	for i, key := range c.Keys {
		if slices.Contains(header[len(c.Keys):], key) {
			header[i] = key + "_setting"
		}
	}
	for _, score := range c.Scores {
		header = append(header, score.Name, score.Name+"_sd")
	}
	return report.WriteTable(w, header, len(c.Rows), func(i int) (texts []string, numbers []float64) {
		row := c.Rows[i]
		numbers = []float64{float64(len(row.Jobs)), float64(row.Episodes)}
		for _, score := range c.Scores {
			numbers = append(numbers, float64(row.Scores[score.Name].Mean), float64(row.Scores[score.Name].SD))
		}
		return append(slices.Clone(row.Values), row.Method, c.Split), numbers
	})
}
