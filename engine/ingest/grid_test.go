package ingest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/netcdf"
	"github.com/prequel/prequel/engine/table"
	"github.com/prequel/prequel/internal/fixture"
)

// globe has two days and two levels. A value is 1000 times its day, plus its level, plus a hundredth of its
// latitude and a ten-thousandth of its longitude.
func globe(firstDay float64, latitudes, longitudes []float64, attributes ...string) []byte {
	var f netcdf.Writer
	days, levels := []float64{firstDay, firstDay + 1}, []float64{500, 850}
	axes := []int{
		f.Coordinate("time", days, append([]string{"units", "days since 2020-01-01"}, attributes...)...),
		f.Coordinate("level", levels), f.Coordinate("lat", latitudes), f.Coordinate("lon", longitudes),
	}
	var values []float64
	for _, day := range days {
		for _, level := range levels {
			for _, latitude := range latitudes {
				for _, longitude := range longitudes {
					values = append(values, 1000*day+level+latitude/100+longitude/10000)
				}
			}
		}
	}
	f.Variable("z", axes, values, "units", "m")
	return f.Bytes()
}

var (
	northwards, southwards, eastwards = []float64{0, 30, 60}, []float64{60, 30, 0}, []float64{0, 90, 180, 270}
	europe                            = Options{
		Level: "500", Latitudes: []float64{20, 70}, Longitudes: []float64{-100, 10},
	}
)

func describeGrid(read *table.Table, err error) string {
	if err != nil {
		return err.Error()
	}
	return fmt.Sprintf("%v %v %s %.3f",
		read.Grid.Latitudes, read.Grid.Longitudes, read.Timeline.Label(read.Steps-1), read.Field(read.Steps-1))
}

func TestABoxIsCutOutAcrossTheMeridianAndYearsAreAppendedInAnyOrderOfCells(t *testing.T) {
	t.Parallel()
	uploads := []Upload{{File: globe(0, southwards, eastwards)}, {File: globe(2, northwards, eastwards)}}
	if got := describeGrid(ReadConfig{Options: europe}.Read(uploads...)); got != "[60 30] [-90 0] 2020-01-04T00:00:00 "+
		"[3500.627 3500.600 3500.327 3500.300]" {
		t.Error(got)
	}
	uploads[1].File = globe(2, northwards, []float64{0, 90})
	if got := describeGrid(ReadConfig{Options: europe}.Read(uploads...)); !strings.Contains(got, "same grid") {
		t.Error(got)
	}
}

func TestALongTableReadsAsItsNetCDFDoes(t *testing.T) {
	t.Parallel()
	long := "time,level,lat,lon,z\n"
	for i := range 2 * 2 * 3 * 4 {
		day, level, latitude, longitude := i/24, 500+350*(i/12%2), southwards[i/4%3], eastwards[i%4]
		long += fmt.Sprintf("%s,%d,%g,%g,%.4f\n",
			fixture.Day(day), level, latitude, longitude, float64(1000*day+level)+latitude/100+longitude/10000)
	}
	got := describeGrid(Read([]byte(long), europe))
	want := describeGrid(Read(globe(0, southwards, eastwards), europe))
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	read, err := Read(
		[]byte("date,lat,lon,rain\n2020-01-01,51.2,3.1,1\n2020-01-01,48.7,9.4,2\n"+
			"2020-01-02,51.2,3.1,3\n2020-01-02,48.7,9.4,4\n"), Options{})
	if err == nil && read.Grid != nil {
		t.Error("two stations were taken for a grid")
	}
}

