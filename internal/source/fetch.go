package source

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"iter"
	"maps"
	"time"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/internal/allow"
	"github.com/prequel/prequel/internal/duration"
	"github.com/prequel/prequel/store"
)

// file is a file at a source's location that has not been dealt with.
type file struct {
	name    string
	content []byte
	// encoding is the charset that its publisher declares, if any.
	encoding string
	// isSame says that only its marks are new.
	isSame bool
	// marks are what the source's Seen gains once it has.
	marks map[string]string
}

// files gives an error in place of one that cannot be had. It is not Internal if that is the location's fault.
func (s Sources) files(ctx context.Context, src store.Source) iter.Seq2[file, error] {
	if !allow.IsURL(src.Location) {
		return s.filesInFolder(ctx, src)
	}
	return func(yield func(file, error) bool) {
		if f, err := s.download(ctx, src); err != nil || f.marks != nil {
			yield(f, err)
		}
	}
}

// Fetch does a store.FetchTask, and returns the pause before the next.
func (s Sources) Fetch(ctx context.Context, task *store.BackgroundTask) (time.Duration, error) {
	const firstRetry = 10 * time.Second
	src, err := s.Store.Source(ctx, task.Subject)
	if err != nil {
		return 0, err
	}
	p, err := planOf(src.SourceSpec)
	if err != nil {
		return 0, err
	}
	d, err := s.Store.Dataset(ctx, src.Dataset)
	if err != nil || d.Question != nil { // A draft waits for its answer.
		return firstRetry, err
	}
	if u, refusal := s.Allowed.URL(src.Location); refusal == nil {
		if err := task.TalkTo(ctx, allow.Origin(u)); err != nil {
			return 0, err
		}
	}
	held, wait, err := s.takeFiles(ctx, task, &src)
	if err == nil {
		err = task.EndFetch(ctx, src, held)
	}
	switch {
	case errors.Is(err, store.ErrSourceChanged):
		return p.every, nil
	case src.Error == "":
		return p.every, err
	case src.Gone:
		return 0, err
	case src.Held != nil || src.PassedOver != "": // The publisher is there, and its next file may be sound.
		return max(wait, duration.Backoff(src.Failures+1, min(firstRetry, p.every), p.every)), err
	}
	return max(wait, duration.Backoff(src.Failures+1, min(firstRetry, p.every), max(p.every, time.Hour))), err
}

// takeFiles brings a source's Memory, Error, Gone and Held up to date. It returns the content of the first file that
// it could not take, and any pause that the publisher has asked for. The files after that one are still taken.
func (s Sources) takeFiles(
	ctx context.Context, task *store.BackgroundTask, src *store.Source,
) (held []byte, wait time.Duration, err error) {
	waiting, reason := src.Held, src.Error
	src.Error = ""
	src.Gone = false
	src.Held = nil
	for f, err := range s.files(ctx, *src) {
		isRead := err == nil
		isHalfAnswered := isRead && waiting != nil && waiting.Accepted != nil && waiting.Digest == digestOf(f.content)
		if isHalfAnswered && src.Error == "" { // It goes on waiting with its newest question.
			src.Held, src.Error, held = waiting, reason, f.content
			continue
		}
		if isRead && waiting != nil && waiting.Code == cutOff {
			err = s.learnLineEnds(ctx, src, f)
		}
		if err == nil {
			err = s.take(ctx, src, f, nil)
		}
		switch {
		case err == nil:
			maps.Copy(src.Seen, f.marks)
			if err := task.SaveMemory(ctx, *src); err != nil {
				return nil, 0, err
			}
		case fault.KindOf(err) == fault.Internal || ctx.Err() != nil:
			return nil, 0, err
		case src.Error != "":
		case isRead:
			hold(src, f, err)
			held = f.content
		default:
			answer, _ := errors.AsType[refusal](err)
			src.Error, src.Gone, wait = err.Error(), answer.isGone, answer.wait
		}
	}
	src.Error = cmp.Or(src.Error, src.PassedOver)
	return held, wait, nil
}

func digestOf(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }
