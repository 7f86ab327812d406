package web

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/prequel/prequel/engine/forecasting/query"
	"github.com/prequel/prequel/engine/overview"
	"github.com/prequel/prequel/handlers"
	"github.com/prequel/prequel/internal/catalog"
	. "github.com/prequel/prequel/internal/fixture"
	"github.com/prequel/prequel/store"
)

func (s server) planShop(file []byte, overrides ...string) store.Job {
	d := call[store.Dataset](s, "POST", "/datasets", file)
	return s.finish(call[store.Job](s, "POST", "/jobs", ShopSettings(append(overrides, "dataset="+d.ID)...)))
}

func (s server) download(job store.Job, name string) string {
	s.Helper()
	r := s.send("GET", handlers.APIPrefix+"/jobs/"+job.ID+"/files/"+name, nil)
	s.expect(r, 200)
	return r.body
}

// recordsOf has each row's cells by their columns' names.
func recordsOf(file string) (records []map[string]string) {
	rows := Must(csv.NewReader(strings.NewReader(file)).ReadAll())
	for _, row := range rows[1:] {
		record := map[string]string{}
		for i, name := range rows[0] {
			record[name] = row[i]
		}
		records = append(records, record)
	}
	return records
}

func midnight(day int) string { return Day(day) + "T00:00:00" }

func numberOf(cell string) float64 { return Must(strconv.ParseFloat(cell, 64)) }