func TestWhatAGridLeavesOpenIsAskedOrRefused(t *testing.T) {
	t.Parallel()
	file := globe(0, northwards, eastwards)
	for want, options := range map[string]Options{
		"which level": {}, `no "700"`: {Level: "700"}, `no "t"`: {Variable: "t"},
		"holds no cell": {Level: "500", Latitudes: []float64{-50, -40}},
		"two numbers":   {Level: "500", Longitudes: []float64{10}},
	} {
		if _, err := Read(file, options); fault.KindOf(err) != fault.Invalid || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v gave %v", options, err)
		}
	}
	read, err := Read(globe(58, northwards, eastwards, "calendar", "360_day"), europe)
	if err != nil || read.Steps != 2 || read.Timeline.IsCalendar() {
		t.Errorf("29 and 30 February gave %v", err)
	}
}

func TestLongitudesStayInOrderAndNeighbours(t *testing.T) {
	t.Parallel()
	for want, c := range map[string][2][]float64{
		"[90 180 270]": {{-180, -90, 0, 90}, {80, -80}}, "[-90 0 90]": {{0, 90, 180, 270, 360}, {-100, 100}},
		"swapped": {{0, 5, 10, 15}, {15, 5}},
	} {
		got := describeGrid(Read(globe(0, northwards, c[0]), Options{Level: "500", Longitudes: c[1]}))
		if !strings.Contains(got, want) {
			t.Errorf("%v gave %s", c, got)
		}
	}
}

func TestALoneLevelVersionsAndCodesAreUnderstood(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"nc3", "nc4"} {
		file := fixture.NetCDF(t, kind, `dimensions: time = 2; expver = 2; lat = 1; lon = 2;
			variables: int time(time), level; time:units = "days since 2020-1-1";
				float lat(lat), lon(lon), z(time, expver, lat, lon); z:valid_range = 0., 10.;
			data: time = 0, 1; level = 850; lat = 30; lon = 0, 5; z = 1, 2, _, _, _, _, 3, -9999;`)
		if got := describeGrid(Read(file, Options{})); !strings.HasSuffix(got, "[3.000 NaN]") {
			t.Error(got)
		}
		if got := describeGrid(Read(file, Options{Level: "500"})); !strings.Contains(got, `only "850"`) {
			t.Error(got)
		}
	}
}

func FuzzNetCDF(f *testing.F) {
	f.Add(globe(0, northwards, eastwards, "calendar", "noleap"))
	for _, kind := range []string{"nc3", "nc5"} {
		f.Add(fixture.NetCDF(f, kind, `dimensions: time = UNLIMITED; lat = 1; lon = 2;
			variables: int time(time); time:units = "months since 1-1-15"; float lat(lat), lon(lon);
				short z(time, lat, lon); z:scale_factor = 2.;
			data: time = 24000, 24001; lat = 30; lon = 0, 5; z = 1, 2, 3, 4;`))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		if !netcdf.IsClassic(file) {
			return
		}
		read, err := Read(file, Options{Level: "500"})
		if kind := fault.KindOf(err); err != nil && kind != fault.Invalid && kind != fault.TooLarge {
			t.Fatal(err)
		} else if err == nil && len(read.Field(read.Steps-1)) != read.Grid.Cells() {
			t.Fatal("the columns are not the grid's cells")
		}
	})
}

func TestALongTablesCovariatesFollowItsCells(t *testing.T) {
	t.Parallel()
	var files [2]string
	for day := range files {
		files[day] = "time,lat,lon,h,terrain\n"
		for cell := range 8 {
			files[day] += fmt.Sprintf("%s,%d,%d,%d,%d\n", fixture.Day(2*day+cell/4), cell%4/2, cell%2, 10*day+cell,
				100+cell%4)
		}
	}
	first := Upload{File: []byte(files[0]), Options: Options{Covariates: []string{"terrain"}}}
	read := fixture.Must(ReadConfig{}.Read(first, Upload{File: []byte(files[1])}))
	if got := fmt.Sprint(read.Field(3), read.CovariateCells()[0][2].Data, read.MovingCovariate()); got !=
		"[14 15 16 17] [102 102 102 102]" {
		t.Error(got)
	}
	first.Options.Covariates = []string{"height"}
	if _, err := (ReadConfig{}).Read(first); err == nil {
		t.Error("a covariate that the file lacks is taken")
	}
}
