package quantity

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/prequel/prequel/engine/table"
)

// The whole words of a name or a unit that hint at a kind.
var (
	temperatures = strings.Fields("temp temperature temperatur °c °f degc degf celsius fahrenheit")
	differences  = strings.Fields("profit net balance change growth return returns margin anomaly difference price")
	amounts      = strings.Fields("µg μg ug mg ppm ppb pm2 pm25 pm10 no2 so2 o3 mm kg cases deaths")
	shares       = strings.Fields("% percent percentage pct humidity rh uptime occupancy utilization utilisation")
	percentages  = strings.Fields("percent percentage pct")
	totals       = strings.Fields("cum cumul cumulative cumulated running odometer")
	periods      = map[string]Kind{"wtd": WeekToDate, "mtd": MonthToDate, "qtd": QuarterToDate, "ytd": YearToDate}

	word = regexp.MustCompile(`%|[°\pL\d]+`)
)

// survey is what one pass over a column shows.
type survey struct {
	*Column
	words                          []string
	count, negatives, rises, falls int
	// Of the falls, dropouts are those to zeros after which it goes on as before, and slides those with no rise
	// since another.
	dropouts, slides, zeros int
	lowest, highest         float64
	isWhole                 bool
	// times are of every step, and the one before the first.
	times func() []time.Time
}

func surveyOf(c *Column) *survey {
	s := &survey{Column: c, words: word.FindAllString(strings.ToLower(c.Name+" "+c.Unit), -1), isWhole: true}
	s.times = sync.OnceValue(func() (all []time.Time) {
		for step := -1; step < c.Steps; step++ {
			all = append(all, c.Timeline.Clock(step))
		}
		return all
	})
	s.lowest, s.highest = math.Inf(1), math.Inf(-1)
	for _, values := range c.Series {
		// before is the last value that differed from the newest.
		before, last := math.NaN(), math.NaN()
		for _, v := range values.Data {
			if !table.Observed(v) {
				continue
			}
			s.add(v, last, before)
			if v != last {
				before, last = last, v
			}
		}
	}
	return s
}

func (s *survey) add(v, last, before float64) {
	s.count++
	s.lowest = min(s.lowest, v)
	s.highest = max(s.highest, v)
	s.isWhole = s.isWhole && v == math.Floor(v)
	if v < 0 {
		s.negatives++
	}
	if v > last {
		s.rises++
	}
	if v < last {
		s.falls++
	}
	switch {
	case v == 0:
		s.zeros++
	case last == 0 && v >= before:
		s.dropouts++
	case v < last && last < before:
		s.slides++
	}
}

func (s *survey) isNamed(hints []string) bool {
	return slices.ContainsFunc(s.words, func(w string) bool { return slices.Contains(hints, w) })
}

// mostOdd is how many of some values may be odd, and leave their kind as it is.
func mostOdd(count int) int {
	const fewest, oneIn = 20, 50
	if count < fewest {
		return 0
	}
	return max(count/oneIn, 1)
}

func (s *survey) kind() Kind {
	if s.isNamed(temperatures) || !s.isNeverNegative() {
		return Signed
	}
	if kind := s.restartingKind(); kind != "" {
		return kind
	}
	switch {
	case s.ceiling() > 0:
		return Share
	case s.isRunningTotal():
		return RunningTotal
	}
	if kind := s.sumKind(); kind != "" {
		return kind
	}
	if s.isWhole {
		return Count
	}
	return Amount
}

// boundsOf returns those that a kind has unless others are declared.
func (s *survey) boundsOf(kind Kind) (low, high float64) {
	switch {
	case kind == Signed:
		return math.Inf(-1), math.Inf(1)
	case kind != Share:
		return 0, math.Inf(1)
	case s.ceiling() == 1 || s.ceiling() == 0 && s.highest <= 1:
		return 0, 1
	}
	return 0, 100
}

func (s *survey) countOutside(low, high float64) (count int) {
	for _, values := range s.Series {
		for _, v := range values.Data {
			if v < low || v > high {
				count++
			}
		}
	}
	return count
}

