package engine

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"time"

	"github.com/prequel/prequel/engine/amortize"
	"github.com/prequel/prequel/engine/dataset"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/engine/settings"
)

const bundleReadme = `To run this job again and compare the results, byte for byte:

    prequel rerun bundle.zip --out DIR

data/ holds the files as they were uploaded, and results/ the tables as of the episode in bundle.json.
`

// manifest is bundle.json.
type manifest struct {
	Episode int               `json:"episode"`
	Uploads []dataset.Options `json:"uploads"` // each one's own reading options
	// The same for an amortize job's simulations. An infer job has network.json.
	Simulations []dataset.Options `json:"simulations,omitempty"`
}

// reproducible leaves out figures, and the tables that tell what a server issued along the way.
func (j *Job) reproducible(archive report.Archive) []report.File {
	return slices.DeleteFunc(j.catalogue(archive).Present(), func(f report.File) bool {
		return f.Figure || path.Ext(f.Name) != ".csv" || f.Name == "issued.csv" || f.Name == "skill.csv"
	})
}

// writeBundle writes all that it takes to run the job again, and what that should give.
func (j *Job) writeBundle(ctx context.Context, w io.Writer, results report.Archive) (err error) {
	provenance, err := j.provenanceOf(results)
	archive := zip.NewWriter(w)
	add := func(name string, write func(io.Writer) error) {
		if err == nil {
			var member io.Writer
			if member, err = archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: zipEpoch}); err == nil {
				err = write(member)
			}
		}
	}
	addBytes := func(name string, data []byte) {
		add(name, func(w io.Writer) error { _, err := w.Write(data); return err })
	}
	standalone, m := j.Settings, manifest{Episode: results.Episode()}
	standalone.Dataset, standalone.Follow, standalone.FromJob, standalone.Amortized.SimulationData = "", false, "", ""
	addBytes("README.txt", []byte(bundleReadme))
	for i, upload := range j.inputs.Uploads {
		addBytes(fmt.Sprint("data/", i+1), upload.File)
		m.Uploads = append(m.Uploads, upload.Options)
	}
	for i, upload := range j.inputs.Simulations {
		addBytes(fmt.Sprint("simulations/", i+1), upload.File)
		m.Simulations = append(m.Simulations, upload.Options)
	}
	if j.inputs.Trained != nil {
		add(report.NetworkFile, j.inputs.Trained.Write)
	}
	for i, value := range []any{m, standalone, provenance} {
		add([]string{"bundle.json", "settings.json", "provenance.json"}[i], func(w io.Writer) error { return report.WriteJSON(w, value) })
	}
	for _, file := range j.reproducible(results) {
		add("results/"+file.Name, func(w io.Writer) error { return file.Write(ctx, w, report.Selection{}) })
	}
	if err != nil {
		return err
	}
	return archive.Close()
}

// Bundle is a job as someone has run it.
type Bundle struct {
	Settings   Settings
	Inputs     Inputs
	Provenance Provenance
	Episode    int // that its results are as of

	files fs.FS
}

// OpenBundle reads a bundle.zip.
func OpenBundle(data []byte) (*Bundle, error) {
	files, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	budget := int64(4 * dataset.MaxBytes)
	read := func(name string) (content []byte) {
		var f fs.File
		if err == nil {
			f, err = files.Open(name)
		}
		if err == nil {
			content, err = io.ReadAll(io.LimitReader(f, min(budget, dataset.MaxBytes+1)))
			budget -= int64(len(content))
		}
		return content
	}
	b, m, values := &Bundle{files: files}, manifest{}, settings.Values{}
	for name, into := range map[string]any{"bundle.json": &m, "settings.json": &values, "provenance.json": &b.Provenance} {
		if content := read(name); err == nil {
			err = json.Unmarshal(content, into)
		}
	}
	var uploads []dataset.Upload
	for i, options := range m.Uploads {
		uploads = append(uploads, dataset.Upload{File: read(fmt.Sprint("data/", i+1)), Options: options})
	}
	for i, options := range m.Simulations {
		b.Inputs.Simulations = append(b.Inputs.Simulations, dataset.Upload{File: read(fmt.Sprint("simulations/", i+1)), Options: options})
	}
	if settings.Text(values["kind"]) == Infer {
		if network := read(report.NetworkFile); err == nil {
			b.Inputs.Trained, err = amortize.ReadTrained(network)
		}
	}
	if err != nil || uploads == nil && settings.Text(values["kind"]) != Control {
		return nil, fault.Invalidf("this is not a job's bundle.zip, or it is damaged: %v", err)
	}
	if b.Settings, err = ParseSettings(values); err != nil {
		return nil, err
	}
	if b.Episode = m.Episode; b.Settings.Kind != Control {
		b.Inputs.Table, err = ReadTable(b.Settings, b.Inputs.Attachment, uploads)
	}
	return b, err
}

// Differing lists the tables of a new run that are not the bundle's, byte for byte.
func (b *Bundle) Differing(ctx context.Context, job *Job, results report.Archive) (names []string, err error) {
	files := job.reproducible(results)
	bundled, err := fs.ReadDir(b.files, "results")
	if err != nil {
		return nil, fault.Invalidf("the bundle has no results to compare")
	}
	for _, entry := range bundled {
		if !slices.ContainsFunc(files, func(f report.File) bool { return f.Name == entry.Name() }) {
			names = append(names, entry.Name())
		}
	}
	for _, file := range files {
		var again bytes.Buffer
		if err := file.Write(ctx, &again, report.Selection{}); err != nil {
			return nil, err
		}
		var stored []byte
		if f, err := b.files.Open("results/" + file.Name); err == nil {
			stored, _ = io.ReadAll(io.LimitReader(f, int64(again.Len())+1)) // A damaged member differs.
		}
		if !bytes.Equal(stored, again.Bytes()) {
			names = append(names, file.Name)
		}
	}
	return names, nil
}

// zipEpoch dates a bundle's members, whose bytes must not depend on the clock.
var zipEpoch = time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC)
