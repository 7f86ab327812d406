package experiment

import (
	"io"
	"path"
	"slices"
	"strings"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/report"
)

// Files lists what Write can write of its comparisons.
func (t *Contest) Files() []string { return filesOf(t.scores) }

func filesOf(scores []report.Chart) []string {
	names := []string{"comparison.csv"}
	for _, format := range report.Formats {
		names = append(names, "comparison."+format)
	}
	for _, score := range scores {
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
	}
	if name == ModelsFile && len(c.Models) > 0 {
		return writeModels(w, slices.Concat(c.ModelsOverAll, c.Models))
	}
	if !slices.Contains(filesOf(c.Scores), name) {
		return fault.New(fault.NotFound, "there is no file %s; the files are %s",
			fault.Quote(name), strings.Join(filesOf(c.Scores), ", "))
	}
	format := path.Ext(name)[1:]
	chart, single := c.Charts[strings.TrimSuffix(name, "."+format)]
	switch {
	case single && format == "csv":
		return chart.WriteCSV(w)
	case single:
		return report.WriteFigure(w, format, chart.YLabel+
			map[string]string{"holdout": " on the held-out steps", "next": " on the next episode"}[c.Split], chart)
	case format != "csv":
		main := c.Scores[len(c.Scores)-3:]
		return report.WriteFigure(w, format, "", c.Charts[main[0].Name], c.Charts[main[1].Name], c.Charts[main[2].Name])
	}
	return c.writeTable(w)
}

var rankingColumns = []string{
	"ranking", "from", "to", "steps", "standing", "difference", "difference_low95", "difference_high95",
}

func (c Comparison) writeTable(w io.Writer) error {
	header := append(slices.Clone(c.Keys), "method", "split", "seeds", "episodes")
	for _, score := range c.Scores {
		header = append(header, score.Name, score.Name+"_sd")
	}
	if len(c.Rankings) > 0 {
		header = append(header, rankingColumns...)
	}
	for i, key := range c.Keys {
		if slices.Contains(header[len(c.Keys):], key) {
			header[i] = key + "_setting"
		}
	}
	return report.WriteTable(w, header, len(c.Rows), func(i int) (cells []any) {
		row := c.Rows[i]
		for _, value := range row.Values {
			cells = append(cells, value)
		}
		cells = append(cells, row.Method, c.Split, len(row.Jobs), row.Episodes)
		for _, score := range c.Scores {
			cells = append(cells, row.Scores[score.Name].Mean, row.Scores[score.Name].SD)
		}
		if len(c.Rankings) == 0 {
			return cells
		}
		ranking := c.Rankings[row.Ranking]
		cells = append(cells, row.Ranking+1, ranking.From, ranking.To, ranking.Steps, row.Standing)
		if d := row.Difference; d != nil {
			return append(cells, d.Mean, d.Low, d.High)
		}
		return append(cells, "", "", "")
	})
}
