package catalog

import (
	"context"
	"time"

	"github.com/prequel/prequel/engine"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/forecasting"
	"github.com/prequel/prequel/engine/forecasting/query"
	"github.com/prequel/prequel/engine/note"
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
	return c.store.ReadArchive(ctx, id, func(archive store.Archive) error {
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

// Forecast answers a request once the job has caught up, or at once if the request says so.
func (c *Catalog) Forecast(
	ctx context.Context, id string, request ForecastRequest, patience time.Duration,
) (f Forecast, err error) {
	if !request.Partial {
		if err := c.Await(ctx, id, patience); err != nil {
			return f, err
		}
	}
	var issue []byte
	err = c.ReadNewest(ctx, id, func(work *forecasting.Work, archive store.Archive) error {
		supposed, err := work.WithFuture(request.Series, request.Future)
		if err != nil {
			return err
		}
		job, results := archive.Job, query.Results{Job: supposed, Archive: archive}
		if request.Keep && !results.Job.Settings.Follow {
			return fault.Invalidf("keep is for a job that follows its dataset; start one with follow set")
		}
		f.DatasetVersion = job.NewestVersion
		f.UpToDate = job.State == store.Succeeded && job.DatasetVersion == job.NewestVersion
		notes := results.Job.Notes()
		if !f.UpToDate {
			notes = append(notes, staleNote(job))
		}
		f.Published = notes.Publish()
		f.Forecasts, err = results.Answer(ctx, request.Question)
		if err == nil && request.Keep {
			issue, err = results.Issue(f.Forecasts)
		}
		return err
	})
	if err != nil || !request.Keep {
		return f, err
	}
	return f, c.store.AddIssue(ctx, id, f.DatasetVersion, issue)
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
func (c *Catalog) ChartedForecast(ctx context.Context, id, series, target string) (Forecast, error) {
	request := ForecastRequest{Partial: true}
	request.Chart = true
	err := c.ReadNewest(ctx, id, func(work *forecasting.Work, _ store.Archive) error {
		selection, err := work.Select(series, target)
		request.Series = work.Series[selection.Series].Name
		request.Target = work.Targets[selection.Target]
		return err
	})
	if err != nil {
		return Forecast{}, err
	}
	return c.Forecast(ctx, id, request, 0)
}
