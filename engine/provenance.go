package engine

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/prequel/prequel/engine/kind"
	"github.com/prequel/prequel/engine/report"
)

// Provenance is what, besides the settings, decides a job's bytes.
type Provenance struct {
	DataSHA256 string `json:"data_sha256,omitempty"`
	Version    string `json:"version"`
	CodePath   string `json:"code_path"`
}

// Provenance describes the data, and the program that is running.
func (j *Job) Provenance() Provenance {
	return Provenance{j.inputs.Table.SHA256, Version(), CodePath()}
}

// programPart is the part of an episode's results that says which program took it.
const programPart = "program"

// Step takes the episode that follows a checkpoint; nil comes before the first. It calls emit for one event at a time.
func (j *Job) Step(ctx context.Context, checkpoint []byte, emit func(kind.Event)) (step kind.Step, err error) {
	step, err = j.Work.Step(ctx, checkpoint, emit)
	if err == nil {
		step.Results[programPart], err = json.Marshal(Provenance{Version: Version(), CodePath: CodePath()})
	}
	return step, err
}

// provenanceOf names every program that took a step, and the one that builds the files.
func (j *Job) provenanceOf(archive report.Archive) (Provenance, error) {
	var versions, paths []string
	err := archive.Results(programPart, 1, archive.Episode(), func(data []byte) error {
		var p Provenance
		err := json.Unmarshal(data, &p)
		versions = append(versions, p.Version)
		paths = append(paths, p.CodePath)
		return err
	})
	distinct := func(names []string) string {
		return strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), " and ")
	}
	return Provenance{
		j.inputs.Table.SHA256, distinct(append(versions, Version())), distinct(append(paths, CodePath())),
	}, err
}
