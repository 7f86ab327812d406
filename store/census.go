package store

import "context"

// Census counts what the database holds, for monitoring.
type Census struct {
	Jobs     map[State]int
	Leased   int // jobs that a worker is at right now
	Episodes int // finished, over all jobs
	Bytes    int64
}

// Census takes one.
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
		c.Bytes, err = s.size(ctx)
	}
	return c, err
}
