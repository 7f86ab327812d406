package assimilate

import (
	"fmt"
	"slices"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/forecast"
)

func levelName(level float64) string { return fmt.Sprintf("q%g", level) }

// QuantileNames returns the names of a summary's Quantiles and then of its Extra ones, which are at some levels.
func QuantileNames(extra []float64) (names []string) {
	for i := range forecast.QuantileCount {
		names = append(names, levelName(forecast.QuantileLevel(i)))
	}
	for _, level := range extra {
		names = append(names, levelName(level))
	}
	return names
}

// ExtraLevels puts some quantile levels in order, and leaves out repeats and the usual ones.
func ExtraLevels(levels []float64) ([]float64, error) {
	const most, farthest = 100, 0.001
	isTooFar := func(p float64) bool { return p < farthest || p > 1-farthest }
	if len(levels) > most || slices.ContainsFunc(levels, isTooFar) {
		return nil, fault.Invalidf("quantiles takes up to %d levels from %g to %g", most, farthest, 1-farthest)
	}
	usual := QuantileNames(nil)
	levels = slices.Compact(slices.Sorted(slices.Values(levels)))
	return slices.DeleteFunc(levels, func(p float64) bool { return slices.Contains(usual, levelName(p)) }), nil
}

// QuantilesOf lists a summary's quantiles in the order of their names.
func QuantilesOf(s forecast.Summary) []float64 { return append(s.Quantiles[:], s.Extra...) }
