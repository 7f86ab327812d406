package engine

import (
	"archive/zip"
	"compress/flate"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io"
	"path"
	"slices"
	"time"

	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/kind"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/engine/table"
)

const bundleReadme = `To run this job again and compare the results, byte for byte:

    prequel rerun bundle.zip --out DIR

data.csv holds the values that the job read, and no other part of the files that they came from.
bundle.json describes it, and lists the texts that a column of categories numbers from 0.
It also has any forecasts of covariates as they were issued.
results/ holds the tables as of the episode in bundle.json.
`

const bundleFormat = 3

// The members that hold a bundle's tables.
const (
	dataMember        = "data.csv"
	simulationsMember = "simulations.csv"
)

// rivalsMember holds any rivals' forecasts.
const rivalsMember = "rivals.json"

// manifest is bundle.json.
type manifest struct {
	Format  int `json:"format"` // absent in format 1
	Episode int `json:"episode"`
	// Tables describe the data and any simulations, by their members' names. An infer job has network.json too.
	Tables map[string]bundledTable `json:"tables"`

	// Format 1 has whole uploads in place of tables. These are each one's own reading options.
	Uploads     []ingest.Options `json:"uploads,omitempty"`
	Simulations []ingest.Options `json:"simulations,omitempty"`
}

type bundledTable struct {
	SHA256 string `json:"sha256"` // of its member
	table.Layout
}

// reproducible leaves out figures, and the tables that tell what a server issued along the way.
func (j *Job) reproducible(archive report.Archive) []report.File {
	return slices.DeleteFunc(j.Work.Files(archive).Present(), func(f report.File) bool {
		return f.Figure || f.Served || path.Ext(f.Name) != ".csv"
	})
}

// writeBundle writes all that it takes to run the job again, and what that should give.
func (j *Job) writeBundle(ctx context.Context, w io.Writer, results report.Archive) (err error) {
	provenance, err := j.provenanceOf(results)
	archive := zip.NewWriter(w)
	// Tables of numbers shrink hardly more at the usual level, which takes three times as long.
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) {
		return flate.NewWriter(w, flate.BestSpeed)
	})
	add := func(name string, write func(io.Writer) error) {
		var member io.Writer
		if err == nil {
			member, err = archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: zipEpoch})
		}
		if err == nil {
			err = write(member)
		}
	}
	addJSON := func(name string, value any) {
		add(name, func(w io.Writer) error { return report.WriteJSON(w, value) })
	}

	addBytes := func(name string, content []byte) {
		add(name, func(w io.Writer) error {
			_, err := w.Write(content)
			return err
		})
	}

	addBytes("README.txt", []byte(bundleReadme))
	m := manifest{Format: bundleFormat, Episode: results.Episode(), Tables: map[string]bundledTable{}}
	for i, e := range j.Excerpts() {
		member := []string{dataMember, simulationsMember}[i]
		layout, hash := e.Table.Layout(e.Columns), sha256.New()
		add(member, func(w io.Writer) error { return writeValues(io.MultiWriter(w, hash), e.Table, layout.Names()) })
		m.Tables[member] = bundledTable{hex.EncodeToString(hash.Sum(nil)), layout}
	}
	if j.inputs.Network != nil {
		addBytes(kind.NetworkFile, j.inputs.Network)
	}
	if j.inputs.Rivals != nil {
		add(rivalsMember, func(w io.Writer) error { return json.NewEncoder(w).Encode(j.inputs.Rivals) })
	}
	addJSON("bundle.json", m)
	addJSON("settings.json", j.Settings.Standalone())
	addJSON("provenance.json", provenance)
	for _, file := range j.reproducible(results) {
		add("results/"+file.Name, func(w io.Writer) error { return file.Write(ctx, w, report.Selection{}) })
	}
	if err != nil {
		return err
	}
	return archive.Close()
}

// zipEpoch dates a bundle's members, whose bytes must not depend on the clock.
var zipEpoch = time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC)
