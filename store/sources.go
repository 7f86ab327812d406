package store

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/settings"
)

// SourceSpec says where a dataset's new rows come from.
type SourceSpec struct {
	Location     string          `json:"location" maxLength:"4000" doc:"A URL, or the absolute path of a folder or a file, beneath a prefix that the server allows."`
	Every        string          `json:"every" maxLength:"40" doc:"An ISO 8601 duration, such as PT15M or P1D."`
	ReviseWithin string          `json:"revise_within,omitempty" maxLength:"40" doc:"Accept changes to the readings that lie within this duration of the newest."`
	Options      settings.Values `json:"options,omitempty" doc:"Reading options for its files, besides the dataset's own."`
}

// Source is a dataset's, with how its fetches have gone.
type Source struct {
	Dataset string `json:"dataset"`
	SourceSpec
	HeaderName  string     `json:"header_name,omitempty" doc:"That of its secret header."`
	LastTry     *time.Time `json:"last_try"`
	LastSuccess *time.Time `json:"last_success"`
	NextTry     *time.Time `json:"next_try" doc:"Null while it is being fetched."`
	Failures    int        `json:"failures" doc:"How many tries in a row have failed."`
	Error       string     `json:"error,omitempty" doc:"Why the last one did."`
	Held        *HeldFile  `json:"held,omitempty" doc:"A file that has changed nothing, and waits for an answer."`

	// Header is a whole line, and a secret.
	Header string `json:"-"`
	// Seen tells the files that have been dealt with.
	Seen    map[string]string `json:"-"`
	edition string
}

// HeldFile says why a file waits.
type HeldFile struct {
	Name     string            `json:"name"`
	Digest   string            `json:"digest" doc:"The SHA-256 of its content."`
	Code     string            `json:"code" doc:"revises_past, unlike_dataset or cut_off if it can be accepted as it is."`
	Choices  []fault.Choice    `json:"choices,omitempty" doc:"Those of its question, if it raised one."`
	Accepted []string          `json:"accepted,omitempty" doc:"The codes of its earlier refusals, which have been overruled."`
	Options  settings.Values   `json:"options,omitempty" doc:"The answers to its earlier questions."`
	Marks    map[string]string `json:"marks" doc:"What tells it from other files, or from a later state of itself."`
}

// Source returns a dataset's.
func (s *Store) Source(ctx context.Context, dataset string) (Source, error) {
	return s.read(ctx).source(dataset)
}

func (s session) source(dataset string) (Source, error) {
	src := Source{Dataset: dataset}
	var spec, seen, held []byte
	var tried, succeeded, due int64
	err := s.row(`SELECT spec, header, edition, seen, tried_at, succeeded_at, failures, error, held,
		coalesce((SELECT due_at FROM chores WHERE kind = $2 AND subject = $1 AND busy_until = 0), 0)
		FROM sources WHERE dataset_id = $1`, dataset, FetchChore).
		Scan(&spec, &src.Header, &src.edition, &seen, &tried, &succeeded, &src.Failures, &src.Error, &held, &due)
	if err != nil {
		return src, orNotFound(err, "source for the dataset", dataset)
	}
	src.HeaderName, _, _ = strings.Cut(src.Header, ":")
	src.LastTry = timeOf(tried)
	src.LastSuccess = timeOf(succeeded)
	src.NextTry = timeOf(due)
	err = errors.Join(json.Unmarshal(spec, &src.SourceSpec), json.Unmarshal(seen, &src.Seen),
		json.Unmarshal(held, &src.Held))
	return src, err
}

// SetSource replaces a dataset's, and has it fetched at once.
func (s *Store) SetSource(
	ctx context.Context, dataset string, spec SourceSpec, header string, seen map[string]string,
) (src Source, err error) {
	err = s.write(ctx, func(tx session) error {
		if err := tx.lock("datasets", dataset, forShare); err != nil {
			return err
		}
		if _, err := tx.dataset(dataset); err != nil {
			return err
		}
		_, err := tx.exec(`INSERT INTO sources (dataset_id, spec, header, edition, seen, created_at)
			VALUES ($1, $2, $3, $4, $5, NOW) ON CONFLICT (dataset_id) DO UPDATE SET spec = $2, header = $3,
				edition = $4, seen = $5, error = '', held = 'null', held_content = NULL`,
			dataset, jsonText(spec), header, rand.Text(), jsonText(seen))
		if err == nil {
			err = s.schedule(tx, FetchChore, dataset)
		}
		if err == nil {
			src, err = tx.source(dataset)
		}
		return err
	})
	return src, err
}

