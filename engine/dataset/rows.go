package dataset

import "github.com/prequel/prequel/engine/fault"

// rows is a file's table as times and numbers, in the file's order.
type rows struct {
	lines       []int
	timeColumns []string
	stamps      stamps
	columns     []numbers // the numeric ones
	summaries   []ColumnSummary
	notes       notes
}

type numbers struct {
	name   string
	values []float64
}

func typeRows(g *grid, options Options) (*rows, error) {
	r := &rows{lines: g.lines}
	timeColumn, stamps, err := readTime(g, options)
	if err != nil {
		return nil, err
	}
	r.stamps = stamps
	for i, name := range g.names {
		if i == timeColumn {
			r.timeColumns = []string{name}
			continue
		}
		values, err := readNumbers(g, i, options)
		if err != nil {
			return nil, err
		}
		summary := ColumnSummary{Name: name, Type: "text"}
		if values != nil {
			summary = summarise(name, values)
		}
		if r.summaries = append(r.summaries, summary); summary.Type == "number" {
			r.columns = append(r.columns, numbers{name, values})
		} else {
			g.notes.add("Set aside %s, which holds no numbers.", fault.Quote(name))
		}
	}
	if r.columns == nil {
		return nil, fault.Invalidf("no column holds numbers to forecast; the columns are %s. If they are split wrongly, set delimiter", fault.List(g.names))
	}
	r.notes = g.notes
	return r, nil
}
