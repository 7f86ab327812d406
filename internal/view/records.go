// Package view turns stored records and opened jobs into the plain structs that pages show.
package view

import (
	"fmt"
	"time"

	"github.com/prequel/prequel/engine"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/engine/table"
	"github.com/prequel/prequel/store"
)

// Job is a job as a list or a title shows it.
type Job struct {
	ID, Name, State   string
	Episode, Episodes int
	CreatedAt         time.Time
	// JSON is the job as the API gives it, for the page's script.
	JSON any
}

func jobOf(job store.Job) Job {
	progress := job.Progress
	return Job{
		ID: job.ID, Name: job.Name, State: string(job.State), Episode: progress.Episode, Episodes: progress.Episodes,
		CreatedAt: job.CreatedAt, JSON: job,
	}
}

// Jobs returns the view of each job.
func Jobs(jobs []store.Job) []Job { return each(jobs, jobOf) }

// Dataset is a dataset as a list or a title shows it.
type Dataset struct {
	ID, Name string
	Version  int
	table.Summary
	// Question is what must be answered before it can be read, if anything.
	Question  string
	CreatedAt time.Time
	// JSON is the dataset as the API gives it, for the page's script.
	JSON any
}

func datasetOf(d store.Dataset) Dataset {
	shown := Dataset{ID: d.ID, Name: d.Name, Version: d.Version, Summary: d.Summary, CreatedAt: d.CreatedAt, JSON: d}
	if d.Question != nil {
		shown.Question = d.Question.Text
	}
	return shown
}

// Datasets returns the view of each dataset.
func Datasets(datasets []store.Dataset) []Dataset { return each(datasets, datasetOf) }

// Version is a row of a dataset's history.
type Version struct {
	Number, Parent int
	// HasFile is false for an undo, and FileName may be unknown.
	HasFile  bool
	FileName string
	IsPruned bool
	// MadeBy is in words, and may be unknown.
	MadeBy string
	// Change says what it did, in words.
	Change    string
	InForce   bool
	CreatedAt time.Time
}

func versionOf(v store.Version) Version {
	return Version{
		Number: v.Version, Parent: v.Parent, HasFile: v.Bytes > 0, FileName: v.Name, Change: changeOf(v),
		InForce: v.InForce, CreatedAt: v.CreatedAt, IsPruned: v.Pruned, MadeBy: makerOf(v),
	}
}

func makerOf(v store.Version) string {
	switch v.MadeBy {
	case store.OwnerCaller:
		return "The server's token"
	case store.TokenCaller:
		return "The token “" + v.TokenName + "”"
	case store.SourceCaller:
		return "Its source"
	}
	return ""
}

func changeOf(v store.Version) (words string) {
	switch {
	case v.Parent == 0:
		return "The first upload."
	case v.Bytes == 0:
		return fmt.Sprintf("Went back to version %d.", v.Parent)
	case v.Change == nil:
		words = "Rows were added."
	default:
		words = v.Change.InWords()
	}
	if !v.InForce {
		words += " Undone."
	}
	return words
}

// Experiment is an experiment or, with no id, some jobs that were picked to be compared.
type Experiment struct {
	ID, Name string
	Jobs     []Job
	// Tally counts the jobs that have ended, as in "2 of 6, 4 cancelled".
	Tally string
	// Scores are what the jobs are compared by.
	Scores    []report.Chart
	CreatedAt time.Time
}

// ExperimentOf returns the view of an experiment.
func ExperimentOf(e store.Experiment) Experiment {
	shown := Experiment{ID: e.ID, Name: e.Name, Jobs: Jobs(e.Jobs), Tally: tally(e.Jobs), CreatedAt: e.CreatedAt}
	if len(e.Jobs) > 0 {
		shown.Scores = engine.KindNamed(e.Jobs[0].Kind).Scores
	}
	return shown
}

// Experiments returns the view of each experiment.
func Experiments(experiments []store.Experiment) []Experiment { return each(experiments, ExperimentOf) }

func tally(jobs []store.Job) string {
	counts := map[store.State]int{}
	for _, job := range jobs {
		counts[job.State]++
	}
	text := fmt.Sprintf("%d of %d", counts[store.Succeeded], len(jobs))
	for _, state := range []store.State{store.Cancelled, store.Failed} {
		if counts[state] > 0 {
			text += fmt.Sprintf(", %d %s", counts[state], state)
		}
	}
	return text
}

func each[Record, View any](records []Record, viewOf func(Record) View) (views []View) {
	for _, record := range records {
		views = append(views, viewOf(record))
	}
	return views
}
