package alert

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/internal/duration"
	"github.com/prequel/prequel/store"
)

// How a message is tried: each time for so long, with pauses that grow, until it is too old.
const (
	sendTimeout  = 15 * time.Second
	firstPause   = 2 * time.Second
	longestPause = 5 * time.Minute
	oldest       = 7 * 24 * time.Hour
)

// Send does a store.SendChore, and returns the pause before the next try, or 0. Messages go in order, so that a late
// "firing" never follows its "resolved".
func (as Alerts) Send(ctx context.Context, chore *store.Chore) (time.Duration, error) {
	for {
		m, err := chore.NextMessage(ctx)
		if m == nil || err != nil {
			return 0, err
		}
		a, err := as.Store.Alert(ctx, m.Alert)
		if err != nil {
			return 0, err
		}
		log := as.Log.With("alert", a.ID, "channel", m.Channel, "message", m.ID)
		err = as.deliver(ctx, a, *m)
		switch {
		case err == nil:
			log.Info("a message was delivered")
		case ctx.Err() != nil:
			return 0, ctx.Err()
		case time.Since(m.CreatedAt) > oldest:
			log.Error("a message is given up", "error", err)
		default:
			log.Warn("a message could not be delivered, and will be sent again", "error", err)
			return duration.Backoff(m.Attempts+1, firstPause, longestPause), chore.FailMessage(ctx, m, err.Error())
		}
		if err := chore.DropMessage(context.WithoutCancel(ctx), m); err != nil {
			return 0, err
		}
	}
}

func (as Alerts) deliver(ctx context.Context, a store.Alert, m store.Message) error {
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	var n Notice
	if err := json.Unmarshal(m.Body, &n); err != nil {
		return err
	}
	if m.Channel == store.Email {
		return as.mail(ctx, a.Email, m.ID, n)
	}
	return as.post(ctx, a, m.ID, n)
}

// Test sends a message by each of an alert's channels at once, with no second try. The alert does not change.
func (as Alerts) Test(ctx context.Context, a store.Alert) error {
	if a.Channels() == nil {
		return fault.New(fault.Conflict, "the alert has no webhook and no email, so it shows only on the board")
	}
	example := finding{series: a.Series, target: a.Target, text: "This is a test. Messages of this alert come here."}
	n := as.notice(a, testState, []finding{example}, time.Now().UTC())
	var failures []error
	for _, channel := range a.Channels() {
		if err := as.deliver(ctx, a, store.NewMessage(a.ID, channel, n)); err != nil {
			failures = append(failures, fault.New(fault.Conflict, "the test was not delivered by %s: %v", channel, err))
		}
	}
	return errors.Join(failures...)
}
