package overview

import (
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/skill"
	. "github.com/prequel/prequel/internal/fixture"
)

func sample() *Overview {
	row := func(name string, total metric.Value, concern string, above ...string) SeriesRow {
		return SeriesRow{
			Standing: Standing{Series: name, Target: "y", Standing: skill.Standing{Concern: concern}},
			Total:    total, Above: above, Parents: above[max(len(above)-1, 0):],
		}
	}
	return &Overview{Top: []string{"total"}, Rows: []SeriesRow{
		row("North / Tea 10", 3, "runs low", "total", "store=North"),
		row("North / Tea 9", metric.Value(math.NaN()), "", "total", "store=North"),
		row("South / Cake", 5, "", "total", "store=South"),
		row("store=North", 4, "runs low", "total"),
		row("store=South", 6, "", "total"),
		row("total", 10, ""),
	}}
}

func TestAQueryChoosesAndOrdersRows(t *testing.T) {
	t.Parallel()
	for want, q := range map[string]Query{
		"store=North, store=South":               {Within: "total", Sort: "attention"},
		"North / Tea 9, North / Tea 10":          {Search: " téa NORTH", Sort: "series"},
		"South / Cake, store=South":              {Within: "total", Search: "south", Sort: "total", Reverse: true},
		"North / Tea 10, North / Tea 9":          {Within: "store=North", Sort: "total", Reverse: true},
		"store=South, South / Cake, store=North": {Sort: "total", Offset: 1},
		"":                                       {Offset: 99},
	} {
		q.Limit = 3
		var names []string
		for _, row := range Must(sample().List(q)).Rows {
			names = append(names, row.Series)
		}
		if got := strings.Join(names, ", "); got != want {
			t.Errorf("%+v gives %s", q, got)
		}
	}
	page := Must(sample().List(Query{Within: "store=North", Limit: 1}))
	if page.Count != 2 || page.Concerns != 1 || !reflect.DeepEqual(page.Groups, []string{"total"}) {
		t.Errorf("the page is %+v", page)
	}
	_, err := sample().List(Query{Within: "store=Nort"})
	if err == nil || !strings.Contains(err.Error(), "store=North") {
		t.Errorf("a misspelt group gives %v", err)
	}
}

func TestGoingDownHidesNoConcern(t *testing.T) {
	t.Parallel()
	o := sample()
	o.Rows[2].Concern, o.Rows[2].Severity = "runs high", 3
	page := Must(o.List(Query{Within: "total", Sort: "attention", Limit: 9}))
	if first := page.Rows[0]; page.Concerns != 1 || page.ConcernsBelow != 2 || first.Series != "store=South" ||
		first.ConcernsWithin != 1 {
		t.Errorf("the page is %+v", page)
	}
	if page := Must(o.List(Query{Series: "total", Limit: 9})); page.Count != 1 || page.Rows[0].ConcernsWithin != 3 {
		t.Errorf("the page is %+v", page)
	}
}
