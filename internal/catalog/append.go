package catalog

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/table"
	"github.com/prequel/prequel/store"
)

// Consent is what the sender of some rows has agreed to.
type Consent struct {
	// These are as in ingest.Terms.
	Revise, Confirm bool
	ReviseWithin    time.Duration
	Now             time.Time
	// DryRun stores nothing.
	DryRun bool
}

// Append adds rows to a dataset, and sets its following jobs going. Rows that change nothing make no new version.
func (c *Catalog) Append(
	ctx context.Context, id string, upload ingest.Upload, consent Consent,
) (store.Dataset, ingest.Growth, error) {
	release, err := c.reserveToRead(ctx, upload)
	if err != nil {
		return store.Dataset{}, ingest.Growth{}, err
	}
	defer release()
	for {
		d, growth, err := c.tryAppend(ctx, id, upload, consent)
		if !errors.Is(err, store.ErrOvertaken) {
			return d, growth, err
		}
	}
}

func (c *Catalog) tryAppend(
	ctx context.Context, id string, upload ingest.Upload, consent Consent,
) (d store.Dataset, growth ingest.Growth, err error) {
	d, err = c.store.Dataset(ctx, id)
	if err != nil {
		return d, growth, err
	}
	old, err := c.readSettled(ctx, d)
	if err != nil {
		return d, growth, err
	}
	terms, err := c.termsOf(ctx, id, old.Table)
	if err != nil {
		return d, growth, err
	}
	terms.Revise = consent.Revise
	terms.Confirm = consent.Confirm
	terms.ReviseWithin = consent.ReviseWithin
	terms.Now = consent.Now
	grown, err := old.Append(upload, terms)
	if fault.CodeOf(err) == "revises_past" && !terms.FixedStart && len(terms.Known) == 0 {
		if first, hasKnown := c.withFirstRoles(ctx, d, terms); hasKnown {
			grown, err = old.Append(upload, first)
		}
	}
	if err == nil {
		err = c.checkFollowers(ctx, id, old.Table, grown.Table)
	}
	if err != nil || consent.DryRun || grown.Growth == (ingest.Growth{}) {
		return d, grown.Growth, err
	}
	d, err = c.addVersion(ctx, d, grown)
	return d, grown.Growth, err
}

// checkFollowers refuses rows whose description of a series would stop a following job.
func (c *Catalog) checkFollowers(ctx context.Context, id string, old, grown *table.Table) error {
	jobs, err := c.store.Jobs(ctx, id, store.Page{Limit: mostJobs})
	if err != nil {
		return err
	}
	for _, job := range slices.DeleteFunc(jobs, func(job store.Job) bool { return !job.Follow }) {
		s, err := ForecastSettings(job)
		if err != nil {
			return err
		}
		// A job that reads the dataset in its own way may not fit the old table either.
		if obstacle := s.CheckDescriptions(grown); obstacle != nil && s.CheckDescriptions(old) == nil {
			advice := ". To describe a series in another way, send all of its rows again with the new value"
			if grown.Grid != nil {
				advice = ""
			}
			return fault.Invalidf("the job %s could not go on with these rows (%v)%s", fault.Quote(job.Name), obstacle,
				advice)
		}
	}
	return nil
}

func (c *Catalog) addVersion(ctx context.Context, d store.Dataset, grown ingest.Appended) (store.Dataset, error) {
	next := ownReading(d)
	next.version++
	part, err := next.newestPart(grown.Dataset)
	if err != nil {
		return d, err
	}
	d, err = c.store.AddVersion(ctx, d.ID, store.NewVersion{
		Number: next.version, Parent: d.Version, Upload: grown.Upload, Change: &grown.Growth, Summary: grown.Summary,
		Parts: []store.Part{part},
	})
	if err == nil {
		c.cache.put(next.cacheKey(), next.version, grown.Dataset)
	}
	return d, err
}

// withFirstRoles is for a dataset with no job. A covariate that ran ahead in the first upload stays one, though the
// targets have since gained on it.
func (c *Catalog) withFirstRoles(ctx context.Context, d store.Dataset, terms ingest.Terms) (ingest.Terms, bool) {
	first := ownReading(d)
	first.version = 1
	read, err := c.read(ctx, first)
	if err != nil {
		return terms, false // The refusal stands.
	}
	terms.Targets, terms.Known = assimilate.DefaultRoles(read.Table, nil, 0)
	return terms, len(terms.Known) > 0
}

// mostJobs bounds the jobs of one dataset that are asked about a change to it.
const mostJobs = 1000

// termsOf gives the columns the roles that they have in a dataset's jobs or, with none, their default ones.
func (c *Catalog) termsOf(ctx context.Context, id string, data *table.Table) (terms ingest.Terms, err error) {
	jobs, err := c.store.Jobs(ctx, id, store.Page{Limit: mostJobs})
	if err != nil {
		return terms, err
	}
	for _, job := range jobs {
		s, err := Settings(job)
		if err != nil {
			return terms, err
		}
		terms.Targets = append(terms.Targets, s.Links().Targets...)
		terms.Known = append(terms.Known, s.Links().Known...)
	}
	terms.FixedStart = terms.Targets != nil
	if terms.Targets == nil {
		terms.Targets, terms.Known = assimilate.DefaultRoles(data, nil, 0)
	}
	return terms, nil
}
