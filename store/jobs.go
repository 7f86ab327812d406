package store

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"time"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/note"
)

// State is where a job stands.
type State string

// The states of a job. docs/queues.md draws the moves between them.
const (
	Queued    State = "queued"
	Running   State = "running"
	Succeeded State = "succeeded"
	Failed    State = "failed"
	Cancelled State = "cancelled"
)

// Active reports whether work on the job is under way or to come.
func (s State) Active() bool { return s == Queued || s == Running }

// Job is a job's record.
type Job struct {
	ID             string   `json:"id"`
	Kind           string   `json:"kind"`
	Name           string   `json:"name" doc:"The name in its settings, or else that of its dataset or environment."`
	State          State    `json:"state" enum:"queued,running,succeeded,failed,cancelled"`
	Error          string   `json:"error,omitempty"`
	Progress       Progress `json:"progress"`
	Dataset        string   `json:"dataset" doc:"Empty for a control job."`
	DatasetVersion int      `json:"dataset_version" doc:"The version that its results are of."`
	NewestVersion  int      `json:"newest_dataset_version"`
	Follow         bool     `json:"-"`
	// Revision counts the times that its attachment has been replaced.
	Revision  int             `json:"-"`
	Settings  json.RawMessage `json:"settings" doc:"Every setting, with automatic values filled in."`
	Requested json.RawMessage `json:"requested" doc:"The same without the automatic values, to start a similar job from."`
	note.Published
	CreatedAt time.Time `json:"created_at"`
}

// Progress counts finished episodes.
type Progress struct {
	Episode     int     `json:"episode"`
	Episodes    int     `json:"episodes"`
	SecondsLeft float64 `json:"seconds_left,omitempty" doc:"An estimate, while the job runs."`
}

const (
	jobColumns = `j.id, coalesce(d.name, ''), j.state, j.error, j.episode, j.episodes, j.episode_millis,
		coalesce(j.dataset_id, ''), j.dataset_version, coalesce(d.version, 0), j.follow, j.settings, j.requested,
		j.notes, j.created_at, j.revision`
	fromJobs   = ` FROM jobs j LEFT JOIN datasets d ON d.id = j.dataset_id `
	selectJobs = `SELECT ` + jobColumns + fromJobs
)

func scanJob(row scanner) (j Job, err error) {
	var settings, requested, notes []byte
	var pace, created int64
	if err := row.Scan(&j.ID, &j.Name, &j.State, &j.Error, &j.Progress.Episode, &j.Progress.Episodes, &pace,
		&j.Dataset, &j.DatasetVersion, &j.NewestVersion, &j.Follow, &settings, &requested, &notes,
		&created, &j.Revision); err != nil {
		return j, err
	}
	if j.State == Running {
		j.Progress.SecondsLeft = float64(pace*int64(j.Progress.Episodes-j.Progress.Episode)) / 1000
	}
	var named struct {
		Name, Kind, Environment string
		Targets                 []string
	}
	err = errors.Join(json.Unmarshal(settings, &named), json.Unmarshal(notes, &j.Notes))
	if j.WantedVersion() != j.NewestVersion && named.Targets != nil {
		j.Notes.Add("dataset_changed", "The dataset has changed since this job was made. Its forecast starts from "+
			"the newest row, but its model and its other files are still of version %d. "+
			"A job with follow set keeps up.", j.DatasetVersion)
	}
	j.Published = j.Notes.Publish()
	j.Requested = requested
	j.Kind = named.Kind
	j.Name = cmp.Or(named.Name, j.Name, named.Environment)
	j.Settings = settings
	j.CreatedAt = time.UnixMilli(created).UTC()
	return j, err
}

func (s session) job(id string) (Job, error) {
	j, err := scanJob(s.row(selectJobs+`WHERE j.id = $1`, id))
	return j, orNotFound(err, "job", id)
}

// lockedJob is job for a transaction that goes on to change it.
func (s session) lockedJob(id string) (Job, error) {
	if err := s.lock("jobs", id, forUpdate); err != nil {
		return Job{}, err
	}
	return s.job(id)
}

// Job finds a job.
func (s *Store) Job(ctx context.Context, id string) (Job, error) { return s.read(ctx).job(id) }

// Jobs lists jobs, newest first: those of one dataset, or all if dataset is empty.
func (s *Store) Jobs(ctx context.Context, dataset string, page Page) ([]Job, error) {
	return list(s.read(ctx), scanJob,
		selectJobs+`WHERE ($1 = '' OR j.dataset_id = $1) AND ($2 = '' OR j.id < $2) ORDER BY j.id DESC LIMIT $3`,
		dataset, page.Before, page.Limit)
}

// Request identifies a submission, so that repeating it makes no second job.
type Request struct {
	IdempotencyKey string // may be empty
	Hash           string
}

// NewJob is what AddJob stores.
type NewJob struct {
	Request
	Plan
	Dataset     string
	Settings    any
	Requested   any
	Follow      bool
	CoreSeconds float64 // estimated
	Attachment  []byte  // may be nil
}

// Plan is what a job is to do on one version of its dataset.
type Plan struct {
	DatasetVersion int
	Episodes       int
	Notes          note.Notes
}

