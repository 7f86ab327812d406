package ingest

import (
	"cmp"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/hint"
	"github.com/prequel/prequel/engine/ingest/infer"
	"github.com/prequel/prequel/engine/ingest/schema"
	"github.com/prequel/prequel/engine/ingest/sheet"
	"github.com/prequel/prequel/engine/netcdf"
	"github.com/prequel/prequel/engine/table"
)

// axes places a variable's time, latitude and longitude among its dimensions, or has -1.
type axes struct{ time, latitude, longitude int }

// coordinates are the variables that give the values along a dimension, or one value, by their names.
type coordinates map[string]*netcdf.Variable

func (all coordinates) along(d netcdf.Dimension) bool {
	return all[d.Name] != nil && slices.Equal(all[d.Name].Dimensions, []netcdf.Dimension{d})
}

// versionName is the dimension along which ERA5 keeps its final and its provisional values, each where the other
// has none.
const versionName = "expver"

func (all coordinates) axesOf(v *netcdf.Variable) axes {
	place := func(is func(c *netcdf.Variable) bool) int {
		return slices.IndexFunc(v.Dimensions, func(d netcdf.Dimension) bool {
			return all.along(d) && is(all[d.Name])
		})
	}
	named := func(h hint.Hint) func(*netcdf.Variable) bool {
		return func(c *netcdf.Variable) bool {
			return slices.ContainsFunc([]string{c.Name, c.Texts["units"], c.Texts["standard_name"]}, h.Test)
		}
	}
	return axes{place((*netcdf.Variable).IsTime), place(named(hint.Latitude)), place(named(hint.Longitude))}
}

func (a axes) complete() bool {
	return min(a.time, a.latitude, a.longitude) >= 0 && a.time != a.latitude && a.time != a.longitude &&
		a.latitude != a.longitude
}

// readNetCDF needs no sheet, since the format describes itself.
func readNetCDF(file []byte, given infer.Given) (reading, error) {
	if given.Earlier != nil && !given.Earlier.IsNetCDF {
		return reading{}, fault.Invalidf("the dataset was read from a table, so its further rows must be " +
			"a table too, not NetCDF")
	}
	form := *cmp.Or(given.Earlier, &schema.Schema{IsNetCDF: true})
	r := gridReader{reading{infer.Proposal{Schema: &form}, new(schema.Rows)}, given.Options}
	if err := r.readVariable(file); err != nil {
		return reading{}, err
	}
	timeline, err := infer.Timeline(*r.Rows, r.Schema, given)
	r.Notes = append(r.Notes, timeline.Notes...)
	r.Count = len(r.Series)
	r.Round(form.Time.Rounding)
	r.Combine(&form)
	return r.reading, err
}

// readVariable reads one variable at one level.
func (r *gridReader) readVariable(file []byte) error {
	variables, err := netcdf.Read(file, sheet.MaxNestedBytes)
	if err != nil {
		return err
	}
	all, names := coordinates{}, []string{}
	for _, v := range variables {
		if v.Numeric() && (len(v.Dimensions) == 0 || len(v.Dimensions) == 1 && v.Dimensions[0].Name == v.Name) {
			all[v.Name] = v
		}
	}
	inFile := slices.Clone(variables)
	variables = slices.DeleteFunc(variables, func(v *netcdf.Variable) bool {
		return !v.Numeric() || !all.axesOf(v).complete() ||
			slices.ContainsFunc(v.Dimensions, func(d netcdf.Dimension) bool { return d.Length == 0 })
	})
	for _, v := range variables {
		names = append(names, v.Name)
	}
	if len(names) == 0 {
		return fault.Invalidf("no variable in the NetCDF file has values along a time with CF units, a latitude and " +
			"a longitude; a projected or curvilinear grid must be regridded first")
	}
	chosen, err := r.chooseVariable(names)
	if err != nil {
		return err
	}
	v := variables[chosen]
	a := all.axesOf(v)
	index, err := r.placeOtherDimensions(v, a, all)
	if err != nil {
		return err
	}
	along := func(axis int) *netcdf.Variable { return all[v.Dimensions[axis].Name] }
	f := field{
		table.Grid{
			Variable: v.Name, Units: v.Texts["units"], Latitudes: degrees(along(a.latitude)),
			Longitudes: degrees(along(a.longitude)),
		}, v.Dimensions[a.time].Length, []layer{netCDFLayer(v, a, index)},
	}
	if err := r.addNetCDFCovariates(&f, inFile, v, a, index); err != nil {
		return err
	}
	if slices.ContainsFunc(slices.Concat(f.Latitudes, f.Longitudes),
		func(v float64) bool { return !(math.Abs(v) <= 720) }) {
		return fault.Invalidf("some latitude or longitude is missing, or is not in degrees")
	}
	if f.times > table.MaxSteps {
		return fault.New(fault.TooLarge, "the file is beyond the limit of %d times", table.MaxSteps)
	}
	r.Schema.Time.Columns = []schema.TimeColumn{{Name: along(a.time).Name, Part: schema.Date}}
	if err := r.readMoments(along(a.time)); err != nil {
		return err
	}
	if !r.Schema.Time.IsCalendar {
		f.Calendar = strings.ToLower(along(a.time).Texts["calendar"])
	}
	if err := r.takeField(f); err != nil {
		return err
	}
	r.blankInvalid(v)
	return nil
}

