package store

import (
	"context"
	"encoding/json"
	"fmt"
	"time"
)

// Event is news of a job, to be stored.
type Event struct {
	Type string
	// Key, unless empty, stops the same event from being added twice.
	Key  string
	Data any // marshals to a JSON object with at least one member
}

// addEvents numbers events without gaps. The transaction holds the job's row.
func (s session) addEvents(job string, events ...Event) error {
	if len(events) == 0 {
		return nil
	}
	seq, err := single[int64](s.row(`SELECT last_seq FROM jobs WHERE id = $1`, job))
	if err != nil {
		return err
	}
	for _, e := range events {
		data, err := json.Marshal(e.Data)
		if err != nil {
			return err
		}
		body := fmt.Sprintf(`{"seq":%d,"type":%q,"time":%q,%s`,
			seq+1, e.Type, time.Now().UTC().Format("2006-01-02T15:04:05.000Z"), data[1:])
		added, err := s.exec(`INSERT INTO events (job_id, seq, repeat_key, body) VALUES ($1, $2, NULLIF($3, ''), $4)
			ON CONFLICT (job_id, repeat_key) DO NOTHING`, job, seq+1, e.Key, body)
		if err != nil {
			return err
		}
		seq += added
	}
	// A new event shows that the job has got further, so only the present attempt still counts.
	_, err = s.exec(`UPDATE jobs SET last_seq = $2, attempts =
		CASE WHEN attempts > 1 THEN 1 ELSE attempts END WHERE id = $1 AND last_seq < $2`, job, seq)
	return err
}

// Events returns up to limit of a job's events, as JSON objects numbered from after+1.
func (s *Store) Events(ctx context.Context, job string, after int64, limit int) ([]json.RawMessage, error) {
	scan := func(row scanner) (json.RawMessage, error) { return single[[]byte](row) }
	return list(s.read(ctx), scan, `SELECT body FROM events WHERE job_id = $1 AND seq > $2 ORDER BY seq LIMIT $3`,
		job, after, limit)
}

// LastEvent returns the number of a job's newest event.
func (s *Store) LastEvent(ctx context.Context, job string) (int64, error) {
	seq, err := single[int64](s.read(ctx).row(`SELECT last_seq FROM jobs WHERE id = $1`, job))
	return seq, orNotFound(err, "job", job)
}
