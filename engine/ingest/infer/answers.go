package infer

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/hint"
	"github.com/prequel/prequel/engine/ingest/cell"
	"github.com/prequel/prequel/engine/ingest/schema"
	"github.com/prequel/prequel/engine/ingest/sheet"
)

// looksLikeSales is true of a sheet with a column of amounts or of items, or with no measurement that is not whole.
func (in *inference) looksLikeSales() bool {
	if in.Sheet == nil {
		return false
	}
	hasFractions := func(column int) bool {
		return slices.ContainsFunc(in.Sheet.Sample(column), func(text string) bool {
			return cell.IsNumber(text) && !isWhole(text)
		})
	}
	return slices.ContainsFunc(in.Sheet.Names, (hint.Amount|hint.Total|hint.Item|hint.Price).Test) ||
		!slices.ContainsFunc(in.freeColumns(), hasFractions)
}

// waysToAddUp are the answers for a sheet with a row for each event, with the likeliest first.
func (in *inference) waysToAddUp(options map[string]any) (choices []fault.Choice) {
	for _, keys := range in.likelyKeys() {
		own := map[string]any{"duplicates": "sum", "gaps": cmp.Or(in.options.Gaps, "zero_to_now"), "series": keys}
		maps.Copy(own, options)
		each := keys
		if slices.Equal(keys, []string{"none"}) {
			each = nil
		}
		if options != nil {
			each = slices.Concat([]string{"day"}, each)
		}
		label := "Add them all up"
		if each != nil {
			label = "Add them up for each " + strings.Join(each, " and ")
		}
		choices = append(choices, fault.Choice{Label: label, Options: own})
	}
	return choices
}

// likelyKeys are the finest place with the finest item, each of them alone, and none. Where no name says which those
// are, the first labels stand for them.
func (in *inference) likelyKeys() (ways [][]string) {
	if in.Sheet == nil || len(in.options.Series) > 0 || in.earlier != nil {
		return [][]string{orNone(in.Schema.Series.Keys)}
	}
	keys := in.Schema.Series.Keys
	in.Schema.Series.Keys = nil // They are candidates like any other.
	labels := in.labelColumns()
	in.Schema.Series.Keys = keys
	labels = slices.DeleteFunc(labels, func(column int) bool {
		hints := hint.Of(in.Sheet.Names[column])
		_, isFlag := cell.Truth(in.Sheet.Cell(0, column))
		return hints&(hint.Place|hint.Item) == 0 && (isFlag || !in.Sheet.All(column, isFilled) ||
			hints&(hint.Event|hint.Remark|hint.Promotion|hint.SoldOut|hint.Time|hint.Cycle) != 0)
	})
	var chosen []int
	for _, kind := range []hint.Hint{hint.Place, hint.Item} {
		named := slices.DeleteFunc(slices.Clone(labels), func(column int) bool {
			return !kind.Test(in.Sheet.Names[column])
		})
		if len(named) > 0 {
			finest := slices.MaxFunc(named, func(a, b int) int { return in.countLevels(a) - in.countLevels(b) })
			chosen = append(chosen, finest)
		}
	}
	offer := func(columns ...int) {
		names := in.namesOf(slices.Sorted(slices.Values(columns)))
		if names != nil && !slices.ContainsFunc(ways, func(way []string) bool { return slices.Equal(way, names) }) {
			ways = append(ways, names)
		}
	}
	offer(chosen...)
	const fewestRows = 20 // for each value of an unnamed label
	for _, column := range labels {
		if len(chosen) < 2 && fewestRows*in.countLevels(column) <= in.Sheet.Rows() &&
			!slices.ContainsFunc(chosen, func(other int) bool { return in.determines(other, column) }) {
			chosen = slices.DeleteFunc(chosen, func(other int) bool { return in.determines(column, other) })
			chosen = append(chosen, column)
		}
	}
	offer(chosen...)
	for _, column := range slices.Backward(chosen) {
		offer(column)
	}
	return append(ways, orNone(nil))
}

func isFilled(text string) bool { return text != "" }

func orNone(keys []string) []string {
	if keys == nil {
		return []string{"none"}
	}
	return keys
}

// determines is true if one label settles another, as an item does its category.
func (in *inference) determines(column, other int) bool {
	s := in.Sheet
	_, pairs := schema.Group(s.Rows(), []*sheet.Coded{s.Code(column, s.Rows()), s.Code(other, s.Rows())})
	return pairs == in.countLevels(column)
}

// waysAsForecasts offer to take repeated times as forecasts, where another column has times too and the rows are
// no sales.
func (in *inference) waysAsForecasts() (choices []fault.Choice) {
	if in.Sheet == nil || in.Issues != nil || slices.ContainsFunc(in.Sheet.Names, hint.Event.Test) {
		return nil
	}
	for _, column := range in.freeColumns() {
		if name := in.Sheet.Names[column]; every(in.Sheet.Sample(column), cell.IsDate) {
			choice := fault.Answer("They are forecasts or reports, issued at the times in "+name, "issued", name)
			if member := slices.IndexFunc(in.Sheet.Names, hint.Member.Test); member >= 0 {
				choice.Options["member"] = in.Sheet.Names[member]
			}
			choices = append(choices, choice)
		}
	}
	return choices
}