// netCDFLayer reads a variable at an index, in which it fills in the axes. One with no time is the same at all times.
func netCDFLayer(v *netcdf.Variable, a axes, index []int) layer {
	versions := slices.IndexFunc(v.Dimensions, func(d netcdf.Dimension) bool { return d.Name == versionName })
	return func(time, row, column int) float64 {
		index[a.latitude], index[a.longitude] = row, column
		if a.time >= 0 {
			index[a.time] = time
		}
		for i := 0; versions >= 0 && i < min(2, v.Dimensions[versions].Length); i++ {
			index[versions] = i
			if !math.IsNaN(v.At(index...)) {
				break
			}
		}
		return v.At(index...)
	}
}

// addNetCDFCovariates reads the covariates on the dimensions of the main variable, and at its level.
func (r *gridReader) addNetCDFCovariates(
	f *field, variables []*netcdf.Variable, main *netcdf.Variable, a axes, mainIndex []int,
) error {
	axesIn := func(v *netcdf.Variable) axes {
		place := func(axis int) int { return slices.Index(v.Dimensions, main.Dimensions[axis]) }
		return axes{place(a.time), place(a.latitude), place(a.longitude)}
	}
	variables = slices.DeleteFunc(variables, func(v *netcdf.Variable) bool {
		return !v.Numeric() || axesIn(v).latitude < 0 || axesIn(v).longitude < 0
	})
	var names []string
	for _, v := range variables {
		names = append(names, v.Name)
	}
	return r.addCovariates(f, names, func(place int) (layer, error) {
		v := variables[place]
		index := make([]int, len(v.Dimensions))
		for i, d := range v.Dimensions {
			if shared := slices.Index(main.Dimensions, d); shared >= 0 {
				index[i] = mainIndex[shared]
			} else if d.Length != 1 {
				return nil, fault.Invalidf("covariates: %s varies along %s, and %s does not; keep one value of that",
					fault.Quote(v.Name), fault.Quote(d.Name), fault.Quote(main.Name))
			}
		}
		return netCDFLayer(v, axesIn(v), index), nil
	})
}

// blankInvalid takes values outside the variable's valid range as missing, if they are one or two
// codes. More than that show a range that has gone stale, as it does when units are converted.
func (r *gridReader) blankInvalid(v *netcdf.Variable) {
	var codes []float64
	for _, c := range r.Numbers[:r.Schema.Grid.Cells()] {
		for _, value := range c.Values {
			if !v.Valid(value) && !slices.Contains(codes, value) {
				codes = append(codes, value)
				if len(codes) > 2 {
					r.Notes.Add("invalid_kept", "Many values lie outside the range that the file declares as valid. "+
						"They are kept.")
					return
				}
			}
		}
	}
	for _, code := range codes {
		r.Notes.Add("invalid_missing", "Took %g, which lies outside the valid range, as missing.", code)
		for _, c := range r.Numbers[:r.Schema.Grid.Cells()] {
			for i := range c.Values {
				if c.Values[i] == code {
					c.Values[i] = math.NaN()
				}
			}
		}
	}
}

