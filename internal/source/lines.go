package source

import (
	"bytes"
	"context"
	"net/http"
	"regexp"
	"strings"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/store"
)

// errCutOff doubts a text that stops within a line, since its last number may have lost some digits.
var errCutOff = fault.Coded(cutOff, fault.Invalidf("it stops within a line, so it may be only half written"))

func isText(file []byte) bool { return strings.HasPrefix(http.DetectContentType(file), "text/") }

var jsonStart = regexp.MustCompile(`^\x{feff}?\s*(\{|\[\s*[\[{"\]])`)

func isJSON(file []byte) bool { return jsonStart.Match(file) }

// lastLine is what follows a text's last line break. It is empty for a file that is no text, and for JSON, which cannot
// be read if it is cut off.
func lastLine(file []byte) []byte {
	if !isText(file) || isJSON(file) {
		return nil
	}
	start := bytes.LastIndexAny(file, "\r\n") + 1
	if bytes.IndexByte(file, 0) >= 0 { // In UTF-16 a line break has two bytes.
		start = min(start+start%2, len(file))
	}
	return file[start:]
}

func stopsWithinLine(file []byte) bool { return len(bytes.Trim(lastLine(file), "\x00\x1a ")) > 0 }

// wholeLines is a file with no line that may have been cut off.
func wholeLines(file []byte) []byte {
	if !stopsWithinLine(file) {
		return file
	}
	return file[:len(file)-len(lastLine(file))]
}

// learnLineEnds is for a source whose waiting file stops within a line. If a newer file has that line whole, then the
// publisher writes no last line break.
func (s Sources) learnLineEnds(ctx context.Context, src *store.Source, newer file) error {
	waiting, err := s.Store.HeldContent(ctx, src.Dataset)
	if fault.KindOf(err) == fault.NotFound { // A user has just answered.
		return nil
	}
	doubted := lastLine(waiting)
	for line := range bytes.Lines(wholeLines(newer.content)) {
		if bytes.Equal(bytes.TrimRight(line, "\r\n"), doubted) {
			src.OmitsLineEnd = true
		}
	}
	return err
}
