package experiment

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"github.com/prequel/prequel/engine/settings"
	"github.com/prequel/prequel/engine/table"
)

// Result is a job as far as it has got.
type Result struct {
	ID       string
	Settings settings.Values // as recorded
	// Requested are the same without those that were left to be worked out.
	Requested settings.Values
	Episodes  int // finished
	// Table returns what it reads. Only some kinds ask.
	Table func() (*table.Table, error)
}

// Values returns the values of some of a result's settings, as text. A setting that it neither recorded nor was given
// is empty.
func (r *Result) Values(keys []string) []string {
	values := make([]string, len(keys))
	for i, key := range keys {
		values[i] = cmp.Or(settings.Text(r.Settings[key]), settings.Text(r.Requested[key]))
	}
	return values
}

// Label has each of some keys with its value, as in "hidden=8".
func (r *Result) Label(keys []string) (parts []string) {
	for i, value := range r.Values(keys) {
		parts = append(parts, keys[i]+"="+cmp.Or(value, "none"))
	}
	return parts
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

// differing lists the keys in which some results' settings differ, a key that one lacks among them. It leaves out what
// names a job or varies within a group, and what changes no result.
func differing(results []*Result, settingsOf func(*Result) settings.Values) (keys []string) {
	seen := settings.Values{}
	for _, r := range results {
		maps.Copy(seen, settingsOf(r))
	}
	for key, value := range seen {
		differs := func(r *Result) bool { return !bytes.Equal(settingsOf(r)[key], value) }
		isIdle := slices.Contains([]string{"seed", "name", "follow", "preset", "paths", "trust_columns"}, key)
		if !isIdle && slices.ContainsFunc(results, differs) {
			keys = append(keys, key)
		}
	}
	return keys
}

func recorded(r *Result) settings.Values  { return r.Settings }
func requested(r *Result) settings.Values { return r.Requested }

// varied lists the keys that the user has varied to some effect, and none that only follows from them. An automatic
// value joins them only if nothing else tells two jobs apart, as when they were started on different rows.
func varied(results []*Result) []string {
	effective := differing(results, recorded)
	keys := slices.DeleteFunc(differing(results, requested), func(key string) bool {
		return !slices.Contains(effective, key)
	})
	for _, group := range GroupBy(results, keys) {
		keys = append(keys, differing(group, recorded)...)
	}
	slices.Sort(keys)
	return append([]string{}, slices.Compact(keys)...)
}

// withoutRepeats keeps, of the jobs with the same settings and seed, the one that has got furthest.
func withoutRepeats(results []*Result) []*Result {
	var furthest []*Result
	for _, same := range GroupBy(results, append(varied(results), "seed")) {
		furthest = append(furthest, slices.MaxFunc(same, func(a, b *Result) int { return a.Episodes - b.Episodes }))
	}
	return slices.DeleteFunc(slices.Clone(results), func(r *Result) bool { return !slices.Contains(furthest, r) })
}