// degrees are in no more digits than a float32 has, as most files store them.
func degrees(v *netcdf.Variable) []float64 {
	values := v.Values()
	for i, value := range values {
		if value == float64(float32(value)) {
			values[i], _ = strconv.ParseFloat(strconv.FormatFloat(value, 'g', -1, 32), 64)
		}
	}
	return values
}

var levelName = regexp.MustCompile(`(?i)lev|pressure|isobaric|height|depth`)

// placeOtherDimensions returns an index with the level filled in. That is the one further dimension
// which is longer than 1, or else one that is named like a level.
func (r *gridReader) placeOtherDimensions(v *netcdf.Variable, a axes, all coordinates) (index []int, err error) {
	index, level := make([]int, len(v.Dimensions)), -1
	for i, d := range v.Dimensions {
		switch long := level >= 0 && v.Dimensions[level].Length > 1; {
		case i == a.time || i == a.latitude || i == a.longitude || d.Name == versionName:
		case d.Length > 1 && long:
			return nil, fault.Invalidf("%s varies along both %s and %s; keep one value of either",
				fault.Quote(v.Name), fault.Quote(v.Dimensions[level].Name), fault.Quote(d.Name))
		case d.Length > 1 || !long && levelName.MatchString(d.Name):
			level = i
		}
	}
	if level < 0 {
		return index, r.checkOnlyLevel(all)
	}
	d := v.Dimensions[level]
	levels := make([]float64, min(d.Length, 10_000))
	for i := range levels {
		levels[i] = float64(i + 1)
		if all.along(d) {
			levels[i] = all[d.Name].At(i)
		}
	}
	index[level], err = r.chooseLevel(all.describe(d.Name), levels)
	return index, err
}

// checkOnlyLevel is for a variable with no dimension of levels. Its file may give the one that it is at.
func (r *gridReader) checkOnlyLevel(all coordinates) (err error) {
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if len(all[name].Dimensions) == 0 && levelName.MatchString(name) {
			_, err = r.chooseLevel(all.describe(name), []float64{all[name].At()})
			return err
		}
	}
	if level := cmp.Or(r.Schema.Level, r.options.Level); level != "" {
		r.Notes.Add("level_assumed", "The file does not say what level it is at, so it is taken to be %s.", level)
	}
	return nil
}

func (all coordinates) describe(name string) string {
	if c := all[name]; c != nil && c.Texts["units"] != "" {
		return fault.Quote(name) + " in " + fault.Quote(c.Texts["units"])
	}
	return fault.Quote(name)
}

// readMoments gives dates, unless the calendar has days that ours lacks and the steps are shorter than months.
func (r *gridReader) readMoments(v *netcdf.Variable) error {
	moments, err := v.Moments()
	if err != nil {
		return err
	}
	first := moments[0]
	calendar := strings.ToLower(v.Texts["calendar"])
	monthly, sameDay := len(moments) > 1, first.Day <= 28
	for i, m := range moments[1:] {
		monthly = monthly && math.Abs(m.Days-moments[i].Days) >= 27
		sameDay = sameDay && m.Day == first.Day
	}
	if r.Schema.Grid == nil {
		r.Schema.Time.IsCalendar = monthly || !slices.Contains([]string{"360_day", "all_leap", "366_day"}, calendar)
		if monthly && sameDay && r.options.Step == "" { // The middles of months fall at noon or at midnight.
			r.Schema.Time.Rounding = schema.Rounding{Months: 1, Offset: int64(first.Day-1)*day +
				first.Clock.Microseconds()}
		}
	}
	r.Times.Calendar = r.Schema.Time.IsCalendar
	for _, m := range moments {
		if !r.Schema.Time.IsCalendar {
			r.Times.Shown = append(r.Times.Shown, int64(math.Round(m.Days*float64(table.Second))))
			continue
		}
		t, exists := m.Time()
		if !exists {
			t = time.Date(m.Year, time.Month(m.Month), 28, 0, 0, 0, 0, time.UTC)
		}
		r.Times.Shown = append(r.Times.Shown, t.UnixMicro())
	}
	if !r.Schema.Time.IsCalendar {
		r.Notes.Add("calendar_numbered", "The calendar is %s, so times are given as days since the year 0. "+
			"For seasons, set periods.", calendar)
	} else if (calendar == "noleap" || calendar == "365_day") && !monthly {
		r.Notes.Add("no_leap_days", "The calendar has no leap days, so each 29 February counts as missing.")
	}
	return nil
}
