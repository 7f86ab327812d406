// Package smc is waste-free tempered sequential Monte Carlo (Dau and Chopin 2022) on independent islands.
//
// A [Sampler] targets exp(-U), where
//
//	U(theta) = -log prior(theta) + sum over examples t of w[t] * loss(t, theta).
//
// It carries its particles from one set of weights w to the next, and knows nothing else of the model. With
// minus the log likelihood as the loss and weights of 1, that is Bayes' rule. With a scoring rule, it is the
// prequential posterior. To take in new examples, raise their weights from 0 with [Sampler.Temper].
//
// Each stage raises the temperature until the effective sample size falls to its target, resamples M
// ancestors ([Size.Chains]), and keeps P states of a chain from each ([Size.ChainLength]). A [Kernel] makes
// those chains. [Metropolis] needs no gradient. [HMC] does, and both are exact. [Preconditioned] and [Santa]
// work on mini-batches, so they suit networks, and are approximate.
//
// A [StaticSampler] samples one fixed posterior, in float64. Both samplers run the loop in tempering.go, to which
// each hands its weighting and its move, and both take their Hamiltonian steps from leapfrog.go.
//
// The same arguments give the same result on any number of threads.
package smc