func TestAShopsNumbersAgreeInEveryForm(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	job := s.planShop(Shop(0, 140, 7), "quantiles=[0.975]")
	path := "/jobs/" + job.ID

	t.Run("a total is the sum of its lead time", func(t *testing.T) {
		sums := map[string]float64{}
		for _, row := range recordsOf(s.download(job, "forecast.csv")) {
			if numberOf(row["horizon"]) <= 3 {
				sums[row["series"]] += numberOf(row["mean"])
			}
		}
		totals := recordsOf(s.download(job, "totals.csv?lead_time=3"))
		for _, row := range totals {
			isOff := math.Abs(numberOf(row["mean"])/sums[row["series"]]-1) > 1e-4
			if isOff || row["from"]+row["to"] != midnight(140)+midnight(142) ||
				numberOf(row["q0.975"]) < numberOf(row["q0.95"]) {
				t.Errorf("%v, where the leads add up to %g", row, sums[row["series"]])
			}
		}
		// Six series sell 50, 100 and 50.
		if len(totals) != 9 || math.Abs(sums["total"]/1200-1) > 0.05 {
			t.Errorf("there are %d totals, and the whole is %g", len(totals), sums["total"])
		}
		asked := call[catalog.Forecast](s, "POST", path+"/forecast", map[string]any{"series": "total", "lead_time": 3})
		if got := asked.Forecasts[0].Total["q0.975"]; math.Abs(got-numberOf(totals[0]["q0.975"])) > 0.1 {
			t.Errorf("the API gives %g, and the file %v", got, totals[0])
		}
		s.expect(s.send("GET", handlers.APIPrefix+path+"/files/totals.csv?lead_time=8", nil), 422, "lead_time")
	})

	t.Run("the reasons find the flyer", func(t *testing.T) {
		for series, lift := range map[string]float64{"north+/+tea": 50, "total": 300} {
			why := call[query.Reasons](s, "GET", path+"/why?series="+series, nil)
			flyer := why.Effects[0]
			if flyer.Name != "promotion" || math.Abs(flyer.Adds[1]/lift-1) > 0.15 || math.Abs(flyer.Adds[0]) > lift/50 {
				t.Errorf("%s: %+v", series, flyer)
			}
			for _, effect := range why.Effects {
				floats.Add(why.Rest, effect.Adds)
			}
			if !floats.EqualApprox(why.Rest, why.Mean, 1e-9) {
				t.Errorf("%s: the parts add up to %g, not %g", series, why.Rest, why.Mean)
			}
		}
	})

	t.Run("a what-if takes text", func(t *testing.T) {
		plan := map[string]any{"promotion": append([]string{"flyer"}, make([]string, 6)...)}
		asked := call[catalog.Forecast](s, "POST", path+"/forecast",
			map[string]any{"series": "north / tea", "future": plan})
		if means := asked.Forecasts[0].Mean; means[0] < 85 || means[1] > 60 {
			t.Errorf("the means are %.0f", means)
		}
	})

	t.Run("a server that starts afresh lists the stored overview", func(t *testing.T) {
		listed := call[overview.SeriesPage](s, "GET", path+"/series?sort=series", nil)
		stored := Must(overview.Decode(Must(s.store.Overview(s.Context(), job.ID))))
		again := Must(stored.List(overview.Query{Within: "store=south", Sort: "series", Limit: 9}))
		if len(again.Rows) != 3 || fmt.Sprint(again.Rows[0].Mean, again.Rows[0].Standing) !=
			fmt.Sprint(listed.Rows[3].Mean, listed.Rows[3].Standing) {
			t.Errorf("stored: %+v\nlisted: %+v", again, listed)
		}
	})

	t.Run("LibreOffice and pandas open the workbook", func(t *testing.T) {
		folder := t.TempDir()
		for _, name := range []string{"forecast.xlsx", "totals.csv", "forecast.csv"} {
			Check(os.WriteFile(filepath.Join(folder, name), []byte(s.download(job, name)), 0o600))
		}
		Execute(t, folder, Program(t, "soffice"), "-env:UserInstallation=file://"+t.TempDir(), "--headless",
			"--convert-to", "csv", "--outdir", "calc", "forecast.xlsx")
		sheet := recordsOf(string(Must(os.ReadFile(filepath.Join(folder, "calc", "forecast.csv")))))
		for i, want := range recordsOf(s.download(job, "totals.csv")) {
			got := sheet[i]
			if got["series"] != want["series"] || got["to"] != Day(146) ||
				math.Abs(numberOf(got["mean"])-numberOf(want["mean"])) > 0.5 {
				t.Errorf("the sheet has %v for %v", got, want)
			}
		}
		Execute(t, folder, Python(t), "-c", `import pandas as pd
for sheet, dates in ("Totals", ["from", "to"]), ("Forecast", ["time"]):
    book, text = pd.read_excel("forecast.xlsx", sheet), pd.read_csv(sheet.lower() + ".csv", parse_dates=dates)
    pd.testing.assert_frame_equal(book, text, check_dtype=False, rtol=1e-4)`)
	})
}

func TestAShopThatGrowsByAppendsGetsTheForecastOfOneUpload(t *testing.T) {
	t.Parallel()
	Slow(t)
	s := newServer(t)
	grown := s.planShop(Shop(0, 100, 0), "follow=true", "episode=20")
	call[any](s, "POST", "/datasets/"+grown.Dataset+"/rows", Shop(100, 125, 7))
	grown = s.finish(grown)
	recorded := Must(catalog.Settings(grown)).Standalone().Values()
	recorded["dataset"] = fmt.Appendf(nil, "%q", call[store.Dataset](s, "POST", "/datasets", Shop(0, 125, 7)).ID)
	whole := s.finish(call[store.Job](s, "POST", "/jobs", recorded))
	for _, name := range []string{"forecast.csv", "backtest.csv", "series.csv"} {
		if s.download(grown, name) != s.download(whole, name) {
			t.Errorf("%s differs", name)
		}
	}
	rows := call[overview.SeriesPage](s, "GET", "/jobs/"+grown.ID+"/series", nil).Rows
	if rows[0].Times[0] != midnight(125) {
		t.Errorf("the list starts from %s", rows[0].Times[0])
	}
}

