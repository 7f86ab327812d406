package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/json"
	"errors"
	"strings"
	"time"
)

// Channel is a way to tell of an alert.
type Channel string

// The channels.
const (
	Webhook Channel = "webhook"
	Email   Channel = "email"
)

// Channels lists those that a rule has.
func (r Rule) Channels() (all []Channel) {
	if r.Webhook != "" {
		all = append(all, Webhook)
	}
	if r.Email != "" {
		all = append(all, Email)
	}
	return all
}

// Message is one that is still to be delivered.
type Message struct {
	// ID stays the same however often it is sent.
	ID        string
	Alert     string
	Channel   Channel
	Body      json.RawMessage
	Attempts  int
	CreatedAt time.Time
}

// NewMessage returns one with an id of its own.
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
	return s.schedule(tx, SendChore, alert+" "+string(channel))
}

// NextMessage returns the oldest of a SendChore's, or nil.
func (c *Chore) NextMessage(ctx context.Context) (*Message, error) {
	alert, channel, _ := strings.Cut(c.Subject, " ")
	m := &Message{Alert: alert, Channel: Channel(channel)}
	var created int64
	err := c.store.read(ctx).row(`SELECT id, body, attempts, created_at FROM messages
		WHERE alert_id = $1 AND channel = $2 ORDER BY seq LIMIT 1`, alert, channel).
		Scan(&m.ID, (*[]byte)(&m.Body), &m.Attempts, &created)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	m.CreatedAt = time.UnixMilli(created)
	return m, err
}

// DropMessage takes out one that has been delivered, or given up.
func (c *Chore) DropMessage(ctx context.Context, m *Message) error {
	return c.write(ctx, func(tx session) error {
		_, err := tx.exec(`DELETE FROM messages WHERE alert_id = $1 AND id = $2`, m.Alert, m.ID)
		return err
	})
}

// FailMessage records why one could not be delivered.
func (c *Chore) FailMessage(ctx context.Context, m *Message, reason string) error {
	return c.write(ctx, func(tx session) error {
		_, err := tx.exec(`UPDATE messages SET attempts = attempts + 1, error = $3 WHERE alert_id = $1 AND id = $2`,
			m.Alert, m.ID, reason)
		return err
	})
}
