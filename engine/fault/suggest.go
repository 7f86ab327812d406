package fault

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Quote shortens a user's text and quotes it, so that it is safe in a message or a log.
func Quote(text string) string {
	const longest = 60
	if runes := []rune(text); len(runes) > longest {
		text = string(runes[:longest]) + "…"
	}
	return fmt.Sprintf("%q", text)
}

// List quotes the first few names, separated by commas.
func List(names []string) string {
	const most = 12
	var quoted []string
	for _, name := range names[:min(len(names), most)] {
		quoted = append(quoted, Quote(name))
	}
	if len(names) > most {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(quoted, ", ")
}

// Suggest returns ` (did you mean "x"?)` for the name nearest to a misspelt one, or "" if none is near.
func Suggest(wrong string, names []string) string {
	best, bound := "", 3+min(len(wrong), 12)/4
	for _, name := range names {
		if max(len(wrong)-len(name), len(name)-len(wrong)) > bound {
			continue
		}
		if d := levenshtein.ComputeDistance(strings.ToLower(wrong), strings.ToLower(name)); d < min(bound, len(name)) {
			best, bound = name, d
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf(" (did you mean %s?)", Quote(best))
}
