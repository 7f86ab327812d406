package experiment

import (
	"bytes"
	"maps"
	"slices"

	"github.com/prequel/prequel/engine/settings"
	"github.com/prequel/prequel/engine/table"
)

// Result is a job as far as it has got.
type Result struct {
	ID       string
	Settings settings.Values // as recorded
	Episodes int             // finished
	// Table returns what it reads. Only some kinds ask.
	Table func() (*table.Table, error)
}

// Values are those of some of its settings, as text.
func (r *Result) Values(keys []string) []string {
	values := make([]string, len(keys))
	for i, key := range keys {
		values[i] = settings.Text(r.Settings[key])
	}
	return values
}

// Partition joins the items that are alike, in the order of their first members.
func Partition[T any](items []T, alike func(a, b T) bool) (parts [][]T) {
	for _, item := range items {
		i := slices.IndexFunc(parts, func(part []T) bool { return alike(part[0], item) })
		if i < 0 {
			i = len(parts)
			parts = append(parts, nil)
		}
		parts[i] = append(parts[i], item)
	}
	return parts
}

// GroupBy joins the results that agree in some settings. They may be of any type that embeds a Result.
func GroupBy[T interface{ Values([]string) []string }](results []T, keys []string) [][]T {
	return Partition(results, func(a, b T) bool { return slices.Equal(a.Values(keys), b.Values(keys)) })
}

// differing leaves out what names a job or varies within a group, and what changes no result. A job lacks the keys of
// other models than its own, which is no further difference.
func differing(results []*Result) []string {
	keys := map[string]bool{}
	seen := settings.Values{}
	for _, r := range results {
		maps.Copy(seen, r.Settings)
	}
	for _, r := range results {
		for key, other := range seen {
			value, has := r.Settings[key]
			if (has || !r.Settings.Has("model")) && !bytes.Equal(value, other) {
				keys[key] = true
			}
		}
	}
	for _, key := range []string{"seed", "name", "follow", "preset", "paths", "trust_columns"} {
		delete(keys, key)
	}
	return append([]string{}, slices.Sorted(maps.Keys(keys))...)
}

// withoutRepeats keeps, of those with the same settings and seed, the one that has got furthest.
func withoutRepeats(results []*Result) []*Result {
	var furthest []*Result
	for _, same := range GroupBy(results, append(differing(results), "seed")) {
		furthest = append(furthest, slices.MaxFunc(same, func(a, b *Result) int { return a.Episodes - b.Episodes }))
	}
	return slices.DeleteFunc(slices.Clone(results), func(r *Result) bool { return !slices.Contains(furthest, r) })
}
