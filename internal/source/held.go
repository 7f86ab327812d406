package source

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/settings"
	"github.com/prequel/prequel/internal/allow"
	"github.com/prequel/prequel/internal/catalog"
	"github.com/prequel/prequel/store"
)

// The codes of the refusals that a user can overrule.
const (
	cutOff        = "cut_off"
	revisesPast   = "revises_past"
	unlikeDataset = "unlike_dataset"
)

// take appends a file, unless it is in some doubt whose code has not been accepted. It brings the source's Memory up
// to date, but for the file's marks.
func (s Sources) take(ctx context.Context, src *store.Source, f file, accepted []string) error {
	if f.isSame {
		return nil
	}
	if f.content != nil {
		if err := s.appendFile(ctx, *src, f, accepted); err != nil {
			return err
		}
		src.OmitsLineEnd = stopsWithinLine(f.content)
	}
	src.PassedOver = ""
	return nil
}

func (s Sources) appendFile(ctx context.Context, src store.Source, f file, accepted []string) error {
	p, err := planOf(src.SourceSpec)
	if err == nil {
		err = checkNoPage(f.content)
	}
	if err == nil && stopsWithinLine(f.content) && !src.OmitsLineEnd && !slices.Contains(accepted, cutOff) {
		err = errCutOff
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
	if d.Options.Encoding == "" || f.encoding == utf8Name { // The dataset's may be what was declared of its first file.
		p.options.Encoding = cmp.Or(p.options.Encoding, f.encoding)
	}
	upload := ingest.Upload{File: f.content, Name: f.name, Options: p.options}
	_, _, err = s.Catalog.Append(asSource(ctx), src.Dataset, upload,
		catalog.Consent{
			Revise: slices.Contains(accepted, revisesPast), Confirm: slices.Contains(accepted, unlikeDataset),
			ReviseWithin: p.reviseWithin, Now: time.Now(),
		})
	return err
}

func checkNoPage(content []byte) error {
	kind := http.DetectContentType(content)
	if strings.HasPrefix(kind, "text/html") || strings.HasPrefix(kind, "text/xml") {
		return fault.Invalidf("it is a web page or a message and not a table, perhaps one that tells of an error")
	}
	return nil
}

// hold says in a source why a file waits.
func hold(src *store.Source, f file, doubt error) {
	src.Held = &store.HeldFile{
		Name: f.name, Digest: digestOf(f.content), Code: fault.CodeOf(doubt), Encoding: f.encoding, Marks: f.marks,
	}
	if question := fault.QuestionOf(doubt); question != nil {
		src.Held.Choices = question.Choices
	}
	reason := doubt.Error()
	cure := strings.LastIndex(reason, "; ")
	if cure >= 0 && slices.Contains([]string{revisesPast, unlikeDataset}, src.Held.Code) {
		reason = reason[:cure] // Its cure is for those who append by hand.
	}
	src.Error = fault.Quote(f.name) + " was not taken in: " + reason
}

// HeldFile returns the file that waits.
func (s Sources) HeldFile(ctx context.Context, dataset string) (name string, content []byte, err error) {
	src, err := s.Store.Source(ctx, dataset)
	if err != nil {
		return "", nil, err
	}
	name = "held"
	if src.Held != nil {
		name = src.Held.Name
	}
	content, err = s.Store.HeldContent(ctx, dataset)
	return name, content, err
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
	f := file{name: src.Held.Name, encoding: src.Held.Encoding, marks: src.Held.Marks}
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
	err = s.take(ctx, &src, f, accepted)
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

// Discard passes over the file that waits, until it changes. A location that has no newer file goes on failing
// meanwhile, since it still brings no rows.
func (s Sources) Discard(ctx context.Context, dataset, digest string) (store.Source, error) {
	src, err := s.withHeld(ctx, dataset, digest)
	if err != nil {
		return src, err
	}
	if allow.IsURL(src.Location) || !hasTakenNewerFile(src) {
		src.PassedOver = "it has no newer file than the one that was passed over (" + src.Error + ")"
	}
	return s.release(ctx, src)
}

func (s Sources) release(ctx context.Context, src store.Source) (store.Source, error) {
	maps.Copy(src.Seen, src.Held.Marks)
	src.Error = src.PassedOver
	src.Held = nil
	return s.Store.AnswerHeld(ctx, src)
}
