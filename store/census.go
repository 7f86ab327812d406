package store

import "context"

// Census counts what the database holds, for monitoring.
type Census struct {
	Jobs     map[State]int
	Leased   int // jobs that a worker is at right now
	Episodes int // finished, over all jobs
	Bytes    int64
	Disk     Disk

	Sources  []SourceHealth
	Readings []ReadingAge
	// Firing and Unjudged count alerts, Undelivered their messages, and Refusing their channels.
	Firing, Unjudged, Undelivered, Refusing int
}

// SourceHealth is the health of one dataset's source.
type SourceHealth struct {
	Dataset string
	// AgeMillis is the time since its last success or, with none, since it was set.
	AgeMillis int64
	Failures  int
}

// ReadingAge is the time since a following job last took in a new reading.
type ReadingAge struct {
	Job    string
	Millis int64
}

// Census counts what the database holds.
func (s *Store) Census(ctx context.Context) (c Census, err error) {
	c.Jobs = map[State]int{Queued: 0, Running: 0, Succeeded: 0, Failed: 0, Cancelled: 0}
	err = s.read(ctx).each(func(row scanner) error {
		var state State
		var jobs, leased, episodes int
		err := row.Scan(&state, &jobs, &leased, &episodes)
		c.Jobs[state] = jobs
		c.Leased += leased
		c.Episodes += episodes
		return err
	}, `SELECT state, count(*), count(*) FILTER (WHERE lease_until > NOW), sum(episode) FROM jobs GROUP BY state`)
	if err == nil {
		err = s.read(ctx).row(`SELECT (SELECT count(*) FROM alerts WHERE state = $1),
			(SELECT count(*) FROM alerts WHERE obstacles <> '[]'), (SELECT count(*) FROM messages),
			(SELECT count(*) FROM refusals)`, Firing).Scan(&c.Firing, &c.Unjudged, &c.Undelivered, &c.Refusing)
	}
	if err == nil {
		c.Readings, err = list(s.read(ctx), scanAge, `SELECT job_id, NOW - arrived_at
			FROM overviews JOIN jobs ON jobs.id = job_id WHERE follow`)
	}
	if err == nil {
		c.Sources, err = list(s.read(ctx), scanHealth, `SELECT dataset_id,
			NOW - CASE WHEN succeeded_at > 0 THEN succeeded_at ELSE created_at END, failures FROM sources`)
	}
	if err == nil {
		c.Disk = s.Disk(ctx)
		c.Bytes, err = s.size(ctx)
	}
	return c, err
}

func scanHealth(row scanner) (h SourceHealth, err error) {
	err = row.Scan(&h.Dataset, &h.AgeMillis, &h.Failures)
	return h, err
}

func scanAge(row scanner) (age ReadingAge, err error) {
	err = row.Scan(&age.Job, &age.Millis)
	return age, err
}
