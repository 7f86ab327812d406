package ingest

import (
	"math"
	"slices"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/hint"
	"github.com/prequel/prequel/engine/ingest/cell"
	"github.com/prequel/prequel/engine/ingest/schema"
	"github.com/prequel/prequel/engine/table"
)

// axis reads one part of the series' keys. It returns its values, in the direction of the file's, and each series'
// place among them.
func (r *gridReader) axis(part int) (values []float64, places []int, err error) {
	name := r.Schema.Series.Keys[part]
	var parsed []float64
	for _, key := range r.Keys {
		v, comma := cell.Number(key[part])
		if math.IsNaN(v) || r.options.Decimal == "comma" || math.Abs(v) > 720 && math.Abs(comma) <= 720 {
			v = comma
		}
		if math.IsNaN(v) {
			return nil, nil, fault.Invalidf("column %s: %s is not a number", fault.Quote(name), fault.Quote(key[part]))
		}
		parsed = append(parsed, v)
	}
	values = slices.Compact(slices.Sorted(slices.Values(parsed)))
	if hint.Has(name, hint.Longitude) {
		values = westToEast(values)
	} else if slices.Index(parsed, values[0]) > slices.Index(parsed, values[len(values)-1]) {
		slices.Reverse(values)
	}
	placeOf := map[float64]int{}
	for i, v := range values {
		placeOf[v] = i
	}
	for _, v := range parsed {
		places = append(places, placeOf[v])
	}
	return values, places, nil
}

// westToEast starts some sorted longitudes after their widest gap, if that is not the one where they wrap round.
func westToEast(sorted []float64) []float64 {
	start, widest := 0, 1.5*(sorted[0]+360-sorted[len(sorted)-1])
	for i := 1; i < len(sorted); i++ {
		if gap := sorted[i] - sorted[i-1]; gap > widest && widest > 0 {
			start, widest = i, gap
		}
	}
	return slices.Concat(sorted[start:], sorted[:start])
}

// pivot turns a row for each time and place into a row for each time.
func (r *gridReader) pivot() error {
	var names []string
	measured := slices.DeleteFunc(r.Numbers, func(c schema.Numbers) bool {
		return r.Schema.Column(c.Name).Type != table.Number || c.Name == "number" || c.Name == versionName
	})
	for _, c := range measured {
		names = append(names, c.Name)
	}
	if names == nil {
		return fault.Invalidf("no column holds numbers besides %s", fault.List(r.Schema.Index()))
	}
	variable, err := r.chooseVariable(names)
	var values [3][]float64
	var places [3][]int
	for part := 0; part < len(r.Schema.Series.Keys) && err == nil; part++ {
		values[part], places[part], err = r.axis(part)
	}
	var level int
	if values[2] != nil && err == nil {
		level, err = r.chooseLevel(fault.Quote(r.Schema.Series.Keys[2]), values[2])
	}
	if err != nil {
		return err
	}

	timeOf := make([]int32, len(r.Series))
	for row := range timeOf {
		timeOf[row] = int32(row)
	}
	r.Times = distinctTimes(r.Times, timeOf)
	rowOf := map[[3]int32]int{}
	for row, series := range r.Series {
		if values[2] == nil || places[2][series] == level {
			rowOf[[3]int32{timeOf[row], int32(places[0][series]), int32(places[1][series])}] = row
		}
	}
	layerOf := func(column int) (layer, error) {
		return func(time, down, across int) float64 {
			if row, isGiven := rowOf[[3]int32{int32(time), int32(down), int32(across)}]; isGiven {
				return measured[column].Values[row]
			}
			return math.NaN()
		}, nil
	}
	own, _ := layerOf(variable)
	f := field{table.Grid{Variable: names[variable], Latitudes: values[0], Longitudes: values[1]}, len(r.Times.Shown),
		[]layer{own}}
	if err := r.addCovariates(&f, names, layerOf); err != nil {
		return err
	}
	return r.takeField(f)
}
