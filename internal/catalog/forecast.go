package catalog

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"time"

	"github.com/prequel/prequel/engine"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/forecasting"
	"github.com/prequel/prequel/engine/forecasting/query"
	"github.com/prequel/prequel/engine/note"
	"github.com/prequel/prequel/internal/admission"
	"github.com/prequel/prequel/store"
)

// ForecastRequest asks a job for a forecast from its dataset's newest version.
type ForecastRequest struct {
	query.Question
	Future  map[string][]any `json:"future,omitempty" doc:"For some known covariates, a number or a text for each time step ahead. They stand in for the dataset's, for this answer only."`
	Keep    bool             `json:"keep,omitempty" doc:"Record the answer as an issued forecast, to be scored when the truth arrives. For a following job."`
	Partial bool             `json:"partial,omitempty" doc:"Do not wait: use the posterior as far as the job has got."`
}

// Forecast is the answer to a ForecastRequest.
type Forecast struct {
	DatasetVersion int  `json:"dataset_version" doc:"The version whose newest observation the forecast starts from: always the newest."`
	UpToDate       bool `json:"up_to_date" doc:"Whether the posterior has taken in all of that version."`
	note.Published
	Forecasts []query.Answer `json:"forecasts" doc:"One for each series and target."`
}

// Await waits until a job has ended and has no appended rows left to take in.
func (c *Catalog) Await(ctx context.Context, id string, patience time.Duration) error {
	for deadline := time.Now().Add(patience); ; {
		job, err := c.store.Job(ctx, id)
		switch {
		case err != nil || job.State == store.Succeeded || !engine.KindNamed(job.Kind).Forecasts:
			return err
		case job.State == store.Failed:
			return fault.New(fault.Conflict, "the job has not taken in all the data, since it failed (%s); "+
				"resume it", job.Error)
		case !job.State.Active():
			return fault.New(fault.Conflict, "the job has not taken in all the data, and its state is "+
				"%s; resume it", job.State)
		case time.Now().After(deadline):
			return fault.New(fault.Conflict, "the job is still taking in the data (episode %d of %d); "+
				"ask again, or with a longer wait",
				job.Progress.Episode, job.Progress.Episodes)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(50 * time.Millisecond):
		}
	}
}

// ReadNewest calls use with a job on its dataset's newest version, and with what it has stored.
func (c *Catalog) ReadNewest(ctx context.Context, id string, use func(*forecasting.Work, store.Archive) error) error {
	return c.readArchive(ctx, id, func(archive store.Archive) error {
		job, err := c.Open(ctx, archive.Job, archive.Job.NewestVersion)
		if err != nil {
			return err
		}
		work, err := job.Forecasts()
		if err != nil {
			return err
		}
		return use(work, archive)
	})
}

// WriteForecast answers a request from the posterior as far as the job has got. It writes a Forecast as JSON, one
// series at a time.
func (c *Catalog) WriteForecast(ctx context.Context, id string, request ForecastRequest, out *admission.Draft) error {
	var version int
	var issue []byte
	err := c.ReadNewest(ctx, id, func(work *forecasting.Work, archive store.Archive) error {
		supposed, err := work.WithFuture(request.Series, request.Future)
		if err != nil {
			return err
		}
		if request.Keep && !supposed.Settings.Follow {
			return fault.Invalidf("keep is for a job that follows its dataset; start one with follow set")
		}
		list, err := beginAnswers(out, forecastOf(archive.Job, supposed))
		if err != nil {
			return err
		}
		var kept []forecast.Summary
		err = supposed.Results(archive).EachAnswer(ctx, request.Question, func(a query.Answer) error {
			if request.Keep {
				kept = append(kept, a.Issued()...)
			}
			return list.add(a)
		})
		if err == nil && request.Keep {
			version = archive.Job.NewestVersion
			issue, err = supposed.EncodeIssue(kept)
		}
		return cmp.Or(err, list.end())
	})
	if err != nil || !request.Keep {
		return err
	}
	return c.store.AddIssue(ctx, id, version, issue)
}

// forecastOf has no answers yet.
func forecastOf(stored store.Job, job *query.Job) Forecast {
	f := Forecast{DatasetVersion: stored.NewestVersion, Forecasts: []query.Answer{}}
	f.UpToDate = stored.State == store.Succeeded && stored.DatasetVersion == stored.NewestVersion
	notes := job.Notes()
	if !f.UpToDate {
		notes = append(notes, staleNote(stored))
	}
	f.Published = notes.Publish()
	return f
}

// answerList writes the list that ends a Forecast's JSON.
type answerList struct {
	out       *admission.Draft
	separator string
}

const endOfAnswers = "]}"

func beginAnswers(out *admission.Draft, f Forecast) (*answerList, error) {
	start, err := json.Marshal(f)
	if err != nil {
		return nil, err
	}
	out.Restart()
	out.ContentType = "application/json"
	_, err = out.Write(bytes.TrimSuffix(start, []byte(endOfAnswers)))
	return &answerList{out: out}, err
}

func (l *answerList) add(a query.Answer) error {
	_, err := io.WriteString(l.out, l.separator)
	l.separator = ","
	return cmp.Or(err, json.NewEncoder(l.out).Encode(a))
}

func (l *answerList) end() error {
	_, err := io.WriteString(l.out, endOfAnswers+"\n")
	return err
}

func staleNote(job store.Job) note.Note {
	if job.State == store.Succeeded {
		return note.New("not_following", "The forecast starts from the newest row, but the model has learned only "+
			"from version %d of the dataset, because the job does not follow it.", job.DatasetVersion)
	}
	return note.New("catching_up", "The forecast starts from the newest row, but the model has taken in only %d "+
		"episodes so far.", job.Progress.Episode)
}

// ChartedForecast is the forecast of one series and target, with its chart, as far as the job has got.
func (c *Catalog) ChartedForecast(ctx context.Context, id, series, target string) (f Forecast, err error) {
	err = c.ReadNewest(ctx, id, func(work *forecasting.Work, archive store.Archive) error {
		selection, err := work.Select(series, target)
		if err != nil {
			return err
		}
		f = forecastOf(archive.Job, work.Job)
		f.Forecasts, err = work.Results(archive).Answer(ctx, query.Question{
			Series: work.Series[selection.Series].Name, Target: work.Targets[selection.Target], Chart: true,
		})
		return err
	})
	return f, err
}
