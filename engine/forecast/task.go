package forecast

import (
	"cmp"
	"math"
	"slices"

	"github.com/prequel/prequel/engine/holiday"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/table"
)

// Roles say what a table's columns are for.
type Roles struct {
	Targets  []string   `json:"targets" auto:"every numeric column that varies, has no other role and does not run ahead of the others" doc:"The columns to forecast."`
	Known    []string   `json:"known,omitempty" auto:"none if targets are given, else the columns that run ahead of the others by the horizon" doc:"Covariates whose values are known in advance: numbers, or text such as the kind of a promotion."`
	Past     []string   `json:"past,omitempty" doc:"Covariates whose values are known up to now: numbers or text."`
	Levels   [][]string `json:"levels,omitempty" auto:"the ordinary one is a blank if a tenth of the rows are, else the commonest" doc:"For each covariate of text, a list: its name, its ordinary value, and then the values that get an input of their own."`
	Static   []string   `json:"static,omitempty" doc:"Columns that describe a series and do not change. A new series borrows from those that are like it."`
	Censored string     `json:"censored,omitempty" doc:"A column that is true where the value is only a lower bound, as sales are when sold out."`
	Holidays string     `json:"holidays,omitempty" doc:"A country or region, such as US or DE-BY, or a column that holds one for each series."`
	// Indices are the columns that a declared model indexes its parameters by.
	Indices []string `json:"-"`
}

// MostPeriods bounds a task's periods.
const MostPeriods = 8

// LongestPeriod bounds the length of a period, in steps.
const LongestPeriod = 1_000_000

// Task is what is to be forecast, and in which episodes it is learned. It shares its values with its table.
type Task struct {
	// Roles name the columns. For a whole grid, the Targets are its cells. Known and Past hold numbers, which may be
	// flags that stand for text.
	Roles
	// Categories are the known covariates of text.
	Categories []Category
	// Groupings list the columns that each kind of group is formed by.
	Groupings [][]string
	Timeline  table.Timeline
	// Grid is nil unless the targets are all its cells.
	Grid *table.Grid
	// GridCovariates has the values of each cell of each of the grid's covariates.
	GridCovariates [][]table.Values
	Series         []Series
	// YesNo says, of each target, whether its file gave it as yes and no.
	YesNo []bool
	// Units are what the file wrote after each target's numbers, such as %.
	Units []string
	Meanings
	// Revisions is nil unless some target gets revised. OpenSteps is then how many of the last steps are a nowcast.
	Revisions *Revisions
	OpenSteps int
	// Steps is the number of time steps in the table. Length is the number up to the newest observation of a target.
	Steps, Length int

	// Horizon is how many steps ahead a forecast goes. Each of them is a lead.
	Horizon int
	// Episode is how many steps are learned together, and Holdout how many at the end never are.
	Episode, Holdout int
	// Periods are the lengths of the seasonal cycles, in steps.
	Periods       []float64
	AllowNegative bool
	Scoring       Scoring
	// Describe returns each item's one value of a column, as table.Table.Static does.
	Describe func(column string) ([]string, error)
	// FillsBlanks says that the forecaster needs no known covariate's value before a series' Reach.
	FillsBlanks bool
	drawsBlanks bool
	// Noise names the draws of a forecaster that carries a random state, and those that several series share.
	Noise random.Key
}

// Series is one series' columns by role, and how far they reach.
type Series struct {
	Name                 string
	Targets, Known, Past []table.Values
	// Vintages are by known covariate. Those at the end that have none may be left out.
	Vintages [][]table.Vintage
	// Reports are by target. A group has none.
	Reports [][]table.Report
	// Codes has a list for each of the Categories, and Static a value for each column in that role.
	Codes  []table.Codes
	Static []string
	// Censored is above 0 where the targets are lower bounds.
	Censored table.Values
	Holidays holiday.Place
	// Source is an item's place among its table's series. An item is any series but a group.
	Source int
	// Members are the items that a group sums. Groups are an item's own, one for each of the Groupings.
	Members, Groups []int
	// Its targets are observed within the steps [First, End). End is 0 if they never are.
	First, End int
	// Begins is the first step with a value in any role.
	Begins int
	// Reach is the first step that no forecast can cover, for lack of a known covariate.
	Reach int
	// IsLaunch is true of an item that has no value yet, and is forecast from the items that are like it, and of a
	// group that has only such.
	IsLaunch bool

	firsts, firstNegatives []int // by target
	firstOfNegatives       int   // of any target
}

