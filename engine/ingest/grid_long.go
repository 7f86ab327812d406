package ingest

import (
	"math"
	"regexp"
	"slices"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest/cell"
	"github.com/prequel/prequel/engine/table"
)

var levelColumn = regexp.MustCompile(`(?i)^(level|lev|plev|pressure_level|isobaricInhPa)$`)

// findGrid takes latitude, longitude and any level for the series, where their values make a lattice
// and the user has named no series. Scattered stations make none.
func (r *reader) findGrid() error {
	latitude := slices.IndexFunc(r.Names, latitudeName.MatchString)
	longitude := slices.IndexFunc(r.Names, longitudeName.MatchString)
	if r.form.settled() || r.form.time == nil || len(r.options.Series) > 0 || latitude < 0 || longitude < 0 {
		return nil
	}
	rows := map[string]bool{}
	columns := map[string]bool{}
	places := map[[2]string]bool{}
	for row := range r.Rows() {
		place := [2]string{r.Cell(row, latitude), r.Cell(row, longitude)}
		rows[place[0]], columns[place[1]], places[place] = true, true, true
	}
	n := len(places)
	if len(rows) > 1 && len(columns) > 1 && 2*n >= 3*max(len(rows), len(columns)) && 10*n >= len(rows)*len(columns) {
		r.form.longGrid = true
		r.options.Series = []string{r.Names[latitude], r.Names[longitude]}
		if level := slices.IndexFunc(r.Names, levelColumn.MatchString); level >= 0 {
			r.options.Series = append(r.options.Series, r.Names[level])
		}
	}
	return nil
}

// axis reads one of the columns that place a row. It returns its values, in the direction of the
// file's, and each row's place among them.
func (r *reader) axis(name string) (values []float64, places []int, err error) {
	column := r.column(name)
	parsed := make([]float64, r.Rows())
	first := map[float64]int{}
	for row := range parsed {
		point, comma := cell.Number(r.label(row, column))
		parsed[row] = point
		if math.IsNaN(point) || r.options.Decimal == "comma" || math.Abs(point) > 720 && math.Abs(comma) <= 720 {
			parsed[row] = comma
		}
		if math.IsNaN(parsed[row]) {
			return nil, nil, fault.Invalidf("%s: %s is not a number",
				r.Place(row, column), fault.Quote(r.Cell(row, column)))
		}
		if _, seen := first[parsed[row]]; !seen {
			first[parsed[row]] = row
			values = append(values, parsed[row])
		}
	}
	slices.Sort(values)
	if longitudeName.MatchString(name) {
		values = westToEast(values)
	} else if first[values[0]] > first[values[len(values)-1]] {
		slices.Reverse(values)
	}
	for i, v := range values {
		first[v] = i
	}
	for _, v := range parsed {
		places = append(places, first[v])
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
func (r *reader) pivot() error {
	if !r.form.longGrid {
		return nil
	}
	var names []string
	measured := slices.DeleteFunc(r.columns, func(c numbers) bool {
		return r.form.columns[c.name].kind != "number" || c.name == "number" || c.name == versionName
	})
	for _, c := range measured {
		names = append(names, c.name)
	}
	if names == nil {
		return fault.Invalidf("no column holds numbers besides %s", fault.List(r.form.places()))
	}
	variable, err := r.chooseVariable(names)
	if err != nil {
		return err
	}
	var values [3][]float64
	var places [3][]int
	for i, name := range r.form.seriesColumns {
		values[i], places[i], err = r.axis(name)
		if err != nil {
			return err
		}
	}
	level := 0
	if values[2] != nil {
		level, err = r.chooseLevel(fault.Quote(r.form.seriesColumns[2]), values[2])
		if err != nil {
			return err
		}
	}

	// Rows that shared a time and a place have been combined by now, so each is found by its line.
	rowOf := map[int]int{}
	times := map[int64]int{}
	byPlace := map[[3]int32]int{}
	all := r.stamps
	for row := range r.Rows() {
		rowOf[r.Line(row)] = row
	}
	r.stamps.Shown, r.stamps.Offsets = nil, nil
	for i, line := range r.lines {
		if _, seen := times[all.Instant(i)]; !seen {
			times[all.Instant(i)] = len(times)
			r.stamps.Shown = append(r.stamps.Shown, all.Shown[i])
			if all.Offsets != nil {
				r.stamps.Offsets = append(r.stamps.Offsets, all.Offsets[i])
			}
		}
		if row := rowOf[line]; values[2] == nil || places[2][row] == level {
			byPlace[[3]int32{
				int32(times[all.Instant(i)]), int32(places[0][row]), int32(places[1][row]),
			}] = i
		}
	}
	layerOf := func(column int) (layer, error) {
		return func(time, row, across int) float64 {
			if i, given := byPlace[[3]int32{int32(time), int32(row), int32(across)}]; given {
				return measured[column].values[i]
			}
			return math.NaN()
		}, nil
	}
	own, _ := layerOf(variable)
	f := field{table.Grid{Variable: names[variable], Latitudes: values[0], Longitudes: values[1]}, len(times),
		[]layer{own}}
	if err := r.addCovariates(&f, names, layerOf); err != nil {
		return err
	}
	count := r.count
	err = r.takeField(f)
	r.count = count
	return err
}
