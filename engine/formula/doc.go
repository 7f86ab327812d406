// Package formula reads statistical models from a short text, and gives their priors, simulator and likelihood.
//
// [Parse] returns a [Model]. Its parameters are a list in the order of their priors, and [Model.FromNormal] makes
// such a list from standard normal values, so any sampler for a normal prior can serve it. A [Data] is one data set.
//
// A model with indexed parameters has as many as its data has groups, so it is first bound to that by [Model.Bind].
//
// [ParseDynamics] reads a model with hidden states, which an [Ensemble] takes through a series a step at a time.
//
// A text can only do arithmetic, and every evaluation of it ends, so it is safe to take from anyone.
package formula
