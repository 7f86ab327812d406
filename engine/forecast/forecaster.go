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
type Model interface {
	// Suits says why the model cannot forecast such columns, or is nil.
	Suits(task *Task) error
	// Advise comes before the task is complete. Its Episode and Periods are still only what the user gave.
	Advise(task *Task) Advice
	// New fills in the model's own automatic settings, and returns a forecaster for that many threads.
	// It takes next to no memory, so that a job can be refused by its Cost. Features come when first needed.
	New(task *Task, threads int) (Forecaster, error)
}

// Advice is what a model would have in place of a job's usual defaults. Zero values leave those.
type Advice struct {
	Episode, BacktestEvery int
	// Periods is empty, and not nil, for a model that has no use for any.
	Periods                   []float64
	ScoreDraws, ForecastDraws int
	Sampler                   smc.Size
	// CarrySteps, unless they are 0, suit a model that is too large to learn by its kernel. Its particles then differ
	// only in their biases, and CarriedSampler takes the place of Sampler.
	CarrySteps     int
	CarriedSampler smc.Size
	// FewestSteps is the least that it can forecast from.
	FewestSteps int
	// IsCalibrated says that its mixtures need no learned spread.
	IsCalibrated bool
	// KnowsEvents says that it reads a task's Categories, and its series' Holidays, Censored and Static.
	KnowsEvents bool
}

// Forecaster is a model that has been fitted to the shape of a task. Its parameters are a flat vector, theta.
// It is safe for concurrent use, if calls that run at the same time have different slots.
type Forecaster interface {
	Traits() Traits
	// Layout names the parameters, and gives the scale of each one's prior, which is centred on 0.
	Layout() *Layout
	Cost() Cost
	// Trains reports whether the example at an origin may be learned from.
	Trains(at Origin) bool
	// Loss returns that of the examples at some origins, which it numbers in their order.
	Loss(origins []Origin) smc.Loss
	// Draw calls visit with the joint paths from each of a request's origins in turn, in the data's units.
	// They are visit's to reorder, and last until it returns.
	Draw(ctx context.Context, slot int, request Request, visit func(i int, paths Paths)) error
	// Constants are the statistics, if any, that it takes from beyond the first episode. When they change,
	// as rows are appended, every episode is redone. All else that it reads must lie before the origin,
	// but for the known covariates.
	Constants() []float64
	// JumpChance is 0 unless it passes over a target's newest reading as an outlier. It is then the
	// chance that it gives to the series having really gone there.
	JumpChance(at Origin, target int) float64
}

// Layout divides theta into named blocks. Its zero value is empty, and Add appends a block.
type Layout = nn.Layout

// Traits are what a job must know about a forecaster to sample it well.
type Traits struct {
	// Name and Revision are part of its Fingerprint. The revision starts at 0. It must rise whenever the
	// same parameters come to mean something else, as after a change to the features.
	Name     string
	Revision int
	// Weights is the digest of its pretrained ones, if it has any, and is part of its Fingerprint too.
	// With every parameter at 0, it then forecasts by those alone.
	Weights string
	// ExampleWorth, unless it is 0, is what one says, in independent steps. It sets the automatic gamma.
	ExampleWorth float64
	// HasGradient says that its Loss can give one.
	HasGradient bool
	// HasPersistence says that it heeds a Mixture's.
	HasPersistence bool
	// Leads is how many an example has. It may be fewer than the horizon, if paths feed on their own draws.
	Leads int
	// Readable says that the parameters are coefficients that mean something one by one.
	Readable bool
	// Steep says that its loss is so steep that every stage is forced, even on the way from the prior.
	Steep bool
	// OriginsAtOnce is the most that one Request should have.
	OriginsAtOnce int
}

// Cost is what a forecaster takes. Times are in seconds of one core.
type Cost struct {
	// Loss and Gradient are those of one example.
	Loss, Gradient float64
	// Share, unless it is 0, is that of all origins which it Trains on.
	Share float64
	// Features is that of working them out, once.
	Features float64
	// Origin is that of some draws from one origin, by a mixture with some members.
	Origin func(members, draws int) float64
	// HeldBytes are those of its features, once it has them all.
	HeldBytes float64
	// ScratchBytes are those of one thread while it takes some draws of one example.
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
	// leads. Only a forecaster whose Traits have HasPersistence reads it.
	Persistence float64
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
	// FirstDraw is the place of its first among those of a larger request, of which it is a part.
	FirstDraw int
	// WithoutHolidays names any to forecast as if they did not take place.
	WithoutHolidays []string
}

// Fingerprint says which forecaster some parameters belong to.
type Fingerprint struct {
	Revision int
	// Digest is that of its name, its parameters' names and any pretrained weights.
	Digest string
}

// FingerprintOf returns a forecaster's.
func FingerprintOf(f Forecaster) Fingerprint {
	digest := sha256.Sum256(fmt.Appendf(nil, "%q %q%s", f.Traits().Name, f.Layout().Names(), f.Traits().Weights))
	return Fingerprint{Revision: f.Traits().Revision, Digest: fmt.Sprintf("%x", digest[:12])}
}
