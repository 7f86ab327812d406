package catalog

import (
	"context"
	"fmt"
	"slices"

	"github.com/prequel/prequel/engine"
	"github.com/prequel/prequel/engine/experiment"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/settings"
	"github.com/prequel/prequel/engine/table"
	"github.com/prequel/prequel/store"
)

// Compare sets jobs side by side on a split, as far as each has got.
func (c *Catalog) Compare(ctx context.Context, jobs []store.Job, split string) (experiment.Comparison, error) {
	if len(jobs) == 0 { // All of an experiment's jobs may have been deleted.
		return experiment.NoComparison(), nil
	}
	results, err := c.resultsOf(ctx, jobs)
	if err != nil {
		return experiment.Comparison{}, err
	}
	contest, err := engine.NewContest(jobs[0].Kind, results)
	if err != nil {
		return experiment.Comparison{}, err
	}
	for i, result := range contest.Results {
		err := c.readArchive(ctx, result.ID,
			func(archive store.Archive) error { return contest.Read(i, archive) })
		if err != nil {
			return experiment.Comparison{}, err
		}
	}
	return contest.Compare(split), nil
}

func (c *Catalog) resultsOf(ctx context.Context, jobs []store.Job) (results []*experiment.Result, err error) {
	labels := map[string]string{}
	mixed := slices.ContainsFunc(jobs, func(j store.Job) bool {
		return j.Dataset != jobs[0].Dataset || j.DatasetVersion != jobs[0].DatasetVersion
	})
	for _, job := range jobs {
		if job.Kind != jobs[0].Kind {
			return nil, fault.Invalidf("jobs of different kinds cannot be compared: these are %s and %s",
				jobs[0].Kind, job.Kind)
		}
		result := &experiment.Result{ID: job.ID, Episodes: job.Progress.Episode}
		result.Table = func() (*table.Table, error) { return c.tableOf(ctx, job) }
		result.Settings, err = settings.Parse(job.Settings)
		if err == nil {
			result.Requested, err = settings.Parse(job.Requested)
		}
		if err == nil && mixed {
			var label string
			label, err = c.dataLabel(ctx, job, labels)
			result.Settings["dataset"] = settings.Literal(label)
			result.Requested["dataset"] = result.Settings["dataset"]
		}
		if err != nil {
			return nil, err
		}
		results = append(results, result)
	}
	return results, nil
}

// tableOf is what a job's results are of.
func (c *Catalog) tableOf(ctx context.Context, job store.Job) (*table.Table, error) {
	s, err := Settings(job)
	if err != nil {
		return nil, err
	}
	attachment, err := c.storedAttachment(ctx, job)
	if err != nil {
		return nil, err
	}
	data, err := c.read(ctx, reading{id: job.Dataset, version: job.DatasetVersion, config: s.ReadConfig(attachment)})
	if err != nil {
		return nil, err
	}
	return data.Table, nil
}

// dataLabel names the bytes that a job reads, so that two uploads of one file count as the same data.
func (c *Catalog) dataLabel(ctx context.Context, job store.Job, byHash map[string]string) (string, error) {
	opened, err := c.Open(ctx, job, job.DatasetVersion)
	if err != nil {
		return "", err
	}
	d, err := c.store.Dataset(ctx, job.Dataset)
	hash := opened.Provenance().DataSHA256
	if byHash[hash] == "" {
		byHash[hash] = fmt.Sprintf("%s (%.6s)", d.Name, hash)
	}
	return byHash[hash], err
}
