package smc_test

import (
	"context"
	"fmt"
	"log"

	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/smc"
)

// The mean of some readings with an sd of 1, under a standard normal prior. After n readings its
// posterior's mean is their sum over n + 1, which is 2 and then 3.
func ExampleSampler_Temper() {
	readings := []float64{2.5, 3.5, 4, 5}
	sampler := smc.Sampler{
		Prior: smc.NewPrior([]float32{1}, 0),
		Loss: func(_ int, theta []float32, examples []int, weights []float32, _ random.Key, _ []float32) (sum float64) {
			for i, example := range examples {
				miss := readings[example] - float64(theta[0])
				sum += float64(weights[i]) * miss * miss / 2
			}
			return sum
		},
		Kernel: smc.Metropolis{},
		Size:   smc.Size{Islands: 1, Chains: 100, ChainLength: 100, Thin: 3, ESSTarget: 0.5},
		Pool:   parallel.NewPool(0),
	}
	islands := sampler.Start(1)
	for seen := 0; seen < len(readings); seen += 2 {
		plan := smc.Plan{
			Blocks: []smc.Block{{From: 0, To: seen, Start: 1, End: 1}, {From: seen, To: seen + 2, Start: 0, End: 1}},
			Key:    random.Key(seen + 2),
		}
		var err error
		islands, _, err = sampler.Temper(context.Background(), plan, islands, nil)
		if err != nil {
			log.Fatal(err)
		}
		var mean float32
		for _, theta := range islands[0].Draws(1000, 0) {
			mean += theta[0] / 1000
		}
		fmt.Printf("after %d readings: %.1f\n", seen+2, mean)
	}
	// Output:
	// after 2 readings: 2.0
	// after 4 readings: 3.0
}
