// Pretrain makes the weights of the learned prior, from simulated series alone. Run it from the project's root.
// The same seed and steps give the same weights at any thread count, on one kind of processor.
package main

import (
	"context"
	"encoding/binary"
	"flag"
	"log"
	"os"

	"github.com/prequel/prequel/engine/forecast/learned/internal/prior"
	"github.com/prequel/prequel/engine/forecast/learned/internal/synthetic"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/random"
)

func main() {
	seed := flag.Uint64("seed", 1, "the seed of the simulations and of the first weights")
	steps := flag.Int("steps", 200_000, "the steps of the first phase, to which those of the others are in proportion")
	from := flag.String("from", "", "a file of weights that takes the place of all but the last phase")
	out := flag.String("out", "engine/forecast/learned/internal/prior/weights.bin", "the file to write")
	flag.Parse()
	if err := pretrain(random.Key(*seed), *steps, *from, *out); err != nil {
		log.Fatal(err)
	}
}

// pretrain adds rare series in two short phases, which leave the rest of what the network knows nearly as it is.
func pretrain(seed random.Key, steps int, from, out string) error {
	weights := prior.FirstWeights(seed)
	phases := []prior.Phase{
		{Seed: seed, Steps: steps, Rate: 0.002, Simulate: synthetic.Usual.New},
		{Seed: seed.At(-1), Steps: steps / 10, Rate: 0.0002, Simulate: synthetic.WithWaves.New},
		{Seed: seed.At(-2), Steps: steps / 20, Rate: 0.0001, Simulate: synthetic.WithMishaps.New},
	}
	if from != "" {
		phases = phases[len(phases)-1:]
		if err := readWeights(from, weights); err != nil {
			return err
		}
	}
	for _, phase := range phases {
		report := func(step int, loss float64) { log.Printf("step %d of %d: loss %.4f", step, phase.Steps, loss) }
		if err := phase.Train(context.Background(), weights, parallel.NewPool(0), report); err != nil {
			return err
		}
	}
	file, err := binary.Append(nil, binary.LittleEndian, weights)
	if err != nil {
		return err
	}
	return os.WriteFile(out, file, 0o600)
}

func readWeights(path string, into []float32) error {
	file, err := os.ReadFile(path)
	if err == nil {
		_, err = binary.Decode(file, binary.LittleEndian, into)
	}
	return err
}
