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

// Source is where a dataset's rows are fetched from, with how its fetches have gone.
type Source struct {
	Dataset string `json:"dataset"`
	SourceSpec
	HeaderName  string     `json:"header_name,omitempty" doc:"That of its secret header."`
	LastTry     *time.Time `json:"last_try"`
	LastSuccess *time.Time `json:"last_success"`
	NextTry     *time.Time `json:"next_try" doc:"Null while it is being fetched, or if it is gone."`
	Failures    int        `json:"failures" doc:"How many tries in a row have failed."`
	Error       string     `json:"error,omitempty" doc:"Why the last one did."`
	Gone        bool       `json:"gone,omitempty" doc:"The publisher has answered with a 410, so it is fetched again only on request."`
	Held        *HeldFile  `json:"held,omitempty" doc:"A file that has changed nothing, and waits for an answer."`

	// Header is a whole line, and a secret.
	Header  string `json:"-"`
	Memory  `json:"-"`
	edition string
}

// Memory is what a source knows of the files that its location has had.
type Memory struct {
	// Seen tells the files that have been dealt with.
	Seen map[string]string
	// OmitsLineEnd says that the last text which was taken as whole ended with no line break.
	OmitsLineEnd bool
	// PassedOver is why the location's newest file was refused, from when a user passes over it until another comes.
	PassedOver string
}

// HeldFile says why a file waits.
type HeldFile struct {
	Name     string            `json:"name"`
	Digest   string            `json:"digest" doc:"The SHA-256 of its content."`
	Code     string            `json:"code" doc:"revises_past, unlike_dataset or cut_off if it can be accepted as it is."`
	Choices  []fault.Choice    `json:"choices,omitempty" doc:"Those of its question, if it raised one."`
	Accepted []string          `json:"accepted,omitempty" doc:"The codes of its earlier refusals, which have been overruled."`
	Options  settings.Values   `json:"options,omitempty" doc:"The answers to its earlier questions."`
	Encoding string            `json:"encoding,omitempty" doc:"The one that its publisher declared."`
	Marks    map[string]string `json:"marks" doc:"What tells it from other files, or from a later state of itself."`
}

// Source returns a dataset's source.
func (s *Store) Source(ctx context.Context, dataset string) (Source, error) {
	return s.read(ctx).source(dataset)
}

func (s session) source(dataset string) (Source, error) {
	src := Source{Dataset: dataset}
	var spec, seen, held []byte
	var tried, succeeded, due int64
	err := s.row(`SELECT spec, header, edition, seen, tried_at, succeeded_at, failures, error, held,
		gone, omits_line_end, passed_over,
		coalesce((SELECT due_at FROM background_tasks WHERE kind = $2 AND subject = $1 AND busy_until = 0), 0)
		FROM sources WHERE dataset_id = $1`, dataset, FetchTask).
		Scan(&spec, &src.Header, &src.edition, &seen, &tried, &succeeded, &src.Failures, &src.Error, &held,
			&src.Gone, &src.OmitsLineEnd, &src.PassedOver, &due)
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

// SetSource replaces a dataset's source, and has it fetched at once. An error stays until a fetch has succeeded.
func (s *Store) SetSource(ctx context.Context, dataset string, wanted Source) (src Source, err error) {
	err = s.write(ctx, func(tx session) error {
		if err := tx.lock("datasets", dataset, forShare); err != nil {
			return err
		}
		if _, err := tx.dataset(dataset); err != nil {
			return err
		}
		_, err := tx.exec(`INSERT INTO sources
			(dataset_id, spec, header, edition, seen, omits_line_end, passed_over, created_at)
			VALUES ($1, $2, $3, $4, $5, $6, $7, NOW) ON CONFLICT (dataset_id) DO UPDATE SET spec = $2, header = $3,
				edition = $4, seen = $5, omits_line_end = $6, passed_over = $7, held = 'null', held_content = NULL`,
			dataset, jsonText(wanted.SourceSpec), wanted.Header, rand.Text(), jsonText(wanted.Seen),
			wanted.OmitsLineEnd, wanted.PassedOver)
		if err == nil {
			err = s.schedule(tx, FetchTask, dataset)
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
		if err := s.schedule(tx, FetchTask, dataset); err != nil {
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

// HeldContent returns the content of the file which waits.
func (s *Store) HeldContent(ctx context.Context, dataset string) ([]byte, error) {
	content, err := single[[]byte](s.read(ctx).row(`SELECT held_content FROM sources
		WHERE dataset_id = $1 AND held <> 'null'`, dataset))
	return content, orNotFound(err, "file that waits for the dataset", dataset)
}

// ErrSourceChanged means that a user has changed a source since it was read.
var ErrSourceChanged = fault.New(fault.Conflict, "the source has changed meanwhile; look at it again")

// updateSource stores a source's Memory and sets some further columns, from $6 on, unless a user has changed the
// source since it was read.
func (s session) updateSource(src Source, assignments string, values ...any) error {
	updated, err := s.exec(`UPDATE sources SET seen = $3, omits_line_end = $4, passed_over = $5`+assignments+`
		WHERE dataset_id = $1 AND edition = $2`,
		append([]any{src.Dataset, src.edition, jsonText(src.Seen), src.OmitsLineEnd, src.PassedOver}, values...)...)
	if err == nil && updated == 0 {
		return ErrSourceChanged
	}
	return err
}

// SaveMemory stores a source's Memory.
func (t *BackgroundTask) SaveMemory(ctx context.Context, src Source) error {
	return t.write(ctx, func(tx session) error { return tx.updateSource(src, "") })
}

// EndFetch stores a source's Memory, Error, Gone and Held, with the content of that file. The fetch has failed if the
// source has an Error.
func (t *BackgroundTask) EndFetch(ctx context.Context, src Source, held []byte) error {
	outcome := `failures = 0, succeeded_at = NOW`
	if src.Error != "" {
		outcome = `failures = failures + 1`
	}
	return t.write(ctx, func(tx session) error {
		err := tx.updateSource(src, `, tried_at = NOW, error = $6, gone = $7, held = $8, held_content = $9, `+outcome,
			src.Error, src.Gone, jsonText(src.Held), held)
		if err != nil || src.Error == "" && src.Failures == 0 {
			return err
		}
		return t.store.judgeAlerts(tx, "j.dataset_id", src.Dataset)
	})
}

// AnswerHeld stores a source's Memory, Error and Held once a user has answered. With no file held, the source is
// fetched again.
func (s *Store) AnswerHeld(ctx context.Context, src Source) (after Source, err error) {
	err = s.write(ctx, func(tx session) error {
		assignments := `, error = $6, held = $7, edition = $8`
		if src.Held == nil {
			assignments += `, held_content = NULL`
		}
		err := tx.updateSource(src, assignments, src.Error, jsonText(src.Held), rand.Text())
		if err == nil && src.Held == nil {
			err = s.schedule(tx, FetchTask, src.Dataset)
		}
		if err == nil {
			after, err = tx.source(src.Dataset)
		}
		return err
	})
	return after, err
}
