package forecast_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/forecast"
)

func ExamplePosterior() {
	// A reservoir keeps a share of its water each day, and gains a random shower.
	reservoir := forecast.Simulator{
		Parameters: []forecast.Parameter{{Name: "kept", SD: 1}, {Name: "log_shower", SD: 1}},
		Lags:       1,
		Next: func(theta, lags []float64, source *rand.Rand) float64 {
			return theta[0]*lags[0] + math.Exp(theta[1])*source.ExpFloat64()
		},
	}
	posterior := forecast.Posterior{Simulator: reservoir, Seed: 1}

	// In place of readings, simulate three batches of days on which it keeps 0.8.
	source, level := rand.New(rand.NewPCG(1, 2)), 5.0
	for range 3 {
		rows := make([]float64, 50)
		for i := range rows {
			level = reservoir.Next([]float64{0.8, 0}, []float64{level}, source)
			rows[i] = level
		}
		if err := posterior.Update(context.Background(), rows...); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Printf("it keeps %.1f\n", stat.Mean(posterior.Draws()["kept"], nil))

	paths, err := posterior.Forecast(context.Background(), 30)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("in 30 days it holds about %.0f\n", stat.Mean(paths.Cell(29, 0), nil))
	// Output:
	// it keeps 0.8
	// in 30 days it holds about 5
}
