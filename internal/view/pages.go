package view

import (
	"context"

	"github.com/prequel/prequel/engine/amortize"
	"github.com/prequel/prequel/engine/control"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/forecasting"
	"github.com/prequel/prequel/internal/alert"
	"github.com/prequel/prequel/internal/catalog"
	"github.com/prequel/prequel/internal/source"
	"github.com/prequel/prequel/store"
)

// PageLength is how many records a page lists.
const PageLength = 50

// Pages gathers what the pages show that draw on several services.
type Pages struct {
	Catalog *catalog.Catalog
	Sources source.Sources
	Alerts  alert.Alerts
}

// DatasetPage is what the page of a dataset shows. A draft's has only the dataset.
type DatasetPage struct {
	Dataset Dataset
	// Variables are the columns that can be plotted.
	Variables []string
	Form      StartForm
	Jobs      []Job
	Versions  []Version
	// Older is the version before which there are more, or 0.
	Older int
	// SourcePrefixes are those that the server may fetch from.
	SourcePrefixes []string
	HasSource      bool
}

// Dataset lists the versions before one, or from the newest if that is 0.
func (p Pages) Dataset(ctx context.Context, id string, before int) (page DatasetPage, err error) {
	const versionsShown = 10
	d, err := p.Catalog.Dataset(ctx, id)
	page.Dataset = datasetOf(d)
	if err != nil || d.Question != nil {
		return page, err
	}
	data, err := p.Catalog.Table(ctx, d)
	if err != nil {
		return page, err
	}
	page.Variables = data.Variables()
	page.Form = startFormOf(d.Summary, data)
	jobs, err := p.Catalog.Jobs(ctx, id, store.Page{Limit: PageLength})
	if err != nil {
		return page, err
	}
	page.Jobs = Jobs(jobs)
	src, err := p.Sources.Get(ctx, id)
	if err != nil && fault.KindOf(err) != fault.NotFound {
		return page, err
	}
	page.HasSource = src.Location != ""
	page.SourcePrefixes = p.Sources.Allowed.Prefixes()
	versions, older, err := p.Catalog.Versions(ctx, id, before, versionsShown)
	page.Versions = each(versions, versionOf)
	page.Older = older
	return page, err
}

// Job opens a job of any kind on the data that its results are of.
func (p Pages) Job(ctx context.Context, id string) (page JobPage, err error) {
	job, err := p.Catalog.Job(ctx, id)
	if err != nil {
		return page, err
	}
	opened, err := p.Catalog.Open(ctx, job, job.DatasetVersion)
	if err != nil {
		return page, err
	}
	page = JobPage{
		Job: jobOf(job), Preset: opened.Settings.Preset, Settings: recorded(opened.Settings),
		Channels: Channels{WebhookPrefixes: p.Alerts.Allowed.Prefixes(), HasMail: p.Alerts.Mailer != nil},
	}
	switch work := opened.Work.(type) {
	case *forecasting.Work:
		page.Forecast = forecastOf(work)
	case *amortize.Work:
		page.Inference = inferenceOf(work)
	case *control.Work:
		page.Control = controlOf(work)
	}
	if job.Dataset != "" {
		d, err := p.Catalog.Dataset(ctx, job.Dataset)
		if err != nil {
			return page, err
		}
		page.Dataset = datasetOf(d)
		page.Dataset.Summary = opened.Summary() // The dataset may be read in another way by now.
	}
	trainer, err := p.Catalog.Job(ctx, opened.Settings.Links().FromJob)
	if err != nil && fault.KindOf(err) != fault.NotFound {
		return page, err
	}
	page.Trainer = trainer.ID
	return page, nil
}

// Series is for the list of a job's series. It does not open the job, which takes long for many series.
func (p Pages) Series(ctx context.Context, id string) (page JobPage, err error) {
	job, err := p.Catalog.Job(ctx, id)
	if err != nil {
		return page, err
	}
	s, err := catalog.ForecastSettings(job)
	if err != nil {
		return page, err
	}
	d, err := p.Catalog.Dataset(ctx, job.Dataset)
	return JobPage{Job: jobOf(job), Dataset: datasetOf(d), Forecast: forecastOfSettings(s)}, err
}

// Shared is for the page of a shared link, which shows the forecast from the newest data.
func (p Pages) Shared(ctx context.Context, id string) (page JobPage, err error) {
	job, err := p.Catalog.Job(ctx, id)
	if err != nil {
		return page, err
	}
	opened, err := p.Catalog.Open(ctx, job, job.NewestVersion)
	if err != nil {
		return page, err
	}
	work, err := opened.Forecasts()
	if err != nil {
		return page, err
	}
	return JobPage{Job: Job{ID: job.ID, Name: job.Name}, Forecast: forecastOf(work)}, nil
}
