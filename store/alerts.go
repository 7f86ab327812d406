package store

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/prequel/prequel/engine/fault"
)

// Rule says when an alert fires, and who is told. It has one of Above, Below, Surprise, StaleAfter and Failure.
type Rule struct {
	Name       string   `json:"name,omitempty" maxLength:"200" doc:"What its messages call it. Default: the job's name."`
	Above      *float64 `json:"above,omitempty" doc:"Fire when the forecast may well go above this value."`
	Below      *float64 `json:"below,omitempty" doc:"Fire when it may well go below this one."`
	Chance     float64  `json:"chance,omitempty" exclusiveMinimum:"0" maximum:"1" doc:"How likely that must be, at any time within the horizon. Default: 0.5."`
	Surprise   float64  `json:"surprise,omitempty" exclusiveMinimum:"0" maximum:"0.1" doc:"Fire on a reading whose tail chance is below this."`
	StaleAfter string   `json:"stale_after,omitempty" maxLength:"40" doc:"Fire when no new reading has been taken in for this ISO 8601 duration."`
	Failure    bool     `json:"failure,omitempty" doc:"Fire when the job or its dataset's source stops, or there is no forecast that can be relied on."`
	Series     string   `json:"series,omitempty" doc:"Default: each one."`
	Target     string   `json:"target,omitempty" doc:"Default: each one."`
	Webhook    string   `json:"webhook,omitempty" maxLength:"4000" doc:"A URL to post to, beneath a prefix that the server allows."`
	Email      string   `json:"email,omitempty" maxLength:"4000" doc:"Addresses to write to, with commas between them."`
}

// AlertState is where an alert stands.
type AlertState string

// The states of an alert. One that has never fired is quiet.
const (
	Quiet    AlertState = "quiet"
	Firing   AlertState = "firing"
	Resolved AlertState = "resolved"
)

// Alert is a rule on a job, and how it stands.
type Alert struct {
	ID      string `json:"id"`
	Job     string `json:"job"`
	JobName string `json:"job_name"`
	Rule
	State AlertState `json:"state" enum:"quiet,firing,resolved" doc:"It is firing while it is for any series and target."`
	Since time.Time  `json:"since"`
	Cases []Case     `json:"firing" doc:"The series and targets that it fires for."`
	// Problem leaves the state as it was.
	Problem       string    `json:"problem,omitempty" doc:"Why it could not be judged."`
	Undelivered   int       `json:"undelivered" doc:"Its messages that are still to be delivered."`
	DeliveryError string    `json:"delivery_error,omitempty" doc:"Why a message could not be delivered, or would not be."`
	CreatedAt     time.Time `json:"created_at"`

	Secret string `json:"-"`
	// SeenSteps is how many the data had when it was last judged.
	SeenSteps int `json:"-"`
}

// Case is one target of one series that an alert fires for. Both are empty where it fires for the whole job.
type Case struct {
	Series string    `json:"series"`
	Target string    `json:"target"`
	Text   string    `json:"text" doc:"Why, as it stood when it was last judged."`
	Since  time.Time `json:"since"`
}

const selectAlerts = `SELECT a.id, a.job_id, j.settings, d.name, a.rule, a.secret, a.state, a.since, a.firing,
	a.problem, a.seen_steps, a.created_at, (SELECT count(*) FROM messages WHERE alert_id = a.id),
	(SELECT coalesce(max(error), '') FROM messages WHERE alert_id = a.id)
	FROM alerts a JOIN jobs j ON j.id = a.job_id JOIN datasets d ON d.id = j.dataset_id `

func scanAlert(row scanner) (a Alert, err error) {
	var settings, rule, cases []byte
	var since, created int64
	err = row.Scan(&a.ID, &a.Job, &settings, &a.JobName, &rule, &a.Secret, &a.State, &since, &cases, &a.Problem,
		&a.SeenSteps, &created, &a.Undelivered, &a.DeliveryError)
	if err != nil {
		return a, err
	}
	var job struct{ Name string }
	err = errors.Join(json.Unmarshal(settings, &job), json.Unmarshal(rule, &a.Rule), json.Unmarshal(cases, &a.Cases))
	a.JobName = cmp.Or(job.Name, a.JobName)
	a.Since = *timeOf(since)
	a.CreatedAt = *timeOf(created)
	return a, err
}

