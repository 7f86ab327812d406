package manual

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/ast"
)

// anchorOf follows GitHub's rule, so that a link to a heading works there too.
func anchorOf(heading string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == ' ':
			return '-'
		case r == '-' || r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r):
			return unicode.ToLower(r)
		}
		return -1
	}, heading)
}

// anchors counts those that a page has given out. It implements parser.IDs.
type anchors map[string]int

func (a anchors) Generate(heading []byte, _ ast.NodeKind) []byte {
	anchor := anchorOf(string(heading))
	earlier := a[anchor]
	a[anchor]++
	if earlier > 0 {
		return fmt.Appendf(nil, "%s-%d", anchor, earlier)
	}
	return []byte(anchor)
}

func (a anchors) Put(anchor []byte) { a[string(anchor)]++ }

// OfChart is the address of the paragraph on a chart, by the chart's title.
func OfChart(title string) string { return Root + "reference/charts.md#" + anchorOf(title) }

// SettingAnchor marks a setting's row. Reading options, and the settings that all jobs have, are of the kind "".
func SettingAnchor(kind, key string) string { return strings.TrimPrefix(kind+"-"+key, "-") }

// OfSetting is the address of that row.
func OfSetting(kind, key string) string {
	return Root + "reference/settings.md#" + SettingAnchor(kind, key)
}
