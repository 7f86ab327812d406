package cli

import (
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/prequel/prequel/engine/netcdf"
	. "github.com/prequel/prequel/internal/fixture"
)

// windyGlobe has a field h of noise that moves one column east each day, round the globe, and is fed by a source that
// the day before announces. It has a terrain too, with no time.
func windyGlobe() []byte {
	const days, rows, columns = 260, 4, 8
	var file netcdf.Writer
	times := make([]float64, days)
	for day := range times {
		times[day] = float64(day)
	}
	axes := []int{
		file.Coordinate("time", times, "units", "days since 2020-01-01"),
		file.Coordinate("lat", []float64{-60, -20, 20, 60}),
		file.Coordinate("lon", []float64{0, 45, 90, 135, 180, 225, 270, 315}),
	}
	r := rand.New(rand.NewPCG(1, 2))
	h, source := make([]float64, days*rows*columns), make([]float64, days*rows*columns)
	for i := range h {
		source[i] = r.NormFloat64()
		if before := i - rows*columns; before >= 0 {
			west := before - i%columns + (i+columns-1)%columns
			h[i] = 0.8*h[west] + 0.6*source[before]
		}
	}
	file.Variable("h", axes, h)
	file.Variable("source", axes, source)
	file.Variable("terrain", axes[1:], source[:rows*columns])
	return file.Bytes()
}

// Without the source the error would be 0.6, and 0.8 at the seam without the wind from across it.
func TestAGlobesForecastUsesItsCovariatesAndJoinsUpAtTheSeam(t *testing.T) {
	Slow(t)
	workspace(t)
	Check(os.WriteFile("globe.nc", windyGlobe(), 0o600))
	const run = "run globe.nc --set covariates=[\"source\",\"terrain\"] --set hidden=8 --set islands=1 --set " +
		"window=1 " +
		"--set episode=100 --set holdout=40 --set forecast_draws=64 --set carry_steps=300 --set carry_rate=0.01"
	prequel(t, 0, run+" --out out")
	var seam float64
	for _, row := range rowsOf("out/maps.csv")[1:] {
		if miss := Must(strconv.ParseFloat(row[7], 64)); row[2] == "0" {
			seam += miss * miss / 4
		}
	}
	if seam > 0.25*0.25 {
		t.Errorf("the mean squared error at the seam is %v", seam)
	}
	prequel(t, 0, "rerun out/bundle.zip --out again")

	for flags, want := range map[string]string{
		"--set horizon=2": "horizon must be 1", "--set variable=source": "named twice",
	} {
		if _, said := prequel(t, 2, run+" --out refused "+flags); !strings.Contains(said, want) {
			t.Error(said)
		}
	}
}
