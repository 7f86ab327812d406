// Package engine is the stepper that both the server's workers and `prequel run` drive.
//
// Nothing under it knows HTTP, SQL, the clock or a global random source: the same settings and
// data give the same bytes at any thread count, and across any number of restarts.
package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"slices"

	"github.com/prequel/prequel/engine/experiment"
	"github.com/prequel/prequel/engine/kind"
	"github.com/prequel/prequel/engine/note"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/engine/table"
)

// Job is some settings applied to one version of a dataset. It holds no progress, and is safe for concurrent use.
type Job struct {
	// Settings have every automatic value filled in.
	Settings Settings

	kind.Work
	requested Settings
	own       ownViews
	inputs    kind.Inputs
}

// NewJob checks settings against the data and prepares a job. That takes next to no memory.
func NewJob(s Settings, in kind.Inputs, pool *parallel.Pool) (*Job, error) {
	in.Table = cmp.Or(in.Table, new(table.Table))
	j := &Job{Settings: s, requested: s, inputs: in}
	request := kind.Request{Values: s.Own, Inputs: in, Seed: random.Key(s.Seed), Pool: pool}
	work, err := entryNamed(s.Kind).open(request, &j.own)
	if err != nil {
		return nil, err
	}
	j.Work = work
	j.Settings.Own = work.Recorded()
	return j, nil
}

// Files are those that can be built from an archive of this job's steps.
func (j *Job) Files(archive report.Archive) report.Catalogue {
	provenance := func() (any, error) { return j.provenanceOf(archive) }
	bundle := func(ctx context.Context, w io.Writer) error { return j.writeBundle(ctx, w, archive) }
	files := j.Work.Files(archive)
	if j.Settings.ReadsData() {
		summary := func() (any, error) { return j.Summary(), nil }
		files = append(files, report.JSONFile("data.json", "How the data was read", summary))
	}
	return files.Completed(archive, j.Settings, provenance, bundle)
}

// FilesAfter are those that there will be after some episodes, for their names alone.
func (j *Job) FilesAfter(episodes int) report.Catalogue { return j.Files(&Memory{episode: episodes}) }

// AllNotes are the Notes, after those on how the data was read that they do not already hold.
func (j *Job) AllNotes() note.Notes {
	notes := j.Notes()
	links := j.Settings.Links()
	withRoles := slices.Concat(links.Known, links.Past, links.Static, []string{links.Censored, links.Holidays})
	isNeedless := func(reading note.Note) bool {
		var setAside []string
		if reading.Code == table.Text+"_set_aside" && json.Unmarshal(reading.Values[0], &setAside) == nil {
			return !slices.ContainsFunc(setAside, func(name string) bool { return !slices.Contains(withRoles, name) })
		}
		return slices.ContainsFunc(notes, func(n note.Note) bool { return n.Text == reading.Text })
	}
	return append(slices.DeleteFunc(slices.Clone(j.inputs.Table.Summary.Notes), isNeedless), notes...)
}

// Summary describes the table that the job reads.
func (j *Job) Summary() table.Summary { return j.inputs.Table.Summary }

// Result is the job in a comparison, after some episodes. It keeps the table in memory, and no more.
func (j *Job) Result(id string, episodes int) *experiment.Result {
	data := j.inputs.Table
	return &experiment.Result{
		ID: id, Settings: j.Settings.Values(), Requested: j.requested.Values(), Episodes: episodes,
		Table: func() (*table.Table, error) { return data, nil },
	}
}

// NewContest starts a comparison of one result or more, of one kind.
func NewContest(kindName string, results []*experiment.Result) (*experiment.Contest, error) {
	k := KindNamed(kindName)
	return experiment.NewContest(results, k.Scores, k.NewJudge)
}
