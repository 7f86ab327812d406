package forecast

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/table"
)

// Category is a known covariate of text.
type Category struct {
	Name   string
	Levels []string
	// Ordinary is the level that stands for nothing special. If that is a blank, it holds where there is no row too.
	Ordinary string
}

// IsOrdinary also takes a word such as "none" for a blank.
func (c Category) IsOrdinary(level string) bool {
	return level == c.Ordinary || c.Ordinary == "" && slices.Contains([]string{"none", "no", "-"},
		strings.ToLower(level))
}

// Level returns a category's value at a step of an item, or "".
func (t *Task) Level(series, category, step int) string {
	code := t.Series[series].Codes[category].At(step)
	if code == table.NoLevel {
		return ""
	}
	return t.Categories[category].Levels[code]
}

// LevelsOf returns the list that Roles.Levels has for a column of text, unless the user gives another.
func LevelsOf(data *table.Table, name string) []string {
	const mostFlags, leastBlankShare = 12, 0.1
	levels, codes := data.Coded(name)
	counts := map[string]int{}
	var steps int
	for _, ofSeries := range codes {
		steps += len(ofSeries.Data)
		for _, code := range ofSeries.Data {
			if code != table.NoLevel {
				counts[levels[code]]++
			}
		}
	}
	// A step with no row is no sign that a blank is meant.
	rows := min(steps, data.Summary.Rows)
	blanks := rows
	for _, count := range counts {
		blanks -= count
	}
	ranked := slices.SortedFunc(slices.Values(levels), func(a, b string) int {
		return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b))
	})
	if float64(blanks) >= leastBlankShare*float64(rows) || len(levels) == 0 {
		ranked = slices.Insert(ranked, 0, "")
	}
	return append([]string{name}, ranked[:min(len(ranked), 1+mostFlags)]...)
}

// AddTexts adds the covariates of text that some roles name and have Levels for. The known ones become Categories.
// Each also becomes a flag for each of those levels, unless it is among the columns that the model reads as events.
func (t *Task) AddTexts(data *table.Table, roles Roles, events []string) error {
	var flags int
	for _, list := range roles.Levels {
		if !slices.Contains(events, list[0]) {
			flags += len(list) - 2
		}
	}
	if flags*t.Steps*len(t.Series) > table.MaxValues {
		return fault.Invalidf("the covariates of text would take more than the limit of %d values; "+
			"list fewer of their values in levels", table.MaxValues)
	}
	for _, list := range roles.Levels {
		c := Category{Name: list[0], Ordinary: list[1]}
		var codes []table.Codes
		c.Levels, codes = data.Coded(c.Name)
		isKnown := slices.Contains(roles.Known, c.Name)
		if isKnown {
			t.addCategory(c, codes)
		}
		if slices.Contains(events, c.Name) {
			continue
		}
		for _, level := range list[2:] {
			t.addFlag(c, level, codes, isKnown)
		}
	}
	for i := 0; i < len(t.Series) && roles.Levels != nil; i++ {
		s := &t.Series[i]
		s.measure()
		for k, c := range t.Categories {
			if c.Ordinary != "" {
				s.Reach = min(s.Reach, s.Codes[k].End())
			}
		}
	}
	return nil
}

func (t *Task) addCategory(c Category, codes []table.Codes) {
	t.Categories = append(t.Categories, c)
	for i := range t.Series {
		t.Series[i].Codes = append(t.Series[i].Codes, codes[i])
	}
}

func (t *Task) addFlag(c Category, level string, codes []table.Codes, isKnown bool) {
	if isKnown {
		t.Known = append(t.Known, c.Name+"="+level)
	} else {
		t.Past = append(t.Past, c.Name+"="+level)
	}
	wanted := int32(slices.Index(c.Levels, level))
	for i := range t.Series {
		s := &t.Series[i]
		flag := table.Values{Start: codes[i].Start}
		for step := flag.Start; step < t.Steps+t.Horizon; step++ {
			var v float64
			switch code := codes[i].At(step); {
			case code == table.NoLevel && c.Ordinary != "":
				v = math.NaN()
			case code != table.NoLevel && code == wanted:
				v = 1
			}
			flag.Data = append(flag.Data, v)
		}
		if isKnown {
			s.Known = append(slices.Clip(s.Known), flag)
		} else {
			s.Past = append(slices.Clip(s.Past), flag)
		}
	}
}
