package store

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/prequel/prequel/engine/fault"
)

// Rule says when an alert fires, and who is told. It has one of Above, Below, Surprise, StaleAfter and Failure.
type Rule struct {
	Name         string   `json:"name,omitempty" maxLength:"200" doc:"What its messages call it. Default: the job's name."`
	Above        *float64 `json:"above,omitempty" doc:"Fire when a reading is above this value, or the forecast may well go there."`
	Below        *float64 `json:"below,omitempty" doc:"The same for below this value."`
	Chance       float64  `json:"chance,omitempty" exclusiveMinimum:"0" maximum:"1" doc:"How likely that must be, at any time within the horizon. Default: 0.5."`
	ForecastOnly bool     `json:"forecast_only,omitempty" doc:"Let no reading fire a rule on above or below."`
	Surprise     float64  `json:"surprise,omitempty" exclusiveMinimum:"0" maximum:"0.1" doc:"Fire on a reading whose tail chance is below this."`
	StaleAfter   string   `json:"stale_after,omitempty" maxLength:"40" doc:"Fire when no new reading has been taken in for this ISO 8601 duration."`
	Failure      bool     `json:"failure,omitempty" doc:"Fire when the job or its dataset's source stops, or there is no forecast."`
	Series       string   `json:"series,omitempty" doc:"Default: each one."`
	Target       string   `json:"target,omitempty" doc:"Default: each one."`
	Webhook      string   `json:"webhook,omitempty" maxLength:"4000" doc:"A URL to post to, beneath a prefix that the server allows."`
	Format       string   `json:"format,omitempty" enum:"json,text" doc:"The webhook's body. text has no field but text, as chat tools want. Default: json."`
	Email        string   `json:"email,omitempty" maxLength:"4000" doc:"Addresses to write to, with commas between them."`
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
	State         AlertState `json:"state" enum:"quiet,firing,resolved" doc:"It is firing while it is for any series and target."`
	Since         time.Time  `json:"since"`
	Cases         []Case     `json:"firing" doc:"The series and targets that it fires for."`
	Problem       string     `json:"problem,omitempty" doc:"Why it cannot be judged, in whole or in part."`
	Undelivered   int        `json:"undelivered" doc:"Its messages that are still to be delivered, once for each receiver."`
	DeliveryError string     `json:"delivery_error,omitempty" doc:"Why a receiver did not get its last message, or would not get one."`
	CreatedAt     time.Time  `json:"created_at"`

	Secret string `json:"-"`
	// Obstacles keep it from being judged. Problem is made from them.
	Obstacles []Case `json:"-"`
	// SeenVersion is the dataset's version that it was last judged on, or 0.
	SeenVersion int `json:"-"`
}

// Cause is a part of the watching that can stop. Each cause begins and ends on its own.
type Cause string

// The causes.
const (
	JobCause      Cause = "job"      // It has failed, or was cancelled.
	SourceCause   Cause = "source"   // It keeps failing.
	ReadingsCause Cause = "readings" // They have stopped coming.
	ForecastCause Cause = "forecast" // There is none.
	ServerCause   Cause = "server"   // The job's results cannot be read.
)

// Case is one thing that an alert fires for, or that keeps it from being judged. Its series and target are empty
// where it concerns the whole job.
type Case struct {
	Series string    `json:"series"`
	Target string    `json:"target"`
	Cause  Cause     `json:"cause,omitempty" doc:"For a rule on failure: job, source or forecast."`
	Text   string    `json:"text" doc:"Why, as it stood when it was last judged."`
	Since  time.Time `json:"since"`
	Step   int       `json:"step,omitempty" doc:"For a threshold: the time step, from 0, at which the forecast last warned most."`
}

// SourceFailed is all that lesser tokens are told of a source's error, which may quote its location or its file.
const SourceFailed = "Its source has failed."

// WithoutSecrets hides where an alert's messages go, and what its job's source has said. A chat tool's URL is itself
// a secret.
func (a Alert) WithoutSecrets() Alert {
	hide := func(cases []Case) []Case {
		cases = slices.Clone(cases)
		for i := range cases {
			if cases[i].Cause == SourceCause {
				cases[i].Text = SourceFailed
			}
		}
		return cases
	}
	a.Cases = hide(a.Cases)
	a.Obstacles = hide(a.Obstacles)
	a.Problem = inWords(a.Obstacles)
	a.Webhook = ""
	a.Email = ""
	if a.DeliveryError != "" {
		a.DeliveryError = "only the server's own token is told why"
	}
	return a
}

