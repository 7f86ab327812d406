package workbook

import (
	"bytes"
	"slices"
	"testing"

	. "github.com/prequel/prequel/internal/fixture"
)

func TestTheSameSheetsGiveTheSameBytes(t *testing.T) {
	t.Parallel()
	written := map[string]bool{}
	for range 50 {
		var sheets []Sheet
		for _, name := range []string{"a", "b", "c"} {
			sheets = append(sheets, Sheet{Name: name, Header: []string{name}, Rows: slices.Values([][]any{{1}})})
		}
		var file bytes.Buffer
		Check(Write(&file, sheets...))
		written[file.String()] = true
	}
	if len(written) != 1 {
		t.Errorf("%d different files", len(written))
	}
}