// RequestFetch has a dataset's source fetched at once.
func (s *Store) RequestFetch(ctx context.Context, dataset string) (src Source, err error) {
	err = s.write(ctx, func(tx session) error {
		if err := s.schedule(tx, FetchChore, dataset); err != nil {
			return err
		}
		src, err = tx.source(dataset)
		return err
	})
	return src, err
}

// DeleteSource keeps the rows that it has brought.
func (s *Store) DeleteSource(ctx context.Context, dataset string) error {
	return s.urgently(ctx, func(tx session) error {
		if _, err := tx.source(dataset); err != nil {
			return err
		}
		if _, err := tx.exec(`DELETE FROM sources WHERE dataset_id = $1`, dataset); err != nil {
			return err
		}
		return s.judgeAlerts(tx, "j.dataset_id", dataset)
	})
}

// HeldContent returns that of the file which waits.
func (s *Store) HeldContent(ctx context.Context, dataset string) ([]byte, error) {
	content, err := single[[]byte](s.read(ctx).row(`SELECT held_content FROM sources
		WHERE dataset_id = $1 AND held <> 'null'`, dataset))
	return content, orNotFound(err, "file that waits for the dataset", dataset)
}

// ErrSourceChanged means that a user has changed a source since it was read.
var ErrSourceChanged = fault.New(fault.Conflict, "the source has changed meanwhile; look at it again")

// updateSource sets some columns, from $3 on, unless a user has changed the source since it was read.
func (s session) updateSource(src Source, assignments string, values ...any) error {
	updated, err := s.exec(`UPDATE sources SET `+assignments+` WHERE dataset_id = $1 AND edition = $2`,
		append([]any{src.Dataset, src.edition}, values...)...)
	if err == nil && updated == 0 {
		return ErrSourceChanged
	}
	return err
}

// SaveSeen stores a source's Seen.
func (c *Chore) SaveSeen(ctx context.Context, src Source) error {
	return c.write(ctx, func(tx session) error { return tx.updateSource(src, `seen = $3`, jsonText(src.Seen)) })
}

// EndFetch stores a source's Seen, Error and Held, with the content of that file. It has failed if it has an Error.
func (c *Chore) EndFetch(ctx context.Context, src Source, held []byte) error {
	outcome := `failures = 0, succeeded_at = NOW`
	if src.Error != "" {
		outcome = `failures = failures + 1`
	}
	return c.write(ctx, func(tx session) error {
		err := tx.updateSource(src, `tried_at = NOW, seen = $3, error = $4, held = $5, held_content = $6, `+outcome,
			jsonText(src.Seen), src.Error, jsonText(src.Held), held)
		if err != nil || src.Error == "" && src.Failures == 0 {
			return err
		}
		return c.store.judgeAlerts(tx, "j.dataset_id", src.Dataset)
	})
}

// AnswerHeld stores a source's Seen, Error and Held once a user has answered. With no file held, it is fetched again.
func (s *Store) AnswerHeld(ctx context.Context, src Source) (after Source, err error) {
	err = s.write(ctx, func(tx session) error {
		assignments := `seen = $3, error = $4, held = $5, edition = $6`
		if src.Held == nil {
			assignments += `, held_content = NULL`
		}
		err := tx.updateSource(src, assignments, jsonText(src.Seen), src.Error, jsonText(src.Held), rand.Text())
		if err == nil && src.Held == nil {
			err = s.schedule(tx, FetchChore, src.Dataset)
		}
		if err == nil {
			after, err = tx.source(src.Dataset)
		}
		return err
	})
	return after, err
}
