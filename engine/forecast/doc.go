// Package forecast is the contract of a forecaster: anything with parameters that can draw what comes next.
//
// A [Task] says what is to be forecast. A [Model] is a family of forecasters with its own settings, and makes
// a [Forecaster] for a task. A forecaster owns its features and its units. It gives its prior, the loss of some
// examples, joint draws from an origin, its cost and a fingerprint. It needs no likelihood, and no gradient.
// What else it can do, it says by meeting optional interfaces such as [Differentiable] and [Mechanism].
//
// The packages beneath this one each have one model. [Simulator] makes a model of any Go function, and
// [Posterior] keeps the prequential posterior of one up to date, with no job around it.
package forecast