// Origin is a point from which to forecast: Step steps of a series are known.
type Origin struct {
	Series, Step int
	// Scenario, unless it is nil, stands in for the known covariates from there on. See KnownBetween.
	Scenario *Scenario
}

// NewTask gives some of a table's columns their roles. The caller sets what comes after Length, and then calls
// AddTexts if any covariate is text.
func NewTask(data *table.Table, roles Roles) (*Task, error) {
	roles.Known = slices.DeleteFunc(slices.Clone(roles.Known), data.IsText)
	roles.Past = slices.DeleteFunc(slices.Clone(roles.Past), data.IsText)
	t := &Task{Roles: roles, Timeline: data.Timeline, Steps: data.Steps, Describe: data.Static}
	var columns []int
	for _, name := range slices.Concat(roles.Targets, roles.Known, roles.Past) {
		column, err := data.Column(name)
		if err != nil {
			return nil, err
		}
		columns = append(columns, column)
	}
	units := map[string]string{}
	for _, c := range data.Summary.Columns {
		units[c.Name] = c.Unit
	}
	for _, name := range roles.Targets {
		t.YesNo = append(t.YesNo, slices.Contains(data.YesNo, name))
		t.Units = append(t.Units, units[name])
	}
	for place, source := range data.Series {
		values := make([]table.Values, len(columns))
		for i, column := range columns {
			values[i] = source.Values(column)
		}
		covariates := values[len(roles.Targets):]
		s := Series{
			Name:    source.Name(),
			Source:  place,
			Targets: values[:len(roles.Targets):len(roles.Targets)],
			Known:   covariates[:len(roles.Known):len(roles.Known)],
			Past:    covariates[len(roles.Known):],
		}
		for k := 0; k < len(roles.Known) && len(source.Vintages) > 0; k++ {
			s.Vintages = append(s.Vintages, source.Vintages[roles.Known[k]])
		}
		s.Reports = make([][]table.Report, len(roles.Targets))
		for target := 0; target < len(roles.Targets) && len(source.Reports) > 0; target++ {
			s.Reports[target] = source.Reports[roles.Targets[target]]
		}
		s.measure()
		t.Series = append(t.Series, s)
		t.Length = max(t.Length, s.End)
	}
	err := cmp.Or(t.readStatic(data), t.readCensored(data), t.readHolidays(data))
	t.findLaunches()
	return t, err
}

func (s *Series) measure() {
	s.First = math.MaxInt
	s.firsts = nil
	s.firstNegatives = nil
	s.firstOfNegatives = math.MaxInt
	for _, target := range s.Targets {
		first, end := target.Span()
		s.First = min(s.First, first)
		s.End = max(s.End, end)
		s.firsts = append(s.firsts, first)
		negative := firstNegative(target)
		s.firstNegatives = append(s.firstNegatives, negative)
		s.firstOfNegatives = min(s.firstOfNegatives, negative)
	}
	s.Begins = s.First
	for _, covariate := range slices.Concat(s.Known, s.Past) {
		first, _ := covariate.Span()
		s.Begins = min(s.Begins, first)
	}
	s.Reach = math.MaxInt
	for _, covariate := range s.Known {
		_, end := covariate.Span()
		s.Reach = min(s.Reach, end)
	}
}

func firstNegative(values table.Values) int {
	if i := slices.IndexFunc(values.Data, func(v float64) bool { return v < 0 }); i >= 0 {
		return values.Start + i
	}
	return math.MaxInt
}

// FirstOf is the step of a target's first observation.
func (s *Series) FirstOf(target int) int { return s.firsts[target] }

// WasNegative reports whether a target has been so before a step.
func (s *Series) WasNegative(target, step int) bool { return s.firstNegatives[target] < step }

// Variables are the Targets or, for a whole grid, its one name.
func (t *Task) Variables() []string {
	if t.Grid != nil {
		return []string{t.Grid.Variable}
	}
	return t.Targets
}

// SeriesNames lists each series' Name.
func (t *Task) SeriesNames() []string {
	names := make([]string, len(t.Series))
	for i, s := range t.Series {
		names[i] = s.Name
	}
	return names
}

// Training is the number of steps that are learned from.
func (t *Task) Training() int { return t.Length - t.Holdout }

