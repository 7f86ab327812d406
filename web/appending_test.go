package web

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/prequel/prequel/engine/kind"
	"github.com/prequel/prequel/engine/table"
	"github.com/prequel/prequel/internal/catalog"
	. "github.com/prequel/prequel/internal/fixture"
	"github.com/prequel/prequel/store"
)

// valuesOf writes each series of a dataset, whatever their order, as a server that has just started reads it.
func (s server) valuesOf(id string) string {
	fresh := catalog.New(s.store, nil, limits, kind.Registered{})
	data := Must(fresh.Table(s.Context(), Must(s.store.Dataset(s.Context(), id))))
	series := map[string][]table.Values{}
	for _, one := range data.Series {
		for column := range data.Columns {
			series[one.Name()] = append(series[one.Name()], one.Values(column))
		}
	}
	return fmt.Sprint(data.Timeline.Label(0), data.Timeline.Step(), data.Columns, data.Summary.Rows, series)
}

func TestAnySplitIntoAppendsGivesTheTableOfOneUpload(t *testing.T) {
	t.Parallel()
	Slow(t)
	const header = "shop,date,sales,price\n"
	s := newServer(t)
	for seed := range uint64(30) {
		r := rand.New(rand.NewPCG(seed, 15))
		query := "?series=shop&gaps=" + []string{"missing", "zero"}[seed%2]
		first := header + "a," + Day(9) + ",1,2.5\na," + Day(10) + ",2,3.5\n"
		files := map[int]string{}
		for _, shop := range []string{"a", "b", "c"} {
			start := r.IntN(15)
			for day := start; day < start+12; day++ {
				if r.IntN(4) > 0 && (shop != "a" || day < 9 || day > 10) {
					price := []string{"", "1.5", "2.25"}[r.IntN(3)]
					files[r.IntN(5)] += fmt.Sprintf("%s,%s,%d,%s\n", shop, Day(day), r.IntN(4), price)
				}
			}
		}
		split := call[store.Dataset](s, "POST", "/datasets"+query, []byte(first))
		for _, key := range slices.Sorted(maps.Keys(files)) {
			rows := slices.Collect(strings.Lines(files[key]))
			r.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
			call[store.Dataset](s, "POST", "/datasets/"+split.ID+"/rows", []byte(header+strings.Join(rows, "")))
			first += files[key]
		}
		whole := call[store.Dataset](s, "POST", "/datasets"+query, []byte(first))
		if got, want := s.valuesOf(split.ID), s.valuesOf(whole.ID); got != want {
			t.Fatalf("seed %d:\ngot  %s\nwant %s", seed, got, want)
		}
	}
}

func TestAHistoryKeepsEachFileAndIsUndoneOnlyFromItsNewestVersion(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	d := call[store.Dataset](s, "POST", "/datasets", Catchment(0, 10))
	path := "/api/v1/datasets/" + d.ID
	s.expect(s.send("POST", path+"/rows?dry_run=true", Catchment(10, 150)), 200, `"version":1`, "140 new rows")
	s.expect(s.send("POST", path+"/rows?name=spring.csv", Catchment(10, 150)), 200, `"version":2`)
	s.expect(s.send("POST", path+"/rows", Catchment(150, 160)), 200, `"version":3`)
	if file := s.send("GET", path+"/uploads/2", nil); file.body != string(Catchment(10, 150)) ||
		!strings.Contains(file.header.Get("Content-Disposition"), "spring.csv") {
		t.Errorf("the upload comes back with %v", file.header)
	}
	job := s.finish(call[store.Job](s, "POST", "/jobs", Quick("dataset="+d.ID, "follow=true")))
	s.expect(s.send("POST", path+"/rollback?from=2", nil), 409, "stale_version")
	s.expect(s.send("POST", path+"/rollback?version=1", nil), 409, "could not go on")
	s.expect(s.send("POST", path+"/rollback?from=3", nil), 200, `"rows":150`)
	s.expect(s.send("GET", path+"/versions", nil), 200, `"name":"spring.csv"`, `"in_force":false`)
	s.expect(s.send("POST", path+"/rollback?version=3&from=4", nil), 200, `"rows":160`)
	s.finish(job)
}

func TestWeatherReplacesItsForecastAfterTheGaugeThoughThereIsNoJob(t *testing.T) {
	t.Parallel()
	const header = "date,flow,rain\n"
	s := newServer(t)
	file := header
	for day := range 100 {
		file += fmt.Sprintf("%s,%d,%d\n", Day(day), day%9, day%4)
	}
	for day := 100; day < 107; day++ {
		file += Day(day) + ",,1\n"
	}
	path := "/api/v1/datasets/" + call[store.Dataset](s, "POST", "/datasets", []byte(file)).ID + "/rows"
	s.expect(s.send("POST", path, []byte(header+Day(100)+",5,")), 200)
	s.expect(s.send("POST", path, []byte(header+Day(100)+",,2\n"+Day(101)+",,3")), 200, "2 expected values replaced")
	s.expect(s.send("POST", path, []byte(header+Day(100)+",,7")), 409, "revises_past")
}
