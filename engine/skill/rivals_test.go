package skill

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/rival"
)

// Two forecasters are equally good, and the four leads of an origin all repeat one difference.
func TestADifferencesIntervalCoversItsTruthThoughLeadsGoTogether(t *testing.T) {
	const trials, origins, horizon = 2000, 8, 4
	r := rand.New(rand.NewPCG(1, 2))
	var covered float64
	for range trials {
		var cases []pairedCase
		for origin := range origins {
			miss := 10 + r.NormFloat64()
			for lead := range horizon {
				cell := rival.Cell{Origin: origin * horizon, Lead: lead + 1}
				cases = append(cases, pairedCase{Cell: cell, miss: miss, theirMiss: 10})
			}
		}
		if d := (Rivalry{Measure: "mae"}).duel(cases, horizon); d.Low < 0 && d.High > 0 {
			covered += 1.0 / trials
		}
	}
	if math.Abs(covered-0.95) > 3*math.Sqrt(0.95*0.05/trials) {
		t.Errorf("the 95%% intervals cover %.3f", covered)
	}
}

// One case in five is 1, so the mean is 0.2 and the median 0.
func TestAForecastOfZeroDoesNotBeatTheTrueMeanOfSparseCounts(t *testing.T) {
	var cases []pairedCase
	for origin := range 500 {
		y := float64(origin % 5 / 4)
		cell := rival.Cell{Origin: origin, Lead: 1}
		cases = append(cases, pairedCase{Cell: cell, miss: math.Abs(y - 0.2), theirMiss: y, theirCRPS: math.NaN()})
	}
	task := &forecast.Task{Horizon: 1, Series: make([]forecast.Series, 1)}
	if f := rivalryOf(task, "zero", cases).Finding(); f.Tone != "unknown" || !strings.Contains(f.Text, "is 80% of") {
		t.Errorf("got %+v", f)
	}
}
