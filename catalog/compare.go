package catalog

import (
	"context"
	"fmt"
	"slices"

	"github.com/prequel/prequel/engine/experiment"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/settings"
	"github.com/prequel/prequel/store"
)

// Compare sets jobs side by side on a split, as far as each has got.
func (c *Catalog) Compare(ctx context.Context, jobs []store.Job, split string) (experiment.Comparison, error) {
	results, labels := make([]experiment.Result, len(jobs)), map[string]string{}
	mixed := slices.ContainsFunc(jobs, func(j store.Job) bool {
		return j.Dataset != jobs[0].Dataset || j.DatasetVersion != jobs[0].DatasetVersion
	})
	for i, job := range jobs {
		if job.Kind != jobs[0].Kind {
			return experiment.Comparison{}, fault.Invalidf("jobs of different kinds cannot be compared: these are %s and %s", jobs[0].Kind, job.Kind)
		}
		err := c.store.ReadArchive(ctx, job.ID, func(archive store.Archive) (err error) {
			values, err := settings.Parse(job.Settings)
			if err == nil {
				results[i], err = experiment.ResultOf(job.ID, values, archive)
			}
			return err
		})
		if err == nil && mixed {
			var label string
			label, err = c.dataLabel(ctx, job, labels)
			results[i].Settings["dataset"] = settings.Literal(label)
		}
		if err != nil {
			return experiment.Comparison{}, err
		}
	}
	return experiment.Compare(results, split), nil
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