func TestALaunchKeepsItsDateInAWhatIfAndAnExplanation(t *testing.T) {
	t.Parallel()
	Slow(t)
	s := newServer(t)
	file := []byte("date,item,kind,sales,price\n")
	for day := range 64 {
		sales := fmt.Sprint(40 + day%3)
		if day >= 60 {
			sales = ""
		}
		file = fmt.Appendf(file, "%s,old,milk,%s,2\n", Day(day), sales)
	}
	file = fmt.Appendf(file, "%s,new,milk,,2\n", Day(63))
	path := "/jobs/" + s.finish(call[store.Job](s, "POST", "/jobs", object{
		"dataset": call[store.Dataset](s, "POST", "/datasets?series=item", file).ID, "targets": []string{"sales"},
		"known": []string{"price"}, "static": []string{"kind"}, "groups": [][]string{{}}, "horizon": 4,
	})).ID
	if why := call[query.Reasons](s, "GET", path+"/why?series=total", nil); math.Abs(why.Effects[0].Total) > 5 {
		t.Errorf("a price that never changes adds %v", why.Effects[0].Adds)
	}
	whatIf := object{"series": "new", "future": object{"price": []int{1, 1, 1, 1}}}
	s.expect(s.send("POST", "/api/v1"+path+"/forecast", whatIf), 422, "no value yet")
}

func TestAPlanCanBeClearedAndAKindChangedOnlyInWhole(t *testing.T) {
	t.Parallel()
	Slow(t)
	s := newServer(t)
	job := s.planShop(Shop(0, 60, 7), "follow=true")
	rows := handlers.APIPrefix + "/datasets/" + job.Dataset + "/rows?confirm=true"
	const header = "date,store,item,kind,sales,promotion\n"
	s.expect(s.send("POST", rows, []byte(header+Day(61)+",north,tea,drink,,\n")), 200, "1 row relabelled")
	asked := call[catalog.Forecast](s, "POST", "/jobs/"+job.ID+"/forecast", map[string]any{"series": "north / tea"})
	if mean := asked.Forecasts[0].Mean[1]; mean > 65 {
		t.Errorf("with its flyer cancelled, the day has a mean of %g", mean)
	}
	s.expect(s.send("POST", rows, []byte(header+Day(60)+",north,tea,leaf,50,\n")), 422, "kind", "all of its rows again")
	s.expect(s.send("POST", rows, bytes.ReplaceAll(Shop(0, 60, 7), []byte("tea,drink"), []byte("tea,leaf"))), 200)
	if totals := s.download(s.finish(job), "totals.csv?quantile=0.98"); !strings.Contains(totals, ",q0.98\n") {
		t.Errorf("the totals are %.200s", totals)
	}
}

func TestTheSeriesThatHaveGoneWrongComeFirst(t *testing.T) {
	t.Parallel()
	Slow(t)
	file := []byte("id,date,y\n")
	for day := range 200 {
		for id := range 12 {
			y := 100 + 10*math.Sin(float64(day*day+id*7*day))
			if id == 5 && day > 175 {
				y += 60 * math.Sin(float64(day*day*day))
			}
			if id != 8 || day < 190 {
				file = fmt.Appendf(file, "s%d,%s,%.1f\n", id, Day(day), y)
			}
		}
	}
	s := newServer(t)
	d := call[store.Dataset](s, "POST", "/datasets", file)
	job := s.finish(call[store.Job](s, "POST", "/jobs", map[string]any{"dataset": d.ID, "backtest_every": 7}))
	var flagged []string
	rows := recordsOf(s.download(job, "series.csv"))
	for _, row := range rows {
		if row["attention"] != "" {
			flagged = append(flagged, row["series"]+" "+row["age"])
		}
	}
	slices.Sort(flagged)
	if !slices.Equal(flagged, []string{"s5 0", "s8 10"}) || rows[1]["attention"] == "" {
		t.Errorf("these need attention: %q", flagged)
	}
}
