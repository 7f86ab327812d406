package simulate

import (
	"context"
	"io"
	"math"
	"math/rand/v2"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/prequel/prequel/engine/internal/csv"
	"github.com/prequel/prequel/engine/random"
)

// Wave returns the admissions and the reproduction numbers of one region of examples/renewal.model. Its reproduction
// number starts near 1.3, and drifts down through 1 after about two thirds of the days.
func Wave(days int, key random.Key) (admissions, reproduction []float64) {
	r := rand.New(new(key.Stream()))
	logR := 0.25 + 0.05*r.NormFloat64()
	first := 12 * math.Exp(0.6*r.NormFloat64())
	infections := []float64{first, first, first, first, first} // the newest first
	for range days {
		newest := math.Exp(logR) * floats.Dot(infections, []float64{0.1, 0.3, 0.3, 0.2, 0.1})
		infections = append([]float64{newest}, infections[:len(infections)-1]...)
		logR += -0.38/float64(days) + 0.01*r.NormFloat64()
		mean := floats.Dot(infections, []float64{0, 0, 0.2, 0.5, 0.3})
		admissions = append(admissions, distuv.Poisson{Lambda: mean, Src: r}.Rand())
		reproduction = append(reproduction, math.Exp(logR))
	}
	return admissions, reproduction
}

// WriteAdmissionsCSV writes a Wave for each of four regions, with each count as it stood on each of its first four
// days. An admission is reported on its own day with a chance of 0.3, and on each later one with a chance of 0.6.
func WriteAdmissionsCSV(_ context.Context, w io.Writer, days int, seed random.Key) error {
	out := csv.NewWriter(w, "date", "region", "reported", "admissions")
	date := func(day int) string {
		return time.Date(2024, time.October, 1+day, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
	}
	source := new(seed.At(-1).Stream())
	for i, region := range []string{"north", "east", "south", "west"} {
		admissions, _ := Wave(days, seed.At(i))
		for day, all := range admissions {
			var known float64
			for late, chance := range []float64{0.3, 0.6, 0.6, 1}[:min(4, days-day)] {
				if known < all {
					known += distuv.Binomial{N: all - known, P: chance, Src: source}.Rand()
				}
				out.Plain(date(day)).Text(region).Plain(date(day + late)).Numbers(known).EndRow()
			}
		}
	}
	return out.Close()
}
