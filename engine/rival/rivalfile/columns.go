package rivalfile

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest/cell"
	"github.com/prequel/prequel/engine/ingest/sheet"
)

// columns says what a file's columns are for. A place is -1 if there is none.
type columns struct {
	series []int
	// horizon stands for the cutoff in Prequel's own tables.
	time, cutoff, horizon, target int
	models                        []model
	// words hold no number, such as a planner's comments.
	words []string
}

// model is the columns of one rival, by level.
type model struct {
	name    string
	byLevel map[float64]int
	// point is the column of its median, or else its plain one.
	point int
}

// firstOf returns the place of the first of some names that the file has, whatever its case.
func firstOf(s *sheet.Sheet, names ...string) int {
	for _, name := range names {
		if i := slices.IndexFunc(s.Names, func(own string) bool { return strings.EqualFold(own, name) }); i >= 0 {
			return i
		}
	}
	return -1
}

func findColumns(s *sheet.Sheet, job Job, fileName string) (c columns, err error) {
	c.time = firstOf(s, append(slices.Clone(job.TimeColumns), "ds", "time", "date")...)
	c.cutoff = firstOf(s, "cutoff")
	c.horizon = firstOf(s, "horizon")
	c.target = firstOf(s, "target")
	c.series = seriesColumns(s, job.Keys)
	switch {
	case c.time < 0:
		return c, fault.Invalidf(`no column has the time that is forecast; call it "ds" or "time"`)
	case c.cutoff < 0 && c.horizon < 0:
		return c, fault.Invalidf(`no column is called "cutoff"; add one, with the time of the last row that each ` +
			"forecast knew")
	case c.series == nil && len(job.Task.Series) > 1:
		return c, fault.Invalidf(`no column names the series; add %s, or "unique_id"`, fault.List(job.Keys))
	case c.target < 0 && len(job.Task.Targets) > 1:
		return c, fault.Invalidf(`the job has several targets; add a column "target" that says which is forecast`)
	}
	taken := append([]int{c.time, c.cutoff, c.horizon, c.target}, c.series...)
	others := slices.Concat(job.Inputs, job.Task.Targets,
		[]string{"y", "observed", "origin", "dataset_version", "index", sheet.UnnamedIndex})
	for place, name := range s.Names {
		switch bound := unlevelledBound.FindStringSubmatch(name); {
		case slices.Contains(taken, place) || slices.Contains(others, name) || countsRows(s, place):
		case s.All(place, func(text string) bool { return !cell.IsNumber(text) }):
			c.words = append(c.words, name)
		case bound != nil && (bound[1] == "" || slices.Contains(s.Names, bound[1])):
			return c, fault.Invalidf("%s does not say how likely its interval is; name an 80%% interval's columns "+
				"NAME-lo-80 and NAME-hi-80, where NAME has the point forecast", fault.Quote(name))
		default:
			c.add(s.Names, place, fileName)
		}
	}
	return c, c.check()
}

func seriesColumns(s *sheet.Sheet, keys []string) (places []int) {
	for _, key := range keys {
		places = append(places, firstOf(s, key))
	}
	if places != nil && !slices.Contains(places, -1) {
		return places
	}
	if place := firstOf(s, "unique_id", "series"); place >= 0 {
		return []int{place}
	}
	return nil
}

// countsRows is true of the index that pandas and R write first.
func countsRows(s *sheet.Sheet, column int) bool {
	return column == 0 && s.All(column, func(text string) bool {
		_, isWhole := cell.Integer(text)
		return isWhole
	}) && !strings.ContainsFunc(strings.TrimPrefix(strings.ToLower(s.Names[0]), "column"), isLetter)
}

func isLetter(r rune) bool { return r >= 'a' && r <= 'z' || r > 127 }

var (
	nixtlaQuantile  = regexp.MustCompile(`^(.+)-(lo|hi|q)-(\d+(?:\.\d+)?)$`)
	ownQuantile     = regexp.MustCompile(`^q?(0\.\d+)$`)
	unlevelledBound = regexp.MustCompile(`(?i)^(?:(.+)[-_. ])?(?:lower|upper|lwr|upr|lo|hi)$`)
)

// levelsAreFractions is true of a model with columns such as m-lo-0.8, and none of a level above 1.
func levelsAreFractions(names []string, model string) bool {
	return !slices.ContainsFunc(names, func(name string) bool {
		parts := nixtlaQuantile.FindStringSubmatch(name)
		return parts != nil && parts[1] == model && cell.Plain(parts[3]) >= 1
	})
}

// unlevelled is where a model has its plain column, which is the point forecast unless a median is given.
const unlevelled = 0

func (c *columns) add(names []string, place int, fileName string) {
	column := names[place]
	name, level := column, float64(unlevelled)
	if parts := nixtlaQuantile.FindStringSubmatch(column); parts != nil {
		percent, _ := strconv.ParseFloat(parts[3], 64) // The pattern has checked it.
		if levelsAreFractions(names, parts[1]) {
			percent *= 100
		}
		name = parts[1]
		level = map[string]float64{"lo": 0.5 - percent/200, "hi": 0.5 + percent/200, "q": percent / 100}[parts[2]]
	} else if parts := ownQuantile.FindStringSubmatch(column); parts != nil {
		name = fileName
		level, _ = strconv.ParseFloat(parts[1], 64)
	} else if column == "mean" {
		name = fileName
	} else if stem, isMedian := strings.CutSuffix(column, "-median"); isMedian {
		name = stem
		level = 0.5
	}
	k := slices.IndexFunc(c.models, func(m model) bool { return m.name == name })
	if k < 0 {
		k = len(c.models)
		c.models = append(c.models, model{name: name, byLevel: map[float64]int{}})
	}
	c.models[k].byLevel[math.Round(level*1e6)/1e6] = place
}

// check takes each model's point forecast out of its levels.
func (c *columns) check() error {
	if c.models == nil {
		return fault.Invalidf("no column has forecasts; add one for each model, under the model's name")
	}
	for k, m := range c.models {
		plain, hasPlain := m.byLevel[unlevelled]
		median, hasMedian := m.byLevel[0.5]
		if !hasPlain && !hasMedian {
			return fault.Invalidf("%s has intervals, but no point forecast", fault.Quote(m.name))
		}
		delete(m.byLevel, unlevelled)
		c.models[k].point = plain
		if hasMedian {
			c.models[k].point = median
		}
		for level := range m.byLevel {
			if level <= 0 || level >= 1 {
				return fault.Invalidf("%s has a level of 100%% or more", fault.Quote(m.name))
			}
		}
	}
	return nil
}