// Observations is about how many steps of all the series are learned from.
func (t *Task) Observations() (count int) {
	for _, s := range t.Series {
		count += max(min(s.End, t.Training())-min(s.First, s.End), 0)
	}
	return count
}

// Episodes is their number, an incomplete last one included.
func (t *Task) Episodes() int { return (t.Training() + t.Episode - 1) / t.Episode }

// StepsOf returns the steps [from, to) of an episode. Episodes count from 1, and steps from 0.
func (t *Task) StepsOf(episode int) (from, to int) {
	return (episode - 1) * t.Episode, min(episode*t.Episode, t.Training())
}

// HeldOut returns the steps [from, to) that are held out.
func (t *Task) HeldOut() (from, to int) { return t.Training(), t.Length }

// Origins lists the origins at the multiples of every in [from, to), in each series that has begun by then.
func (t *Task) Origins(from, to, every int) (origins []Origin) {
	for step := (max(from, 1) + every - 1) / every * every; step < to; step += every {
		for i := range t.Series {
			if step > t.Series[i].First {
				origins = append(origins, Origin{Series: i, Step: step})
			}
		}
	}
	return origins
}

// NewestOrigin returns the origin just after a series' newest observation. With groups, all series that are still
// active have the same one, so that their forecasts add up. A launch has it too.
func (t *Task) NewestOrigin(series int) Origin {
	if at := (Origin{Series: series, Step: t.Length}); t.Series[series].IsLaunch ||
		t.Groupings != nil && t.IsActive(at) {
		return at
	}
	return Origin{Series: series, Step: t.Series[series].End}
}

// HasBegun reports whether a target has been observed before an origin, or is being launched there.
func (t *Task) HasBegun(at Origin, target int) bool {
	return at.Step > t.Series[at.Series].firsts[target] || t.isLaunchedAt(at)
}

// Observation returns a target's value at a step, or NaN.
func (t *Task) Observation(series, target, step int) float64 {
	return t.Series[series].Targets[target].At(step)
}

// Newest returns a target's newest value before an origin, or NaN.
func (t *Task) Newest(at Origin, target int) float64 {
	for step := at.Step - 1; step >= t.Series[at.Series].firsts[target]; step-- {
		if v := t.Observation(at.Series, target, step); table.Observed(v) {
			return v
		}
	}
	return math.NaN()
}

// Floor is 0 until a target has been seen to be negative, or any cell of its grid. A forecast goes below it only on
// evidence.
func (t *Task) Floor(at Origin, target int) float64 {
	s := &t.Series[at.Series]
	if t.AllowNegative || s.WasNegative(target, at.Step) || t.Grid != nil && s.firstOfNegatives < at.Step {
		return math.Inf(-1)
	}
	return 0
}

// Difference names what keeps two tasks' scores from being compared: "targets", "data" or "horizon".
// It is empty if both forecast the same observations equally far ahead.
func (t *Task) Difference(other *Task) string {
	sorted := func(t *Task) []string { return slices.Sorted(slices.Values(t.Variables())) }
	switch {
	case !slices.Equal(sorted(t), sorted(other)):
		return "targets"
	case !t.hasObservationsOf(other):
		return "data"
	case t.Horizon != other.Horizon:
		return "horizon"
	}
	return ""
}

func (t *Task) hasObservationsOf(other *Task) bool {
	sameShape := t.Length == other.Length && len(t.Targets) == len(other.Targets)
	if !sameShape || !slices.Equal(t.SeriesNames(), other.SeriesNames()) {
		return false
	}
	for _, step := range []int{0, t.Length - 1} {
		if t.Timeline.Label(step) != other.Timeline.Label(step) {
			return false
		}
	}
	same := func(a, b float64) bool { return a == b || !table.Observed(a) && !table.Observed(b) }
	for target, name := range t.Targets {
		place := target // A grid's cells are too many to search.
		if t.Grid == nil {
			place = slices.Index(other.Targets, name)
		}
		for i := range t.Series {
			ours := t.Series[i].Targets[target].Between(0, t.Length)
			theirs := other.Series[i].Targets[place].Between(0, t.Length)
			if &ours[0] != &theirs[0] && !slices.EqualFunc(ours, theirs, same) {
				return false
			}
		}
	}
	return true
}

// Areas are the weights of a grid's cells, or nil if all targets count alike.
func (t *Task) Areas() []float64 {
	if t.Grid == nil || !t.Scoring.ByArea {
		return nil
	}
	return t.Grid.Areas()
}
