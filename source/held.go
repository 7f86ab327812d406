package source

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/prequel/prequel/catalog"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/settings"
	"github.com/prequel/prequel/store"
)

// The codes of the refusals that a user can overrule.
const (
	cutOff        = "cut_off"
	revisesPast   = "revises_past"
	unlikeDataset = "unlike_dataset"
)

// take appends a file, unless it is in some doubt whose code has not been accepted.
func (s Sources) take(ctx context.Context, src store.Source, f file, accepted []string) error {
	if f.content == nil { // Only its marks are new.
		return nil
	}
	p, err := planOf(src.SourceSpec)
	if err == nil {
		err = checkNoPage(f.content)
	}
	if err == nil && !slices.Contains(accepted, cutOff) {
		err = s.checkWhole(ctx, src.Dataset, f.content)
	}
	if err != nil {
		return err
	}
	d, err := s.Store.Dataset(ctx, src.Dataset)
	if err != nil {
		return err
	}
	if d.Time == nil {
		return errNoTime
	}
	_, _, err = s.Catalog.Append(ctx, src.Dataset, ingest.Upload{File: f.content, Name: f.name, Options: p.options},
		catalog.Consent{
			Revise: slices.Contains(accepted, revisesPast), Confirm: slices.Contains(accepted, unlikeDataset),
			ReviseWithin: p.reviseWithin, Now: time.Now(),
		})
	return err
}

func checkNoPage(content []byte) error {
	kind := http.DetectContentType(content)
	isJSON := bytes.HasPrefix(content, []byte("{")) && json.Valid(content)
	if isJSON || strings.HasPrefix(kind, "text/html") || strings.HasPrefix(kind, "text/xml") {
		return fault.Invalidf("it is a web page or a message and not a table, perhaps one that tells of an error")
	}
	return nil
}

// checkWhole doubts a text that stops within a line, where the dataset's last file did not. Its last number may have
// lost some digits.
func (s Sources) checkWhole(ctx context.Context, dataset string, content []byte) error {
	isText := func(file []byte) bool { return strings.HasPrefix(http.DetectContentType(file), "text/") }
	endsLine := func(file []byte) bool {
		file = bytes.TrimRight(file, "\x00 ") // UTF-16 has a zero after it.
		return bytes.HasSuffix(file, []byte("\n")) || bytes.HasSuffix(file, []byte("\r"))
	}
	if len(content) == 0 || !isText(content) || endsLine(content) {
		return nil
	}
	last, err := s.Store.NewestFile(ctx, dataset)
	if err == nil && isText(last) && endsLine(last) {
		return fault.Coded(cutOff, fault.Invalidf("it stops within a line, so it may be only half written"))
	}
	return err
}

// hold says in a source why a file waits.
func hold(src *store.Source, f file, refusal error) {
	src.Held = &store.HeldFile{Name: f.name, Digest: digestOf(f.content), Code: fault.CodeOf(refusal), Marks: f.marks}
	if question := fault.QuestionOf(refusal); question != nil {
		src.Held.Choices = question.Choices
	}
	reason := refusal.Error()
	cure := strings.LastIndex(reason, "; ")
	if cure >= 0 && slices.Contains([]string{revisesPast, unlikeDataset}, src.Held.Code) {
		reason = reason[:cure] // Its cure is for those who append by hand.
	}
	src.Error = fault.Quote(f.name) + " was not taken in: " + reason
}

// withHeld makes sure that the file which waits is the one that the user has seen, unless the digest is empty.
func (s Sources) withHeld(ctx context.Context, dataset, digest string) (store.Source, error) {
	src, err := s.Store.Source(ctx, dataset)
	switch {
	case err != nil:
		return src, err
	case src.Held == nil:
		return src, fault.New(fault.Conflict, "no file waits any longer")
	case digest != "" && digest != src.Held.Digest:
		return src, store.ErrSourceChanged
	}
	return src, nil
}

// Accept appends the file that waits, in spite of the doubt that it raised, and with some further reading options.
// If it raises another, it goes on waiting with that.
func (s Sources) Accept(ctx context.Context, dataset, digest string, options settings.Values) (store.Source, error) {
	src, err := s.withHeld(ctx, dataset, digest)
	if err != nil {
		return src, err
	}
	f := file{name: src.Held.Name, marks: src.Held.Marks}
	f.content, err = s.Store.HeldContent(ctx, dataset)
	if err != nil {
		return src, err
	}
	if digestOf(f.content) != src.Held.Digest {
		return src, store.ErrSourceChanged
	}
	accepted := append([]string{src.Held.Code}, src.Held.Accepted...)
	answered := settings.Merge(src.Held.Options, options)
	src.Options = settings.Merge(src.Options, answered)
	if _, err := planOf(src.SourceSpec); err != nil {
		return src, err
	}
	err = s.take(ctx, src, f, accepted)
	switch {
	case err == nil:
		return s.release(ctx, src)
	case fault.KindOf(err) == fault.Internal:
		return src, err
	}
	hold(&src, f, err)
	src.Held.Accepted = accepted
	src.Held.Options = answered
	return s.Store.AnswerHeld(ctx, src)
}

// Discard passes over the file that waits, until it changes.
func (s Sources) Discard(ctx context.Context, dataset, digest string) (store.Source, error) {
	src, err := s.withHeld(ctx, dataset, digest)
	if err != nil {
		return src, err
	}
	return s.release(ctx, src)
}

func (s Sources) release(ctx context.Context, src store.Source) (store.Source, error) {
	maps.Copy(src.Seen, src.Held.Marks)
	src.Error = ""
	src.Held = nil
	return s.Store.AnswerHeld(ctx, src)
}
