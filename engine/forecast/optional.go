package forecast

// A job finds out what a model or a forecaster can do by asking for these interfaces, and those in mechanism.go and
// pooled.go.

// EventModel is a Model that reads a task's Categories, and its series' Holidays, Censored and Static.
type EventModel interface {
	// EventColumns names the covariates that it reads as Categories. Any other covariate of text becomes flags.
	EventColumns(roles Roles) []string
}

// Differentiable is a forecaster whose Loss can give a gradient. Any other moves by the Metropolis kernel alone.
type Differentiable interface {
	// GradientSeconds is the time of one example's loss and gradient, on one core.
	GradientSeconds() float64
}

// Pretrained is a forecaster that forecasts by stored weights when every parameter is 0, and so before it has learned.
type Pretrained interface {
	// WeightsDigest identifies those weights. It is part of the Fingerprint.
	WeightsDigest() string
}

// Readable is a forecaster whose parameters mean something one by one. A job samples a few of them exactly.
type Readable interface {
	// Coefficients names the parameters.
	Coefficients() []string
}

// Weighted is a forecaster whose examples do not each say as much as one independent step.
type Weighted interface {
	// ExampleWorth is what one example says, in independent steps. It multiplies the automatic gamma.
	ExampleWorth() float64
}

// Steep is a forecaster whose loss would take any number of stages to temper in from the prior.
type Steep interface {
	// FirstStages bounds the stages of the first episode, given the bound on those of a later one.
	FirstStages(later int) int
}

// Persistent is a forecaster that heeds a Mixture's Persistence, and learns it from the totals in its backtest.
type Persistent interface {
	// UpdatePersistence takes in the totals whose outcomes came before the step end. Each counts for a share of a case.
	UpdatePersistence(before Persistence, backtest []Summary, end int, share float64) Persistence
}

// Preparer is a forecaster that works out a series' features once. A job has it do so on all threads before an episode.
type Preparer interface {
	Prepare(series int)
}

// Foresighted is a forecaster that takes some statistics from beyond the first episode.
type Foresighted interface {
	// Constants returns those statistics. When they change, as rows are appended, every episode is redone.
	Constants() []float64
}

// Doubter is a forecaster that may pass over a target's newest reading as an outlier.
type Doubter interface {
	// JumpChance is then the chance that it gives to the series having really gone there. Otherwise it is 0.
	JumpChance(at Origin, target int) float64
}

// JumpChance asks a Doubter, and is 0 for any other forecaster.
func JumpChance(f Forecaster, at Origin, target int) float64 {
	if doubter, ok := f.(Doubter); ok {
		return doubter.JumpChance(at, target)
	}
	return 0
}