// isNeverNegative is true if any negative values are few, and are corrections.
func (s *survey) isNeverNegative() bool {
	const recentSteps = 400
	if s.negatives > mostOdd(s.count) || s.negatives > 0 && s.isNamed(differences) {
		return false
	}
	if s.isNamed(amounts) {
		return true
	}
	var corrections, crossing int
	for _, values := range s.Series {
		if s.negatives > 0 {
			corrections += countCorrections(values.Data)
			continue
		}
		first, end := values.Span()
		if first < end && IgnoresZero(values.Between(max(first, end-recentSteps), end)) {
			crossing++
		}
	}
	return 4*corrections >= 3*s.negatives && 4*crossing < len(s.Series)
}

// countCorrections counts the negative values that stand alone, in a series whose others heed zero as a floor.
func countCorrections(values []float64) int {
	const zerosForEach = 5
	var lone, zeros int
	for i, v := range values {
		if v == 0 {
			zeros++
		}
		if v < 0 && (i == 0 || !(values[i-1] < 0)) && (i == len(values)-1 || !(values[i+1] < 0)) {
			lone++
		}
	}
	if lone == 0 || zeros >= zerosForEach*lone {
		return lone
	}
	others := slices.DeleteFunc(slices.Clone(values), func(v float64) bool { return v < 0 })
	if noiseElasticity(others) >= leastElasticity {
		return lone
	}
	return 0
}

// ceiling is 1 or 100 for a share, and otherwise 0. With no hint in its name, a share must have come within one usual
// change of its ceiling so often that anything else would have passed it.
func (s *survey) ceiling() float64 {
	const fewestNear, nearForEachBeyond = 20, 40
	isNamed := s.isNamed(shares) && s.countOutside(math.Inf(-1), 100) <= mostOdd(s.count) && !s.staysAbove(105)
	isPercent := s.isNamed([]string{"%"})
	if !isPercent && s.isNamed(percentages) { // Fractions may be called so too, and show by pressing against 1.
		near, _ := s.approachesTo(1)
		isPercent = near < fewestNear
	}
	switch {
	case isNamed && s.highest <= 1 && !isPercent && !s.isWhole:
		return 1
	case isNamed:
		return 100
	}
	for _, ceiling := range []float64{1, 100} {
		if s.highest < 0.9*ceiling || ceiling == 1 && s.isWhole {
			continue
		}
		if near, beyond := s.approachesTo(ceiling); near >= fewestNear && beyond <= near/nearForEachBeyond &&
			!s.staysAbove(1.05*ceiling) {
			return ceiling
		}
	}
	return 0
}

// staysAbove is true if two readings in a row have been above some value, which a slip of the pen does not explain.
func (s *survey) staysAbove(limit float64) bool {
	for _, values := range s.Series {
		for i := 1; i < len(values.Data); i++ {
			if values.Data[i] > limit && values.Data[i-1] > limit {
				return true
			}
		}
	}
	return false
}

// approachesTo counts the values beyond a ceiling, and those below it from which a rise as large as a recent change
// would have led beyond.
func (s *survey) approachesTo(ceiling float64) (near, beyond int) {
	for _, values := range s.Series {
		for i, v := range values.Data {
			switch {
			case v > ceiling:
				beyond++
			case i > 1 && v > 0.9*ceiling && v+math.Abs(values.Data[i-1]-values.Data[i-2]) > ceiling:
				near++
			}
		}
		if beyond > s.count/10 {
			return 0, beyond
		}
	}
	return near, beyond
}

// marginWithin is a power of ten near a share's least distance from its bounds. It is 0 for a share that has stayed in
// the lower half, and so behaves as an amount.
func (s *survey) marginWithin(low, high float64) float64 {
	if s.highest <= (low+high)/2 {
		return 0
	}
	nearest := (high - low) / 1000
	for _, values := range s.Series {
		for _, v := range values.Data {
			if v > low && v < high {
				nearest = min(nearest, v-low, high-v)
			}
		}
	}
	const finest = 1e-6
	return math.Pow(10, math.Floor(math.Log10(max(1.001*nearest, finest*(high-low)))))
}
