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
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/random"
)

func main() {
	seed := flag.Uint64("seed", 1, "the seed of the simulations and of the first weights")
	steps := flag.Int("steps", 200_000, "the steps of training")
	out := flag.String("out", "engine/forecast/learned/internal/prior/weights.bin", "the file to write")
	flag.Parse()
	weights, err := prior.Train(context.Background(), random.Key(*seed), *steps, parallel.NewPool(0),
		func(step int, loss float64) { log.Printf("step %d of %d: loss %.4f", step, *steps, loss) })
	if err != nil {
		log.Fatal(err)
	}
	file, err := binary.Append(nil, binary.LittleEndian, weights)
	if err == nil {
		err = os.WriteFile(*out, file, 0o600)
	}
	if err != nil {
		log.Fatal(err)
	}
}
