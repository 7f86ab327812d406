package ingest

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	. "github.com/prequel/prequel/internal/fixture"
)

// panel has a value for each name and day.
type panel struct {
	key         string
	names, days []string
	values      [][]float64
}

// each joins what a function writes of some items.
func each(items []string, separator string, write func(i int, item string) string) string {
	written := make([]string, len(items))
	for i, item := range items {
		written[i] = write(i, item)
	}
	return strings.Join(written, separator)
}

func (p panel) rows(format, separator string) string {
	return each(p.names, separator, func(s int, name string) string { return p.rowsOf(s, format, separator) })
}

// rowsOf formats a series' name, day and value for each day.
func (p panel) rowsOf(s int, format, separator string) string {
	return each(p.days, separator, func(d int, day string) string {
		return fmt.Sprintf(format, p.names[s], day, p.values[s][d])
	})
}

var layouts = map[string]func(p panel) string{
	"long":         func(p panel) string { return p.key + ",date,value\n" + p.rows("%s,%s,%g", "\n") },
	"the key last": func(p panel) string { return "value;date;" + p.key + "\n" + p.rows("%[3]g;%[2]s;%[1]s", "\n") },
	"under a title": func(p panel) string {
		return "Report\n\ndate\t" + p.key + "\tvalue\n" + p.rows("%[2]s\t%[1]s\t%[3]g", "\n")
	},
	"written once": func(p panel) string {
		return p.key + ",date,value\n" + each(p.names, "\n", func(s int, name string) string {
			return name + p.rowsOf(s, ",%[2]s,%[3]g", "\n")
		})
	},
	"under headings": func(p panel) string {
		return "date,value\n" + each(p.names, "\n", func(s int, name string) string {
			return name + ",\n" + p.rowsOf(s, "%[2]s,%[3]g", "\n")
		})
	},
	"stacked": func(p panel) string {
		return each(p.names, "\n\n", func(s int, name string) string {
			return name + "\ndate,value\n" + p.rowsOf(s, "%[2]s,%[3]g", "\n")
		})
	},
	"dates as headings": func(p panel) string {
		return p.key + ",value\n" + each(p.days, "\n", func(d int, day string) string {
			return day + ",\n" + each(p.names, "\n", func(s int, name string) string {
				return fmt.Sprint(name, ",", p.values[s][d])
			})
		})
	},
	"across": func(p panel) string {
		return p.key + "," + strings.Join(p.days, ",") + "\n" + each(p.names, "\n", func(s int, name string) string {
			return name + "," + p.rowsOf(s, "%[3]g", ",")
		})
	},
	"JSON lines": func(p panel) string { return p.rows(`{"`+p.key+`": %q, "date": %q, "value": %g}`, "\n") },
	"JSON records": func(p panel) string {
		return `{"count": 7, "data": {"rows": [` + p.rows(`{"of": {"id": %q}, "date": %q, "value": "%g"}`, ",") + "]}}"
	},
	"JSON pairs": func(p panel) string {
		return "[" + each(p.names, ",", func(s int, name string) string {
			return fmt.Sprintf(`{%q: %q, "points": [%s]}`, p.key, name, p.rowsOf(s, "[%[2]q, %[3]g]", ","))
		}) + "]"
	},
	"JSON lists": func(p panel) string {
		return "{" + each(p.names, ",", func(s int, name string) string {
			return fmt.Sprintf(`%q: {"date": %s, "value": %s}`, name, Must(json.Marshal(p.days)),
				Must(json.Marshal(p.values[s])))
		}) + "}"
	},
}

func TestATableInAnyLayoutReadsBackTheSame(t *testing.T) {
	t.Parallel()
	Slow(t)
	rapid.Check(t, func(t *rapid.T) {
		r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "values"), 1))
		p := panel{key: pick(t, "key", "id", "name", "Filiale", "what")}
		p.names = []string{"North", "São Paulo", "line 7", "ab", "Stockholm"}
		r.Shuffle(len(p.names), func(i, j int) { p.names[i], p.names[j] = p.names[j], p.names[i] })
		p.names = p.names[:rapid.IntRange(2, 5).Draw(t, "series")]
		for day := range rapid.IntRange(6, 30).Draw(t, "days") {
			p.days = append(p.days, Day(day))
		}
		unit := pick(t, "unit", 1, 0.25)
		for range p.names {
			var values []float64
			for range p.days {
				values = append(values, unit*float64(r.IntN(90)-10))
			}
			p.values = append(p.values, values)
		}
		file := layouts[pick(t, "layout", slices.Sorted(maps.Keys(layouts))...)](p)
		want := fmt.Sprintf("2020-01-01 P1D %v value=%s", p.names, strings.Trim(fmt.Sprint(p.values), "[]"))
		if got := outcome(file, ""); got != want {
			t.Fatalf("got  %s\nwant %s\n%s", got, want, file)
		}
	})
}
