package web

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/prequel/prequel/engine/forecasting/query"
	"github.com/prequel/prequel/engine/netcdf"
	. "github.com/prequel/prequel/internal/fixture"
	"github.com/prequel/prequel/store"
)

func TestAGridIsForecastFollowedAndDownloadedAsFields(t *testing.T) {
	t.Parallel()
	Slow(t)
	s := newServer(t)
	job := s.finish(s.submit(Drift(0, 100), "model=unet", "follow=true"))
	call[struct{}](s, "POST", "/datasets/"+job.Dataset+"/rows", Drift(100, 102))
	files := "/api/v1/jobs/" + job.ID + "/files/"
	fields := map[string]*netcdf.Variable{}
	for _, v := range Must(netcdf.Parse([]byte(s.send("GET", files+"forecast.nc?wait=60", nil).body))) {
		fields[v.Name] = v
	}
	first, _ := Must(fields["time"].Moments())[0].Time()
	got := fmt.Sprint(first.Format("2006-01-02"), fields["lat"].Values(), fields["draws"].Dimensions,
		fields["expected"].At(0, 0, 0))
	if got != Day(102)+"[60 55 50 45 40] [{draw 64} {time 2} {lat 5} {lon 7}] NaN" {
		t.Error(got)
	}
	rows := Must(csv.NewReader(bytes.NewBufferString(s.send("GET", files+"maps.csv?step=104", nil).body)).ReadAll())
	row := rows[1+2*7+3]
	if row[1] != "50" || row[2] != "5" ||
		math.Abs(Must(strconv.ParseFloat(row[5], 64))-fields["expected"].At(1, 2, 3)) > 1e-4 {
		t.Errorf("the map has %v where the forecast has %g", row, fields["expected"].At(1, 2, 3))
	}
	steps := call[query.MapSteps](s, "GET", "/jobs/"+job.ID+"/maps", nil)
	if steps.Default != 103 || steps.First+len(steps.Times) != 105 {
		t.Errorf("%+v", steps)
	}
	s.expect(s.send("GET", files+"maps.svg?step=50", nil), 200, "10°W", "has learned from it",
		`<image preserveAspectRatio="none"`)
	s.expect(s.send("GET", files+"maps.svg?step=105", nil), 422, "2 to 104")
	s.expect(s.send("GET", "/api/v1/jobs/"+job.ID+"/skill", nil), 200, "pools all the cells")
	s.expect(s.send("GET", "/api/v1/datasets/"+job.Dataset+"/map", nil), 200, Day(101))
	s.expect(s.send("POST", "/api/v1/datasets?longitudes=-5&longitudes=5", Drift(0, 3)), 201, `"longitudes":[-5,0,5]`)
	s.expect(s.send("POST", "/api/v1/jobs", map[string]string{"preset": "z500"}), 422, "cds.climate.copernicus.eu")
	s.finish(call[store.Job](s, "POST", "/jobs", Quick("dataset="+job.Dataset, `targets=["h[2,3]"]`)))
}

// withPressure adds a column to some days of Drift.
func withPressure(from, to int, pressure func(day int) string) []byte {
	file := "time,lat,lon,h,pressure\n"
	for day := from; day < to; day++ {
		for _, row := range strings.Fields(string(Drift(day, day+1)))[1:] {
			file += row + "," + pressure(day) + "\n"
		}
	}
	return []byte(file)
}

func TestAGridsCovariateMayStartLateButNotBeginToMoveUnderAJob(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	late := func(day int) string { return map[bool]string{true: "50000"}[day >= 25] }
	data := call[store.Dataset](s, "POST", "/datasets?variable=h&covariates=pressure", withPressure(0, 60, late))
	request := Quick("dataset="+data.ID, "model=unet", "episode=20", "follow=true")
	job := s.finish(call[store.Job](s, "POST", "/jobs", request))
	metrics := s.send("GET", "/api/v1/jobs/"+job.ID+"/files/metrics.csv", nil).body
	for _, row := range Must(csv.NewReader(strings.NewReader(metrics)).ReadAll())[1:] {
		if crps := Must(strconv.ParseFloat(row[3], 64)); crps > 3 { // The field's sd is 1.
			t.Errorf("episode %s has a CRPS of %v", row[0], crps)
		}
	}
	moved := withPressure(60, 61, func(int) string { return "50001" })
	s.expect(s.send("POST", "/api/v1/datasets/"+data.ID+"/rows", moved), 422, "horizon must be 1")
}
