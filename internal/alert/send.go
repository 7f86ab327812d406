package alert

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/internal/allow"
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

// refusal is an answer of a receiver that says when to try again.
type refusal struct {
	error
	// wait is for how long the channel is to be left alone.
	wait time.Duration
	// isFinal says that this message will never be taken.
	isFinal bool
}

// Send does a store.SendTask, and returns the pause before the next try, or 0. Messages go in order, so that a late
// "firing" never follows its "resolved". When ctx ends, a message that is under way is finished first.
func (as Alerts) Send(ctx context.Context, task *store.BackgroundTask) (time.Duration, error) {
	for {
		m, err := task.NextMessage(ctx)
		if m == nil || err != nil {
			return 0, err
		}
		pause, err := as.try(context.WithoutCancel(ctx), task, m)
		if pause > 0 || err != nil {
			return pause, err
		}
	}
}

// try returns the pause before a message is due again, or 0 if it has been delivered or given up.
func (as Alerts) try(ctx context.Context, task *store.BackgroundTask, m *store.Message) (time.Duration, error) {
	log := as.Log.With("alert", m.Alert, "message", m.ID)
	life := oldest - time.Since(m.CreatedAt)
	if m.Wait > 0 && life > 0 {
		return min(m.Wait, life), nil
	}
	if m.Wait > 0 {
		log.Error("a message is given up, since its receiver still wants none")
		return 0, task.GiveUp(ctx, m)
	}
	a, err := as.Store.Alert(ctx, m.Alert)
	if err != nil {
		return 0, err
	}
	if err := task.TalkTo(ctx, as.hostOf(a, m.Channel)); err != nil {
		return 0, err
	}
	failure := as.deliver(ctx, a, *m)
	if failure == nil {
		log.Info("a message was delivered")
		return 0, task.MarkDelivered(ctx, m)
	}
	answer, _ := errors.AsType[refusal](failure)
	if err := task.MarkRefused(ctx, m, failure.Error(), answer.wait); err != nil {
		return 0, err
	}
	if answer.isFinal || life <= 0 {
		log.Error("a message is given up", "error", failure)
		return 0, task.GiveUp(ctx, m)
	}
	log.Warn("a message could not be delivered, and waits", "error", failure)
	return duration.Backoff(m.Attempts+1, firstPause, longestPause), nil
}

// hostOf names who answers a channel. For mail that is the recipient's domain, since a relay may wait for it.
func (as Alerts) hostOf(a store.Alert, channel store.Channel) string {
	if u, err := as.Allowed.URL(a.Webhook); channel == store.Webhook && err == nil {
		return allow.Origin(u)
	}
	return string(channel[strings.LastIndex(string(channel), "@")+1:])
}

func (as Alerts) deliver(ctx context.Context, a store.Alert, m store.Message) error {
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	var n Notice
	if err := json.Unmarshal(m.Body, &n); err != nil {
		return err
	}
	if address, isMail := m.Channel.Address(); isMail {
		return as.Mailer.send(ctx, address, m.ID, n)
	}
	return as.post(ctx, a, m.ID, n)
}

// Test sends a message by each of an alert's channels at once, with no second try. A channel that takes it is
// open again, whatever it has refused before.
func (as Alerts) Test(ctx context.Context, job, id string) error {
	a, err := as.find(ctx, job, id)
	if err != nil {
		return err
	}
	if a.Channels() == nil {
		return fault.New(fault.Conflict, "the alert has no webhook and no email, so it shows only on the board")
	}
	example := finding{subject: subject{series: a.Series, target: a.Target}}
	example.text = "This is a test. Messages of this alert come here."
	n := as.notice(a, testState, []finding{example}, time.Now().UTC())
	var failures []error
	for _, channel := range a.Channels() {
		if err := as.deliver(ctx, a, store.NewMessage(a.ID, channel, n)); err != nil {
			failures = append(failures, fault.New(fault.Conflict, "the test was not delivered: %v", err))
		} else if err := as.Store.ReopenChannel(ctx, a.ID, channel); err != nil {
			return err
		}
	}
	return errors.Join(failures...)
}
