// Package expert is the contract of the forecasters that learn from a job's own data, and that the posterior pools
// with the pretrained network. Each expert is a package beneath this one.
//
// An expert sees a target as the network does: warped, and with its events taken out. It
// answers with how its own forecast differs from the network's.
package expert

import (
	"context"
	"math"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/internal/simd"
	"github.com/prequel/prequel/engine/random"
)

// Expert is a way to learn from one task. It is safe for concurrent use.
type Expert interface {
	// Fit returns nil if there is too little to learn from. It may start from its last fit, which may be nil.
	Fit(ctx context.Context, t *Training, last Fitted) (Fitted, error)
	// Forecast sets an opinion for each of a situation's leads. They come to it as zeros. One with a NaN is withheld.
	Forecast(scratch *nn.Scratch, f Fitted, s *Situation, opinions []Opinion)
	// Decode is the inverse of Fitted.Encode.
	Decode(data []byte) (Fitted, error)
}

// Fitted is what an expert has learned. It never changes, and it refers to no task, since a what-if asks it about
// another.
type Fitted interface {
	Encode() ([]byte, error)
}

// Opinion is how an expert's forecast of one lead differs from the network's. The zero value agrees with it.
type Opinion struct {
	// Shift moves the median, in the network's spreads.
	Shift float32
	// LogWidth is the log of a factor on the quantiles' distances from the median.
	LogWidth float32
	// Odds adds to the log odds of the low atom.
	Odds float32
}

// Situation is what is known of one target at an origin.
type Situation struct {
	At     forecast.Origin
	Target int
	// Values end just before the origin.
	Values []float64
	// Clock is where the wall clock stands at every step, in steps. It jumps when the clocks change.
	Clock []float64
	Leads []Lead
	// Features have a row for each lead.
	Features simd.Matrix
}

// ClockJump is by how many steps the clocks have been put forward between two steps.
func (s *Situation) ClockJump(from, to int) int {
	from = max(from, 0)
	to = max(to, 0)
	return int(math.Round(s.Clock[to]-s.Clock[from])) - (to - from)
}

// Lead is the network's forecast of one step, in the units of the situation's values.
type Lead struct {
	// Ahead counts from 1.
	Ahead          int
	Median, Spread float64
	// LowOdds is the log odds of the low atom, or NaN if there is none.
	LowOdds float64
}

// Training is a sample of the past, all of it from before one step.
type Training struct {
	Step int
	// Series is how many have begun, and Observations how many values a target has had in all.
	Series, Observations int
	// Features has a row for each of the Cases.
	Features simd.Matrix
	Cases    []Case
	// Outcomes is how many different observations the cases are of.
	Outcomes int
	// Newest are the situations of a few series and targets at the step, with no leads.
	Newest []Situation
	Key    random.Key
}

// Case is a lead whose outcome is known.
type Case struct {
	Lead
	Target int
	// Miss is the outcome's distance from the median, in spreads. It is NaN for an outcome at an atom.
	Miss  float32
	IsLow bool
	// Weight is what an error of one spread costs. It is about 1.
	Weight float32
}
