package report

import (
	"context"
	"encoding/json"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/prequel/prequel/engine/fault"
)

// File describes a result file.
type File struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	ContentType string `json:"content_type"`
	Figure      bool   `json:"figure" doc:"Whether it is a figure, or the data of one alone."`

	absent string // why this job lacks it
	write  writer
}

type writer = func(ctx context.Context, w io.Writer, s Selection) error

var contentTypes = map[string]string{
	".csv": "text/csv; charset=utf-8", ".json": "application/json", ".zip": "application/zip", ".npz": "application/zip", ".nc": "application/x-netcdf",
	".svg": "image/svg+xml", ".png": "image/png", ".pdf": "application/pdf",
}

// ContentType is that of a result file.
func ContentType(name string) string { return contentTypes[path.Ext(name)] }

// IsForecast is true of the files that hold the forecast from the newest observation.
func IsForecast(name string) bool {
	return slices.Contains([]string{"forecast", "paths", "maps"}, strings.TrimSuffix(name, path.Ext(name)))
}

// Catalogue lists every file that a job can have, and why it lacks some.
type Catalogue []File

// Completed adds the files that every kind of job has. Before the first step it has only two of them.
func (c Catalogue) Completed(archive Archive, settings any, provenance func() (any, error), bundle func(context.Context, io.Writer) error) Catalogue {
	c = append(c, File{Name: "bundle.zip", Description: "Data, settings and results, to rerun it exactly", write: func(ctx context.Context, w io.Writer, _ Selection) error { return bundle(ctx, w) }})
	for i := 0; i < len(c) && archive.Episode() == 0; i++ {
		c[i].absent = errNothingYet.Error()
	}
	c = append(c,
		File{Name: "settings.json", Description: "Every setting, to run the job again", write: jsonWriter(settings)},
		File{Name: "provenance.json", Description: "The data's hash, the version and the code path", write: func(_ context.Context, w io.Writer, _ Selection) error {
			value, err := provenance()
			if err != nil {
				return err
			}
			return WriteJSON(w, value)
		}},
	)
	for i := range c {
		c[i].ContentType = ContentType(c[i].Name)
	}
	return c
}

// lacking marks some files as absent, unless there is no reason.
func lacking(reason string, files []File) []File {
	for i := range files {
		files[i].absent = reason
	}
	return files
}

// Present lists the files that the job has.
func (c Catalogue) Present() []File {
	return slices.DeleteFunc(slices.Clone(c), func(f File) bool { return f.absent != "" })
}

// Names lists them all.
func (c Catalogue) Names() (names []string) {
	for _, f := range c {
		names = append(names, f.Name)
	}
	return names
}

// Find finds a file, or says why the job lacks it.
func (c Catalogue) Find(name string) (File, error) {
	i := slices.Index(c.Names(), name)
	if i < 0 {
		return File{}, fault.New(fault.NotFound, "there is no file %s%s", fault.Quote(name), fault.Suggest(name, c.Names()))
	} else if c[i].absent != "" {
		return c[i], fault.New(fault.NotFound, "%s", c[i].absent)
	}
	return c[i], nil
}

// Write builds the file.
func (f File) Write(ctx context.Context, w io.Writer, s Selection) error { return f.write(ctx, w, s) }

func jsonWriter(value any) writer {
	return func(_ context.Context, w io.Writer, _ Selection) error { return WriteJSON(w, value) }
}

// WriteJSON writes a value for people to read too.
func WriteJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