// inWords joins the texts of the first few cases.
func inWords(cases []Case) string {
	const most = 3
	var texts []string
	for _, c := range cases[:min(len(cases), most)] {
		texts = append(texts, c.Text)
	}
	if len(cases) > most {
		texts = append(texts, fmt.Sprintf("And %d more.", len(cases)-most))
	}
	return strings.Join(texts, " ")
}

const selectAlerts = `SELECT a.id, a.job_id, j.settings, d.name, a.rule, a.secret, a.state, a.since, a.firing,
	a.obstacles, a.seen_version, a.created_at, (SELECT count(*) FROM messages WHERE alert_id = a.id),
	(SELECT coalesce(max(error), '') FROM refusals WHERE alert_id = a.id)
	FROM alerts a JOIN jobs j ON j.id = a.job_id JOIN datasets d ON d.id = j.dataset_id `

func scanAlert(row scanner) (a Alert, err error) {
	var settings, rule, cases, obstacles []byte
	var since, created int64
	err = row.Scan(&a.ID, &a.Job, &settings, &a.JobName, &rule, &a.Secret, &a.State, &since, &cases, &obstacles,
		&a.SeenVersion, &created, &a.Undelivered, &a.DeliveryError)
	if err != nil {
		return a, err
	}
	var job struct{ Name string }
	err = errors.Join(json.Unmarshal(settings, &job), json.Unmarshal(rule, &a.Rule), json.Unmarshal(cases, &a.Cases),
		json.Unmarshal(obstacles, &a.Obstacles))
	a.Problem = inWords(a.Obstacles)
	a.JobName = cmp.Or(job.Name, a.JobName)
	a.Since = *timeOf(since)
	a.CreatedAt = *timeOf(created)
	return a, err
}

func (s session) alert(id string) (Alert, error) {
	a, err := scanAlert(s.row(selectAlerts+`WHERE a.id = $1`, id))
	return a, orNotFound(err, "alert", id)
}

// Alert finds an alert.
func (s *Store) Alert(ctx context.Context, id string) (Alert, error) { return s.read(ctx).alert(id) }

// Alerts lists alerts, newest first: those of one job, or all if job is empty.
func (s *Store) Alerts(ctx context.Context, job string, page Page) ([]Alert, error) {
	return list(s.read(ctx), scanAlert,
		selectAlerts+`WHERE ($1 = '' OR a.job_id = $1) AND ($2 = '' OR a.id < $2) ORDER BY a.id DESC LIMIT $3`,
		job, page.Before, page.Limit)
}

// AllAlerts lists the alerts of every job, oldest first.
func (s *Store) AllAlerts(ctx context.Context) ([]Alert, error) {
	return list(s.read(ctx), scanAlert, selectAlerts+`ORDER BY a.id`)
}

// Rules lists the rules of a job's alerts.
func (s *Store) Rules(ctx context.Context, job string) ([]Rule, error) {
	scan := func(row scanner) (rule Rule, err error) {
		text, err := single[[]byte](row)
		if err == nil {
			err = json.Unmarshal(text, &rule)
		}
		return rule, err
	}
	return list(s.read(ctx), scan, `SELECT rule FROM alerts WHERE job_id = $1`, job)
}

// MostAlerts bounds the alerts of one job.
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
			err = s.schedule(tx, JudgeTask, id)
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
	return s.schedule(tx, JudgeTask, ids...)
}

// SaveAlert commits how an alert stands together with the messages that say so, each for every channel that it has.
func (t *BackgroundTask) SaveAlert(ctx context.Context, a Alert, bodies []any) error {
	return t.write(ctx, func(tx session) error {
		saved, err := tx.exec(`UPDATE alerts SET state = $2, since = $3, firing = $4, obstacles = $5,
			seen_version = $6 WHERE id = $1`, a.ID, a.State, a.Since.UnixMilli(), jsonText(a.Cases),
			jsonText(append([]Case{}, a.Obstacles...)), a.SeenVersion)
		if err != nil || saved == 0 || len(bodies) == 0 {
			return err
		}
		for _, channel := range a.Channels() {
			if err := t.store.addMessages(tx, a.ID, channel, bodies); err != nil {
				return err
			}
		}
		return nil
	})
}
