package forecast

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/smc"
)

// Model is a family of forecasters. A built-in one is a pointer to its settings, as package settings reads them.
// It may also be Declared, or an EventModel.
type Model interface {
	// Suits says why the model cannot forecast a task's columns, or is nil.
	Suits(task *Task) error
	// Advise comes before the task is complete. Its Episode and Periods are still only what the settings give.
	// It is called whenever a job is opened, so it should not search the data for what they give already.
	Advise(task *Task) Advice
	// New fills in the model's own automatic settings, and returns a forecaster for that many threads.
	// It takes next to no memory, so that a job can be refused by its Cost. Features come when first needed.
	New(task *Task, threads int) (Forecaster, error)
}

// Advice is what a model would have in place of a job's usual defaults. A zero value keeps the default.
type Advice struct {
	Episode, BacktestEvery int
	// Periods is empty, and not nil, for a model that has no use for any.
	Periods                   []float64
	ScoreDraws, ForecastDraws int
	Sampler                   smc.Size
	Leapfrogs                 int
	// CarrySteps, unless they are 0, suit a model that is too large to learn by its kernel. Its particles then differ
	// only in their biases, and ShiftedSampler takes the place of Sampler.
	CarrySteps     int
	ShiftedSampler smc.Size
	// FewestSteps is the shortest series that the model can forecast. A model gives it if its prior is a forecast
	// already, so that it needs no examples.
	FewestSteps int
	// Spread is 1 for a model whose mixtures are calibrated as they are. At 0 the job learns the spread.
	Spread float64
}

// Forecaster is a model that has been fitted to the shape of a task. Its parameters are a flat vector, theta.
// It is safe for concurrent use, if calls that run at the same time have different slots.
//
// It must also be Scored, Batched or Pooled, which gives its loss. The interfaces in optional.go are its own choice.
type Forecaster interface {
	Traits() Traits
	// Layout names the parameters, and gives the scale of each one's prior, which is centred on 0.
	Layout() *Layout
	Cost() Cost
	// Trains reports whether the example at an origin may be learned from.
	Trains(at Origin) bool
	// Draw calls visit with the joint paths from each of a request's origins in turn, in the data's units.
	// They are visit's to reorder, and last until it returns. All that it reads must lie before the origin,
	// but for the known covariates.
	Draw(ctx context.Context, slot int, request Request, visit func(i int, paths Paths)) error
}

// Scored is a forecaster whose loss takes one particle at a time.
type Scored interface {
	// Loss returns the loss of the examples at some origins, which it numbers in their order.
	Loss(origins []Origin) smc.Loss
}

// Batched is a forecaster whose loss takes several particles at once, and may fail.
type Batched interface {
	// Batches returns the loss of the examples at some origins, which it numbers in their order.
	Batches(origins []Origin) *smc.Batches
}

// Layout divides theta into named blocks. Its zero value is empty, and Add appends a block.
type Layout = nn.Layout

// Traits name a forecaster, and give the shape of its examples.
type Traits struct {
	// Name and Revision are part of its Fingerprint. The revision starts at 0. It must rise whenever the
	// same parameters come to mean something else, as after a change to the features.
	Name     string
	Revision int
	// Leads is how many leads an example has. It may be less than the horizon, if paths feed on their own draws.
	Leads int
	// OriginsAtOnce is the most origins that one Request should have.
	OriginsAtOnce int
}

// Cost is what a forecaster takes. Times are in seconds of one core.
type Cost struct {
	// Loss is the time of one example's loss.
	Loss float64
	// Share, unless it is 0, is the share of all origins that the forecaster Trains on.
	Share float64
	// Features is the time to work out the features, once.
	Features float64
	// Origin is the time of some draws from one origin, by a mixture with some members.
	Origin func(members, draws int) float64
	// HeldBytes is the memory of the forecaster's features, once it has them all.
	HeldBytes float64
	// ScratchBytes is the memory of one thread while it takes some draws of one example.
	ScratchBytes func(draws int) float64
}

// Mixture is a predictive distribution: an equal mix of one forecaster under different parameters.
type Mixture struct {
	Members [][]float32
	// Noise is the sd of what is added to every draw, in the forecaster's own units. It spreads a point forecaster.
	Noise float32
	// Spread multiplies the draws' distances from their mean.
	Spread float64
	// Persistence, unless it is 0, multiplies the odds of the part of a lead's variance that it shares with the other
	// leads. Only a Persistent forecaster reads it.
	Persistence float64
	// Fit is what a Pooled forecaster's experts have learned, or nil.
	Fit Fit
	// Adjuster may be nil. A forecaster leaves it to the job.
	Adjuster Adjuster
}

// Adjuster changes the paths from an origin once they have been drawn.
type Adjuster interface {
	Adjust(at Origin, paths Paths)
}

// Request asks for paths from the origins at the places [From, To) of a list. An origin's noise follows
// from the key and its place, whatever else is asked with it.
type Request struct {
	Mixture
	Origins   []Origin
	From, To  int
	DrawsEach int // from each member
	Key       random.Key
	// IsJoint asks that the same draw of every series and target be one joint draw, in any request with as many
	// draws. A forecaster that cannot tell how they move together shares only its members between them.
	IsJoint bool
	// FirstDraw is the place of the request's first draw among the draws of a larger request, of which it is a part.
	FirstDraw int
	// WithoutHolidays names any to forecast as if they did not take place.
	WithoutHolidays []string
}

// Fingerprint says which forecaster some parameters belong to.
type Fingerprint struct {
	Revision int
	// Digest is a hash of the forecaster's name, its parameters' names and any pretrained weights.
	Digest string
}

// FingerprintOf returns a forecaster's fingerprint.
func FingerprintOf(f Forecaster) Fingerprint {
	var weights string
	if pretrained, ok := f.(Pretrained); ok {
		weights = pretrained.WeightsDigest()
	}
	digest := sha256.Sum256(fmt.Appendf(nil, "%q %q%s", f.Traits().Name, f.Layout().Names(), weights))
	return Fingerprint{Revision: f.Traits().Revision, Digest: fmt.Sprintf("%x", digest[:12])}
}
