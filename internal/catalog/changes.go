package catalog

import (
	"context"
	"slices"
	"sort"
	"time"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/forecasting"
	"github.com/prequel/prequel/engine/forecasting/query"
	"github.com/prequel/prequel/store"
)

// Changes say why a job's forecasts are not what they were.
type Changes struct {
	Since          int             `json:"since" doc:"The version whose forecast they start from."`
	SinceTime      time.Time       `json:"since_time" doc:"When that version came."`
	DatasetVersion int             `json:"dataset_version" doc:"The newest, whose forecast they end at."`
	Versions       []store.Arrival `json:"versions" doc:"Some that they can start from, newest first: the last 20, and then one a day."`
	query.Shift
}

// aDay is a little short, since a daily file does not come on the minute.
const aDay = 23 * time.Hour

var errNothingEarlier = fault.Coded("nothing_earlier",
	fault.New(fault.Conflict, "the job has made no forecast from an earlier version"))

// Changes start from the job's forecast as of a version, or with 0 as of a day before the newest.
func (c *Catalog) Changes(ctx context.Context, id string, since int, series, target string) (all Changes, err error) {
	err = c.ReadNewest(ctx, id, func(work *forecasting.Work, archive store.Archive) error {
		selection, err := work.Select(series, target)
		if err != nil {
			return err
		}
		var issue []byte
		all, issue, err = startOfChanges(work, archive, since)
		if err != nil {
			return err
		}
		earlier, err := c.OpenEarlier(ctx, archive.Job, all.Since)
		if err == nil {
			all.Shift, err = work.Results(archive).Changes(ctx, selection, earlier.Job, issue)
		}
		return err
	})
	return all, err
}

// startOfChanges settles which version they start from, and returns what a following job issued then.
func startOfChanges(work *forecasting.Work, archive store.Archive, since int) (all Changes, issue []byte, err error) {
	const mostRecent = 5000
	job := archive.Job
	if since > job.NewestVersion {
		return all, nil, fault.Invalidf("since is %d, and the dataset's newest version is %d", since, job.NewestVersion)
	}
	limit := mostRecent
	if since > 0 {
		limit += job.NewestVersion - since
	}
	arrivals, err := archive.Arrivals(limit)
	if err == nil && since == 0 {
		since, err = usualStart(work, archive, arrivals)
	}
	if err == nil && job.Follow {
		since, issue, err = archive.IssueBy(since)
	}
	if err != nil {
		return all, nil, err
	}
	start := slices.IndexFunc(arrivals, func(v store.Arrival) bool { return v.Version == since })
	if start < 0 || !hasForecast(job, arrivals[start]) {
		return all, nil, errNothingEarlier
	}
	all = Changes{Since: since, SinceTime: arrivals[start].CreatedAt, DatasetVersion: job.NewestVersion}
	all.Versions = versionsToOffer(job, arrivals[1:], since)
	return all, issue, nil
}

func hasForecast(job store.Job, from store.Arrival) bool {
	return from.IsIssued || !job.Follow && from.Version >= job.DatasetVersion
}

// withinADay lists the earlier versions that have a forecast, back to a day before the newest, so that a second file on
// one day does not hide the first one's news. A version that was undone is listed only straight after the undo, and
// then alone.
func withinADay(job store.Job, arrivals []store.Arrival) (versions []int) {
	newest := arrivals[0]
	ancestor := newest.Parent
	for _, v := range arrivals[1:] {
		if v.Version > ancestor && !newest.IsUndo {
			continue
		}
		ancestor = v.Parent
		if !hasForecast(job, v) {
			continue
		}
		versions = append(versions, v.Version)
		if newest.IsUndo || newest.CreatedAt.Sub(v.CreatedAt) >= aDay {
			break
		}
	}
	return versions
}

// usualStart is the oldest version withinADay whose forecast has some time in common with the newest, or else the
// latest. It is 0 if there is none.
func usualStart(work *forecasting.Work, archive store.Archive, arrivals []store.Arrival) (version int, err error) {
	candidates := withinADay(archive.Job, arrivals)
	if candidates == nil {
		return 0, nil
	}
	overlapping := sort.Search(len(candidates), func(i int) bool {
		var issue []byte
		if err == nil {
			_, issue, err = archive.IssueBy(candidates[i])
		}
		return issue != nil && !work.Overlaps(issue)
	})
	return candidates[max(overlapping-1, 0)], err
}

func versionsToOffer(job store.Job, earlier []store.Arrival, chosen int) []store.Arrival {
	const allOfLast, most = 20, 60
	offered := []store.Arrival{}
	for _, v := range earlier {
		n := len(offered)
		isNext := n < allOfLast || n < most && offered[n-1].CreatedAt.Sub(v.CreatedAt) >= aDay
		if hasForecast(job, v) && (isNext || v.Version == chosen) {
			offered = append(offered, v)
		}
	}
	return offered
}

// OpenEarlier opens a forecasting job on an earlier version of its dataset, and leaves the newest in the cache.
func (c *Catalog) OpenEarlier(ctx context.Context, job store.Job, version int) (*forecasting.Work, error) {
	opened, err := c.open(ctx, "job "+job.ID, job,
		input{Dataset: store.Dataset{ID: job.Dataset, Version: version}, isEarlier: true})
	if err != nil {
		return nil, err
	}
	return opened.Forecasts()
}
