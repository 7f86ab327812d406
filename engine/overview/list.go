package overview

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"
	"golang.org/x/text/unicode/norm"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/metric"
)

// Query chooses a page of a job's series.
type Query struct {
	Search  string `query:"search" maxLength:"200" doc:"Words that a series' name must all have, in any case."`
	Within  string `query:"within" doc:"A group. Only what lies just below it is listed or, with a search, all that lies within it."`
	Series  string `query:"series" doc:"The one series to list, by its whole name."`
	Target  string `query:"target" doc:"Default: all."`
	Sort    string `query:"sort" enum:"attention,series,total,error_ratio,bias,coverage90,age" default:"attention"`
	Reverse bool   `query:"reverse" doc:"Names rise and all else falls, unless this is set."`
	Offset  int    `query:"offset" minimum:"0"`
	Limit   int    `query:"limit" minimum:"1" maximum:"500" default:"25"`
}

// ListedRow is a row in a list, from which a reader may go down into its group.
type ListedRow struct {
	SeriesRow
	ConcernsWithin int `json:"concerns_within" doc:"For a group: how many of the items and groups within it need attention."`
}

// SeriesPage is some of the rows that a query chooses.
type SeriesPage struct {
	Rows          []ListedRow `json:"rows"`
	Count         int         `json:"count" doc:"Of the rows on all pages."`
	Concerns      int         `json:"concerns" doc:"How many of those need attention."`
	ConcernsBelow int         `json:"concerns_below" doc:"How many more do, further down within the group that was asked for."`
	Groups        []string    `json:"groups" doc:"The groups that hold the one asked for, the largest first. Without one, the first few that no other holds."`
}

// List searches, sorts and pages the rows.
func (o *Overview) List(q Query) (SeriesPage, error) {
	const mostAtTop = 12
	page := SeriesPage{Rows: []ListedRow{}, Groups: append([]string{}, o.Top[:min(mostAtTop, len(o.Top))]...)}
	if q.Within != "" {
		group, err := o.find("series", q.Within, func(r *SeriesRow) string { return r.Series })
		if err != nil {
			return page, err
		}
		page.Groups = append([]string{}, group.Above...)
	}
	if q.Target != "" {
		if _, err := o.find("target", q.Target, func(r *SeriesRow) string { return r.Target }); err != nil {
			return page, err
		}
	}
	var chosen []*SeriesRow
	matches := Matcher(q.Search)
	for i := range o.Rows {
		switch row := &o.Rows[i]; {
		case q.Target != "" && row.Target != q.Target || q.Series != "" && row.Series != q.Series:
		case !matches(row.Series):
		case q.reaches(row):
			chosen = append(chosen, row)
		case row.Concern != "" && slices.Contains(row.Above, q.Within):
			page.ConcernsBelow++
		}
	}
	within := o.concernsWithin()
	q.sort(chosen, within)
	page.Count = len(chosen)
	for i, row := range chosen {
		if row.Concern != "" {
			page.Concerns++
		}
		if i >= q.Offset && len(page.Rows) < q.Limit {
			page.Rows = append(page.Rows, ListedRow{*row, within[[2]string{row.Series, row.Target}].count})
		}
	}
	return page, nil
}

// concerns sums up the rows within a group that need attention.
type concerns struct {
	count    int
	severity float64 // of the worst
}

// concernsWithin is by group and target.
func (o *Overview) concernsWithin() map[[2]string]concerns {
	all := map[[2]string]concerns{}
	for _, row := range o.Rows {
		for i := 0; i < len(row.Above) && row.Concern != ""; i++ {
			key := [2]string{row.Above[i], row.Target}
			all[key] = concerns{all[key].count + 1, max(all[key].severity, row.Severity)}
		}
	}
	return all
}

// find returns the first row that has a name in some role.
func (o *Overview) find(role, name string, nameOf func(*SeriesRow) string) (*SeriesRow, error) {
	var names []string
	for i := range o.Rows {
		if nameOf(&o.Rows[i]) == name {
			return &o.Rows[i], nil
		}
		names = append(names, nameOf(&o.Rows[i]))
	}
	return nil, fault.Invalidf("the job has no %s %s%s", role, fault.Quote(name), fault.Suggest(name, names))
}

// plain is a text in lower case, with no accents.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFD.String(text))
}

// Matcher returns a test of whether a name has all the words of a search, whatever their case and accents.
func Matcher(search string) func(name string) bool {
	words := strings.Fields(plain(search))
	if len(words) == 0 {
		return func(string) bool { return true }
	}
	return func(name string) bool {
		name = plain(name)
		return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(name, word) })
	}
}

// reaches reports whether a row lies at the depth that a query lists.
func (q Query) reaches(row *SeriesRow) bool {
	switch {
	case q.Within == "":
		return true
	case strings.TrimSpace(q.Search) == "":
		return slices.Contains(row.Parents, q.Within)
	}
	return slices.Contains(row.Above, q.Within)
}

var sortValues = map[string]func(*SeriesRow) metric.Value{
	"attention":   func(r *SeriesRow) metric.Value { return metric.Value(r.Severity) },
	"total":       func(r *SeriesRow) metric.Value { return r.Total },
	"error_ratio": func(r *SeriesRow) metric.Value { return r.ErrorRatio },
	"bias":        func(r *SeriesRow) metric.Value { return r.Bias },
	"coverage90":  func(r *SeriesRow) metric.Value { return r.Coverage90 },
	"age":         func(r *SeriesRow) metric.Value { return r.Age },
}

// sort puts the rows that lack the value last, either way. On the way down, a group is as urgent as the worst within
// it.
func (q Query) sort(rows []*SeriesRow, within map[[2]string]concerns) {
	sign := 1
	if q.Reverse {
		sign = -1
	}
	value := sortValues[q.Sort]
	if q.Sort == "attention" && q.Within != "" {
		value = func(r *SeriesRow) metric.Value {
			return metric.Value(max(r.Severity, within[[2]string{r.Series, r.Target}].severity))
		}
	}
	names := collate.New(language.Und, collate.Numeric)
	slices.SortStableFunc(rows, func(a, b *SeriesRow) int {
		if value == nil {
			return sign * names.CompareString(a.Series, b.Series)
		}
		return cmp.Compare(metric.Value(sign)*value(b), metric.Value(sign)*value(a))
	})
}
