package rivalfile

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/rival"
	. "github.com/prequel/prequel/internal/fixture"
)

// shops has 40 days from 1 January 2024, in Berlin, of two shops that sell about 1,200.
func shops() Job {
	file := "day,shop,sales\n"
	for day := range 80 {
		shop := []string{"A", "total"}[day%2]
		file += fmt.Sprintf("2024-%02d-%02d,%s,%d\n", 1+day/2/31, 1+day/2%31, shop, 1200+day*day%7)
	}
	data := Must(ingest.Read([]byte(file), ingest.Options{Timezone: "Europe/Berlin"}))
	task := Must(forecast.NewTask(data, forecast.Roles{Targets: []string{"sales"}}))
	task.Horizon = 3
	return Job{task, data.Keys, []string{"day"}, nil, func(int) string { return "" }}
}

func TestAFileGivesTheSameForecastHoweverItIsSaved(t *testing.T) {
	job := shops()
	for name, file := range map[string]string{
		"Nixtla's":      "unique_id,ds,cutoff,y,mine\nA,2024-01-13,2024-01-11,1203,1201.5\n",
		"with an index": ",unique_id,ds,cutoff,mine\n0,A,2024-01-13 00:00:00+01:00,2024-01-11 00:00:00+01:00,1201.5\n",
		"in UTC":        "series,time,cutoff,mine\nA,2024-01-12T23:00:00Z,2024-01-10T23:00:00Z,1201.5\n",
		"German":        "\ufeffShop;Day;Cutoff;mine;why\r\na;13.01.2024;11.01.2024;1.201,5;Regen\r\n",
		"American":      "shop,day,cutoff,mine\nA,1/13/2024,1/11/2024,\"1,201.5\"\n",
		"with blanks":   "shop,day,cutoff,mine\nA,2024-01-12,2024-01-11,NA\nA,2024-01-13,2024-01-11,1201.5\n",
		"Prequel's own": "series,origin,horizon,time,target,mean,q0.5\nA,11,2,2024-01-13T00:00:00,sales,9,1201.5\n",
		"JSON":          `[{"unique_id": "A", "ds": "2024-01-13", "cutoff": "2024-01-11", "mine": 1201.5}]`,
	} {
		all, _, err := Read([]byte(file), "mine.csv", job)
		found := rival.NewSet(job.Task, all).At(rival.Cell{Origin: 11, Lead: 2})
		if err != nil || len(all) != 1 || len(found) != 1 || found[0].Rival != "mine" || found[0].Point != 1201.5 {
			t.Errorf("%s: %+v, %v", name, all, err)
		}
	}
}

func TestRowsThatMatchNoCaseAreCountedAndNamed(t *testing.T) {
	all, reading, err := Read([]byte(`shop,day,cutoff,mine
A,2024-01-13,2024-01-11,1
B,2024-01-13,2024-01-11,1
C,2024-01-13,2024-01-11,1
A,2024-01-15,2024-01-11,1
A,2023-01-13,2023-01-11,1
total,2024-01-13,2024-01-11,1
`), "", shops())
	Check(err)
	said := strings.Join(reading.Sentences, " ")
	for _, words := range []string{
		`2 rows, since the job has no such series. The first is line 3, for "B"`, "horizon of 3", "line 6",
	} {
		if !strings.Contains(said, words) || reading.Unmatched != 4 || len(all) != 2 {
			t.Errorf("%d forecasts, %d rows left out, and no %q in: %s", len(all), reading.Unmatched, words, said)
		}
	}
}

func TestABadFileIsRefusedWithItsCause(t *testing.T) {
	for file, cause := range map[string]string{
		"shop,day,mine\nA,2024-01-13,1\n":                                               `"cutoff"`,
		"day,cutoff,mine\n2024-01-13,2024-01-11,1\n":                                    "names the series",
		"shop,day,cutoff,sales\nA,2024-01-13,2024-01-11,1\n":                            "no column has forecasts",
		"shop,day,cutoff,mine-lo-90\nA,2024-01-13,2024-01-11,1\n":                       "no point forecast",
		"shop,day,cutoff,mine\nA,2024-01-13,2024-01-14,1\n":                             "line 2: the forecast",
		"shop,day,cutoff,mine\nA,2024-01-13,soon,1\n":                                   `line 2, column "cutoff"`,
		"shop,day,cutoff,mine\nB,2024-01-13,2024-01-11,1\n":                             "no row matches",
		"shop,day,cutoff,mine\nA,2024-01-12,2024-01-11,1\nA,2024-01-13,2024-01-11,many": `line 3, column "mine"`,
	} {
		if _, _, err := Read([]byte(file), "", shops()); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q gives %v", file, err)
		}
	}
}

func TestALayoutThatWouldBeMisreadIsRefused(t *testing.T) {
	const row = "\nA,2024-01-12,2024-01-11,"
	for _, c := range []struct{ file, cause string }{
		{"model,forecast" + row + "good,1200" + row + "bad,900", "line 2 has another forecast"},
		{"yhat,yhat_lower,yhat_upper" + row + "1200,1100,1300", "NAME-lo-80"},
		{"m" + row + "50\nA,2024-01-12 01:00,2024-01-11,50\nA,2024-01-12 02:00,2024-01-11,50", "lie between"},
	} {
		_, _, err := Read([]byte("shop,day,cutoff,"+c.file), "", shops())
		if err == nil || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%q gives %v", c.file, err)
		}
	}
}

func TestANormalRivalsQuantilesFollowFromOneInterval(t *testing.T) {
	normal := distuv.Normal{Mu: 1200, Sigma: 10}
	for _, names := range []string{"m,m-lo-80,m-hi-80", "m,m-lo-0.8,m-hi-0.8", "m,m-q-0.1,m-q-0.9", "mean,0.1,0.9"} {
		file := fmt.Sprintf("shop,day,cutoff,%s\nA,2024-01-13,2024-01-11,1200,%g,%g\n",
			names, normal.Quantile(0.1), normal.Quantile(0.9))
		all, _, err := Read([]byte(file), "", shops())
		Check(err)
		for i, got := range all[0].Quantiles() {
			if want := normal.Quantile(forecast.QuantileLevel(i)); math.Abs(got-want) > 1e-6 {
				t.Errorf("%s: quantile %d is %g, and not %g", names, i, got, want)
			}
		}
	}
}
