package formula_test

import (
	"fmt"
	"log"

	"github.com/prequel/prequel/engine/formula"
)

func ExampleParse() {
	model, err := formula.Parse(`
		rate ~ exponential(1)
		input hours = [1, 2, 4]
		observe calls ~ poisson(rate * hours)
	`)
	if err != nil {
		log.Fatal(err)
	}
	median := model.FromNormal([]float64{0})
	fmt.Printf("the prior's median %s is %.3f\n", model.Parameters[0], median[0])

	data := model.Blank(model.Design)
	copy(data.Values, []float64{2, 5, 7})
	for _, rate := range []float64{1, 2, 3} {
		fmt.Printf("at %g the log likelihood is %.2f\n", rate, model.LogLikelihood([]float64{rate}, data))
	}
	// Output:
	// the prior's median rate is 0.693
	// at 1 the log likelihood is -7.84
	// at 2 the log likelihood is -5.13
	// at 3 the log likelihood is -6.46
}