// WantedVersion is the version of the dataset that the job's next step should read.
func (j Job) WantedVersion() int {
	if j.Follow {
		return j.NewestVersion
	}
	return j.DatasetVersion
}

// JobOf returns the job that a request has already made, if there is one.
func (s *Store) JobOf(ctx context.Context, r Request) (job Job, found bool, err error) {
	return s.read(ctx).jobOf(r)
}

func (s session) jobOf(r Request) (job Job, found bool, err error) {
	var id, hash string
	err = s.row(`SELECT id, request_hash FROM jobs WHERE idempotency_key = $1`, r.IdempotencyKey).Scan(&id, &hash)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return job, false, nil
	case err != nil:
		return job, false, err
	case hash != r.Hash:
		return job, false, fault.New(fault.Conflict, "this Idempotency-Key made job %s from other settings; "+
			"use a new key", id)
	}
	job, err = s.job(id)
	return job, true, err
}

// AddJob stores and queues a job, unless its request has already made one.
func (s *Store) AddJob(ctx context.Context, n NewJob) (job Job, err error) {
	err = s.write(ctx, func(tx session) (err error) {
		var found bool
		job, found, err = tx.jobOf(n.Request)
		if found || err != nil {
			return err
		}
		id, err := tx.addJob(n)
		if err != nil {
			return err
		}
		if err := s.enqueue(tx, id); err != nil {
			return err
		}
		job, err = tx.job(id)
		return err
	})
	return job, err
}

func (s session) addJob(n NewJob) (id string, err error) {
	if err := s.lock("datasets", n.Dataset, forShare); err != nil {
		return "", err
	}
	if _, err := s.dataset(n.Dataset); err != nil && n.Dataset != "" {
		return "", err
	}
	id = newID()
	_, err = s.exec(`INSERT INTO jobs (id, dataset_id, dataset_version, settings, notes, state, episodes,
		idempotency_key, request_hash, created_at, follow, episode_cost, requested)
		VALUES ($1, NULLIF($2, ''), $3, $4, $5, $6, $7, NULLIF($8, ''), $9, $10, $11, $12, $13)`,
		id, n.Dataset, n.DatasetVersion, jsonText(n.Settings), jsonText(n.Notes), Queued, n.Episodes, n.IdempotencyKey,
		n.Hash, now(), n.Follow,
		int64(min(1000*n.CoreSeconds/float64(n.Episodes), 1e12)), jsonText(n.Requested))
	if err == nil && n.Attachment != nil {
		_, err = s.exec(`INSERT INTO attachments (job_id, content) VALUES ($1, $2)`, id, n.Attachment)
	}
	return id, err
}

// setState records a change of state and its event. It ends any lease. A job that has ended forgets
// its ticket, whose number SQLite may give out again.
func (s session) setState(id string, state State, problem string) error {
	if _, err := s.exec(`UPDATE jobs SET state = $2, error = $3, fence = fence + 1, lease_until = 0, attempts = 0,
		ticket = CASE WHEN $4 THEN ticket ELSE 0 END WHERE id = $1`, id, state, problem, state.Active()); err != nil {
		return err
	}
	return s.addEvents(id, Event{Type: "state", Data: struct {
		State State  `json:"state"`
		Error string `json:"error,omitempty"`
	}{state, problem}})
}

// changeJob applies a change that depends on the job's state, and returns the job as it then is.
func (s *Store) changeJob(
	ctx context.Context, id string, change func(tx session, state State) error,
) (job Job, err error) {
	err = s.urgently(ctx, func(tx session) (err error) {
		job, err = tx.lockedJob(id)
		if err != nil {
			return err
		}
		if err := change(tx, job.State); err != nil {
			return err
		}
		job, err = tx.job(id)
		return err
	})
	return job, err
}

// Cancel stops a job and keeps its finished episodes. Cancelling twice is harmless.
func (s *Store) Cancel(ctx context.Context, id string) (Job, error) {
	return s.changeJob(ctx, id, func(tx session, state State) error {
		if state.Active() {
			return s.cancel(tx, id)
		}
		if state == Cancelled {
			return nil
		}
		return fault.New(fault.Conflict, "the job has already %s", state)
	})
}

func (s *Store) cancel(tx session, id string) error {
	if err := tx.setState(id, Cancelled, ""); err != nil {
		return err
	}
	return s.judgeAlerts(tx, "j.id", id)
}

// Resume queues a cancelled or failed job, to go on from its last checkpoint.
func (s *Store) Resume(ctx context.Context, id string) (Job, error) {
	return s.changeJob(ctx, id, func(tx session, state State) error {
		if state.Active() {
			return nil
		}
		if state == Succeeded {
			return fault.New(fault.Conflict, "the job has already %s", state)
		}
		return s.enqueue(tx, id)
	})
}

// DeleteJob deletes a job with its events and results, and stops it if it runs.
func (s *Store) DeleteJob(ctx context.Context, id string) error {
	return s.remove(ctx, func(tx session) error {
		if _, err := tx.job(id); err != nil {
			return err
		}
		_, err := tx.exec(`DELETE FROM jobs WHERE id = $1`, id)
		return err
	})
}
