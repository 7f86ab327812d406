package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/json"
	"errors"
	"net/mail"
	"slices"
	"strings"
	"time"
)

// Channel is one receiver of an alert's messages: its webhook, or one of its addresses. Each channel has its own
// queue, so that none can hold up another.
type Channel string

// Webhook is the channel of a rule's URL.
const Webhook Channel = "webhook"

const mailScheme = "mailto:"

// Address returns the recipient of a channel that is one of mail.
func (c Channel) Address() (address string, isMail bool) {
	return strings.CutPrefix(string(c), mailScheme)
}

// Channels lists the channels of a rule that has been checked.
func (r Rule) Channels() (all []Channel) {
	if r.Webhook != "" {
		all = append(all, Webhook)
	}
	addresses, _ := mail.ParseAddressList(r.Email) // It is valid, or else empty.
	for _, address := range addresses {
		if channel := Channel(mailScheme + address.String()); !slices.Contains(all, channel) {
			all = append(all, channel)
		}
	}
	return all
}

// Message is a message that is still to be delivered.
type Message struct {
	// ID stays the same however often it is sent.
	ID        string
	Alert     string
	Channel   Channel
	Body      json.RawMessage
	Attempts  int
	CreatedAt time.Time
	// Wait is for how much longer its receiver has asked to be left alone.
	Wait time.Duration
}

// NewMessage returns a message with an id of its own.
func NewMessage(alert string, channel Channel, body any) Message {
	return Message{ID: "msg_" + rand.Text(), Alert: alert, Channel: channel, Body: json.RawMessage(jsonText(body))}
}

func (s *Store) addMessages(tx session, alert string, channel Channel, bodies []any) error {
	for _, body := range bodies {
		m := NewMessage(alert, channel, body)
		_, err := tx.exec(`INSERT INTO messages (alert_id, seq, id, channel, body, created_at)
			VALUES ($1, (SELECT coalesce(max(seq), 0) + 1 FROM messages WHERE alert_id = $1), $2, $3, $4, NOW)`,
			alert, m.ID, channel, string(m.Body))
		if err != nil {
			return err
		}
	}
	return s.scheduleSend(tx, alert, channel)
}

func (s *Store) scheduleSend(tx session, alert string, channel Channel) error {
	return s.schedule(tx, SendTask, alert+" "+string(channel))
}

// NextMessage returns the oldest message of a SendTask, or nil.
func (t *BackgroundTask) NextMessage(ctx context.Context) (*Message, error) {
	alert, channel, _ := strings.Cut(t.Subject, " ")
	m := &Message{Alert: alert, Channel: Channel(channel)}
	var created, wait int64
	err := t.store.read(ctx).row(`SELECT id, body, attempts, created_at,
		coalesce((SELECT not_before - NOW FROM refusals WHERE alert_id = $1 AND channel = $2), 0)
		FROM messages WHERE alert_id = $1 AND channel = $2 ORDER BY seq LIMIT 1`, alert, channel).
		Scan(&m.ID, (*[]byte)(&m.Body), &m.Attempts, &created, &wait)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	m.CreatedAt = time.UnixMilli(created)
	m.Wait = time.Duration(max(wait, 0)) * time.Millisecond
	return m, err
}

func (s session) deleteMessage(m *Message) error {
	_, err := s.exec(`DELETE FROM messages WHERE alert_id = $1 AND channel = $2 AND id = $3`, m.Alert, m.Channel, m.ID)
	return err
}

func (s session) deleteRefusal(alert string, channel Channel) error {
	_, err := s.exec(`DELETE FROM refusals WHERE alert_id = $1 AND channel = $2`, alert, channel)
	return err
}

// MarkDelivered takes a message out, and with it any refusal of its channel.
func (t *BackgroundTask) MarkDelivered(ctx context.Context, m *Message) error {
	return t.write(ctx, func(tx session) error {
		if err := tx.deleteMessage(m); err != nil {
			return err
		}
		return tx.deleteRefusal(m.Alert, m.Channel)
	})
}

// MarkRefused records why a message could not be delivered, and for how long its channel is to be left alone.
func (t *BackgroundTask) MarkRefused(ctx context.Context, m *Message, reason string, wait time.Duration) error {
	return t.write(ctx, func(tx session) error {
		counted, err := tx.exec(`UPDATE messages SET attempts = attempts + 1
			WHERE alert_id = $1 AND channel = $2 AND id = $3`, m.Alert, m.Channel, m.ID)
		if err != nil || counted == 0 { // Its alert has been deleted.
			return err
		}
		_, err = tx.exec(`INSERT INTO refusals (alert_id, channel, error, not_before) VALUES ($1, $2, $3, NOW + $4)
			ON CONFLICT (alert_id, channel) DO UPDATE SET error = excluded.error, not_before = excluded.not_before`,
			m.Alert, m.Channel, reason, wait.Milliseconds())
		return err
	})
}

// GiveUp takes out a message that has been refused. The refusal stays on show.
func (t *BackgroundTask) GiveUp(ctx context.Context, m *Message) error {
	return t.write(ctx, func(tx session) error { return tx.deleteMessage(m) })
}

// ReopenChannel forgets the refusal of a channel that works again, and has its waiting messages sent.
func (s *Store) ReopenChannel(ctx context.Context, alert string, channel Channel) error {
	return s.write(ctx, func(tx session) error {
		if err := s.scheduleSend(tx, alert, channel); err != nil {
			return err
		}
		return tx.deleteRefusal(alert, channel)
	})
}

// ClosedChannels tells which receivers have asked to be left alone just now.
func (s *Store) ClosedChannels(ctx context.Context) (isClosed func(alert string, channel Channel) bool, err error) {
	closed, err := list(s.read(ctx), single[string],
		`SELECT alert_id || ' ' || channel FROM refusals WHERE not_before > NOW`)
	return func(alert string, channel Channel) bool { return slices.Contains(closed, alert+" "+string(channel)) }, err
}
