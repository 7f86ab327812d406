package catalog

import (
	"cmp"
	"context"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/store"
)

// Changes say why a job's forecasts are not what they were.
type Changes struct {
	Since          int                 `json:"since" doc:"The version whose forecast they start from."`
	DatasetVersion int                 `json:"dataset_version" doc:"The newest, whose forecast they end at."`
	Changes        []assimilate.Change `json:"changes" doc:"One for each series and target that both forecasts cover."`
}

// Changes start from the job's forecast as of a version, or with 0 as of the one before the newest.
func (c *Catalog) Changes(ctx context.Context, id string, since int, series, target string) (all Changes, err error) {
	err = c.ReadNewest(ctx, id, func(work *assimilate.Work, archive store.Archive) error {
		job := archive.Job
		selection, err := work.Select(series, target)
		if err != nil {
			return err
		}
		if since > job.NewestVersion {
			return fault.Invalidf("since is %d, and the dataset's newest version is %d", since, job.NewestVersion)
		}
		var issue []byte
		all = Changes{Since: cmp.Or(since, job.NewestVersion-1), DatasetVersion: job.NewestVersion}
		if job.Follow {
			all.Since, issue, err = archive.IssueBy(all.Since)
		}
		if err != nil {
			return err
		}
		if all.Since == 0 || !job.Follow && all.Since < job.DatasetVersion {
			return fault.Coded("nothing_earlier",
				fault.New(fault.Conflict, "the job has made no forecast from an earlier version"))
		}
		earlier, err := c.openEarlier(ctx, job, all.Since)
		if err == nil {
			all.Changes, err = work.Changes(ctx, archive, selection, earlier, issue)
		}
		return err
	})
	return all, err
}

// openEarlier leaves the newest version in the cache.
func (c *Catalog) openEarlier(ctx context.Context, job store.Job, version int) (*assimilate.Work, error) {
	opened, err := c.open(ctx, "job "+job.ID+" on earlier rows", job,
		input{Dataset: store.Dataset{ID: job.Dataset, Version: version}, isEarlier: true})
	if err != nil {
		return nil, err
	}
	return opened.Forecasts()
}
