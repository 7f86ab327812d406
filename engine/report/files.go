package report

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"path"
	"slices"

	"github.com/prequel/prequel/engine/fault"
)

// File describes a result file.
type File struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	ContentType string `json:"content_type"`
	Figure      bool   `json:"figure" doc:"Whether it is a figure, or the data of one alone."`

	// Absent says why this job lacks it.
	Absent string `json:"-"`
	// Served says that it tells what a server did along the way, so that a rerun cannot give it again.
	Served bool `json:"-"`
	// Write builds it.
	Write func(ctx context.Context, w io.Writer, s Selection) error `json:"-"`
}

var contentTypes = map[string]string{
	".csv": "text/csv; charset=utf-8", ".json": "application/json", ".zip": "application/zip",
	".npz": "application/zip", ".nc": "application/x-netcdf",
	".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
	".svg":  "image/svg+xml", ".png": "image/png", ".pdf": "application/pdf",
}

// ContentType returns the media type of a result file.
func ContentType(name string) string { return contentTypes[path.Ext(name)] }

// Catalogue lists every file that a job can have, and why it lacks some.
type Catalogue []File

// Completed adds the files that every kind of job has. Before the first step it has only two of them.
func (c Catalogue) Completed(
	archive Archive, settings any, provenance func() (any, error), bundle func(context.Context, io.Writer) error,
) Catalogue {
	c = append(c, File{
		Name: "bundle.zip", Description: "Data, settings and results, to rerun it exactly",
		Write: func(ctx context.Context, w io.Writer, _ Selection) error { return bundle(ctx, w) },
	})
	if archive.Episode() == 0 {
		MarkAbsent(errNothingYet.Error(), c)
	}
	c = append(c,
		JSONFile("settings.json", "Every setting, to run the job again", func() (any, error) { return settings, nil }),
		JSONFile("provenance.json", "The data's hash, the version and the code path", provenance),
	)
	for i := range c {
		c[i].ContentType = ContentType(c[i].Name)
	}
	return c
}

// MarkAbsent marks some files as absent, unless there is no reason.
func MarkAbsent(reason string, files []File) []File {
	for i := range files {
		files[i].Absent = cmp.Or(reason, files[i].Absent)
	}
	return files
}

// Present lists the files that the job has.
func (c Catalogue) Present() Catalogue {
	return slices.DeleteFunc(slices.Clone(c), func(f File) bool { return f.Absent != "" })
}

// Names lists the names of all the files.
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
		return File{}, fault.New(fault.NotFound, "there is no file %s%s",
			fault.Quote(name), fault.Suggest(name, c.Names()))
	}
	if c[i].Absent != "" {
		return c[i], fault.New(fault.NotFound, "%s", c[i].Absent)
	}
	return c[i], nil
}

// JSONFile offers the value that build gives.
func JSONFile(name, description string, build func() (any, error)) File {
	return File{Name: name, Description: description, Write: func(_ context.Context, w io.Writer, _ Selection) error {
		value, err := build()
		if err != nil {
			return err
		}
		return WriteJSON(w, value)
	}}
}

// WriteJSON writes a value for people to read too.
func WriteJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
