package report

import (
	"context"
	"io"

	"github.com/prequel/prequel/engine/internal/figure"
)

// Formats are the file formats of figures.
var Formats = []string{"svg", "png", "pdf"}

// Chart describes one of a job's charts, live on its page and as a figure to download.
type Chart struct {
	Name  string
	Data  string // the file that has its numbers
	Title string
	// Caption says in a line how to read it.
	Caption string
}

// InEachFormat offers a figure in all the Formats.
func InEachFormat(
	chart Chart, write func(ctx context.Context, w io.Writer, format string, s Selection) error,
) (files []File) {
	for _, format := range Formats {
		files = append(files, File{
			Name: chart.Name + "." + format, Description: chart.Title, Figure: true,
			Write: func(ctx context.Context, w io.Writer, s Selection) error { return write(ctx, w, format, s) },
		})
	}
	return files
}

// Drawing fills a figure of one panel.
type Drawing func(context.Context, Selection, *figure.Figure) error

// FigureFiles offers a drawing in each format.
func FigureFiles(chart Chart, draw Drawing) []File {
	return InEachFormat(chart, func(ctx context.Context, w io.Writer, format string, s Selection) error {
		f := figure.New(chart.Title)
		if err := draw(ctx, s, f); err != nil {
			return err
		}
		return figure.WritePanels(w, format, f)
	})
}

// LinesFiles offers some Lines, side by side, in each format.
func LinesFiles(chart Chart, build func() ([]Lines, error)) []File {
	return InEachFormat(chart, func(_ context.Context, w io.Writer, format string, _ Selection) error {
		panels, err := build()
		if err != nil {
			return err
		}
		return WriteFigure(w, format, chart.Title, panels...)
	})
}

// ChartFiles offers some of the Lines that build gives by name, each in every format and as a table.
func ChartFiles(charts []Chart, build func() (map[string]Lines, error)) (files []File) {
	for _, chart := range charts {
		files = append(files, LinesFiles(chart, func() ([]Lines, error) {
			all, err := build()
			return []Lines{all[chart.Name]}, err
		})...)
		writeTable := func(_ context.Context, w io.Writer, _ Selection) error {
			all, err := build()
			if err != nil {
				return err
			}
			return all[chart.Name].WriteCSV(w)
		}
		files = append(files, File{Name: chart.Data, Description: chart.Title, Figure: true, Write: writeTable})
	}
	return files
}