func (s session) alert(id string) (Alert, error) {
	a, err := scanAlert(s.row(selectAlerts+`WHERE a.id = $1`, id))
	return a, orNotFound(err, "alert", id)
}

// Alert finds one.
func (s *Store) Alert(ctx context.Context, id string) (Alert, error) { return s.read(ctx).alert(id) }

// Alerts lists them, newest first: those of one job, or all if job is empty.
func (s *Store) Alerts(ctx context.Context, job string, page Page) ([]Alert, error) {
	return list(s.read(ctx), scanAlert,
		selectAlerts+`WHERE ($1 = '' OR a.job_id = $1) AND ($2 = '' OR a.id < $2) ORDER BY a.id DESC LIMIT $3`,
		job, page.Before, page.Limit)
}

// FiringAlerts lists all that are.
func (s *Store) FiringAlerts(ctx context.Context) ([]Alert, error) {
	return list(s.read(ctx), scanAlert, selectAlerts+`WHERE a.state = $1 ORDER BY a.id`, Firing)
}

// MostAlerts bounds those of one job.
const MostAlerts = 500

// AddAlert stores a rule, and has it judged at once.
func (s *Store) AddAlert(ctx context.Context, job string, rule Rule, secret string) (a Alert, err error) {
	id := newID()
	err = s.write(ctx, func(tx session) error {
		if _, err := tx.lockedJob(job); err != nil {
			return err
		}
		count, err := single[int](tx.row(`SELECT count(*) FROM alerts WHERE job_id = $1`, job))
		if err != nil {
			return err
		}
		if count >= MostAlerts {
			return fault.Invalidf("a job may have up to %d alerts; one with no series watches them all", MostAlerts)
		}
		_, err = tx.exec(`INSERT INTO alerts (id, job_id, rule, secret, state, since, created_at)
			VALUES ($1, $2, $3, $4, $5, $6, $6)`, id, job, jsonText(rule), secret, Quiet, now())
		if err == nil {
			err = s.schedule(tx, JudgeChore, id)
		}
		if err == nil {
			a, err = tx.alert(id)
		}
		return err
	})
	return a, err
}

// DeleteAlert deletes its undelivered messages too.
func (s *Store) DeleteAlert(ctx context.Context, id string) error {
	return s.urgently(ctx, func(tx session) error {
		_, err := tx.exec(`DELETE FROM alerts WHERE id = $1`, id)
		return err
	})
}

// judgeAlerts has those judged whose job j has some value in a column.
func (s *Store) judgeAlerts(tx session, column, value string) error {
	ids, err := list(tx, single[string],
		`SELECT a.id FROM alerts a JOIN jobs j ON j.id = a.job_id WHERE `+column+` = $1 ORDER BY a.id`, value)
	if err != nil {
		return err
	}
	return s.schedule(tx, JudgeChore, ids...)
}

// SaveAlert commits how an alert stands together with the messages that say so, each for every channel that it has.
func (c *Chore) SaveAlert(ctx context.Context, a Alert, bodies []any) error {
	return c.write(ctx, func(tx session) error {
		saved, err := tx.exec(`UPDATE alerts SET state = $2, since = $3, firing = $4, problem = $5, seen_steps = $6
			WHERE id = $1`, a.ID, a.State, a.Since.UnixMilli(), jsonText(a.Cases), a.Problem, a.SeenSteps)
		if err != nil || saved == 0 || len(bodies) == 0 {
			return err
		}
		for _, channel := range a.Channels() {
			if err := c.store.addMessages(tx, a.ID, channel, bodies); err != nil {
				return err
			}
		}
		return nil
	})
}
