package amortize

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/formula"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/smc"
)

// The verdicts say where a data set's draws came from.
const (
	Amortized  = "amortized"
	Reweighted = "reweighted"
	Sampled    = "smc"
	Unreliable = "unreliable"
)

// Posterior is what has been found for one data set. A figure that does not apply is NaN.
type Posterior struct {
	Dataset string `json:"dataset"`
	Verdict string `json:"verdict" enum:"amortized,reweighted,smc,unreliable"`
	Reason  string `json:"reason"`

	LogEvidence metric.Value `json:"log_evidence"`
	Error       metric.Value `json:"standard_error" doc:"Of the log evidence, by Monte Carlo."`
	Low         metric.Value `json:"low95" doc:"Of the log evidence as each of the network's draws gives it."`
	High        metric.Value `json:"high95"`
	ParetoK     metric.Value `json:"pareto_k"`
	ESS         metric.Value `json:"ess"`
	Typicality  metric.Value `json:"typicality" doc:"The share of simulations that lie as far out."`

	Fit
	Conflict    string      `json:"conflict" doc:"Which priors the data is at odds with, if any."`
	LeaveOneOut LeaveOneOut `json:"leave_one_out"`
	// Digest is the same for all jobs that have read the same observations in the same order, and UnorderedDigest
	// whatever their order. Jobs of format 2 have only the first.
	Digest, UnorderedDigest string `json:"-"`

	Parameters []Marginal `json:"parameters" doc:"With the reports. Empty if there are no draws."`
}

// Marginal sums up one parameter's draws.
type Marginal struct {
	Mean      metric.Value                      `json:"mean"`
	SD        metric.Value                      `json:"sd"`
	Quantiles [len(QuantileLevels)]metric.Value `json:"quantiles" doc:"At 0.025, 0.05, 0.25, 0.5, 0.75, 0.95 and 0.975."`
}

// QuantileLevels are the levels of a Marginal's quantiles.
var QuantileLevels = [...]float64{0.025, 0.05, 0.25, 0.5, 0.75, 0.95, 0.975}

// Draws are the posterior draws of one data set, each with a value of every parameter and report. They are in the order
// of their chains, so draws that are near each other may be alike.
type Draws [][]float64

const worstK = 0.7

// infer answers some data sets: first all at once by the network, and then in turn those that need SMC.
func (j *Job) infer(ctx context.Context, n *Network, from, to int) ([]Posterior, []Draws, error) {
	answers := make([]Posterior, to-from)
	z := make([][][]float64, to-from)
	key := func(i int) random.Key { return j.seed.At(inferenceStream).At(from + i) }
	err := j.pool.Each(ctx, len(answers), func(slot, i int) error {
		answers[i], z[i] = j.askNetwork(slot, n, j.Sets[from+i], key(i).At(0))
		return nil
	})
	for i := 0; i < len(answers) && err == nil; i++ {
		if answers[i].Verdict == Sampled {
			z[i], err = j.askSampler(ctx, &answers[i], j.Sets[from+i], key(i).At(1))
		}
	}
	if err != nil {
		return nil, nil, err
	}
	draws := make([]Draws, len(answers))
	err = j.pool.Each(ctx, len(answers), func(slot, i int) error {
		a, d := &answers[i], j.Sets[from+i]
		for _, one := range z[i] {
			draws[i] = append(draws[i], j.Model.WithReports(j.Model.FromNormal(one)))
		}
		a.Parameters = marginals(draws[i])
		a.Reason = strings.TrimSpace(a.Reason)
		a.Digest, a.UnorderedDigest = digestsOf(d)
		a.Conflict = conflictOf(j.Model, z[i])
		a.LeaveOneOut = leaveOneOut(j.Model, d, draws[i], a.Verdict)
		return j.judgeFit(ctx, slot, n, d, draws[i], a)
	})
	return answers, draws, err
}

func (j *Job) refines() bool { return j.Settings.Refine && j.Model.LogLikelihood != nil }

// proposalCount returns how many proposals to draw: enough for the draws that are resampled to be mostly different.
func (j *Job) proposalCount() int {
	if j.refines() {
		return 4 * max(j.Settings.Samples, 1000)
	}
	return max(j.Settings.Samples, 1000)
}

// askNetwork gives the verdict smc, and no draws, to a data set that the network cannot answer.
func (j *Job) askNetwork(slot int, n *Network, d formula.Data, key random.Key) (Posterior, [][]float64) {
	none, samples := metric.Value(math.NaN()), j.Settings.Samples
	a := Posterior{
		Dataset: d.ID, Verdict: Sampled, LogEvidence: none, Error: none, Low: none, High: none, ParetoK: none,
		ESS: none, Typicality: none,
	}
	switch {
	case !slices.ContainsFunc(d.Values, func(v float64) bool { return !math.IsNaN(v) }):
		a.Verdict, a.Reason = Unreliable, "It has no observed value."
		return a, nil
	case j.networks == nil:
		return a, nil
	case !j.suits(d) && j.Model.LogLikelihood == nil && j.maxRows() > 0:
		a.Verdict = Unreliable
		a.Reason = fmt.Sprintf("It has more than the %d rows that the network was trained for, or other times.",
			j.maxRows())
		return a, nil
	case !j.suits(d) && j.Model.LogLikelihood == nil:
		a.Verdict = Unreliable
		a.Reason = "It has missing values, or other rows or times than the simulations, and there is no likelihood " +
			"to fall back on."
		return a, nil
	case !j.suits(d):
		a.Reason = "It has missing values, or other rows or inputs than the simulations."
		return a, nil
	}

	stream := key.Stream()
	p := j.workspaces[slot].draw(n, d, j.proposalCount(), &stream)
	learned := p.ratios(p.learned)
	f := learned
	if j.Model.LogLikelihood != nil && (j.refines() || f == nil) {
		f = p.ratios(p.exact(j.Model, d))
	}
	var weights metric.Importance
	if f != nil {
		weights = metric.Smooth(f)
		low, high := central95(f)
		if learned != nil { // The interval is of the networks alone.
			low, high = central95(learned)
		}
		a.LogEvidence = metric.Value(weights.LogMean)
		a.Error = metric.Value(weights.Error)
		a.Low = metric.Value(low)
		a.High = metric.Value(high)
		a.ParetoK, a.ESS = metric.Value(weights.K), metric.Value(weights.ESS)
	}
	at, ofInputs := j.networks.reader.place(n.Scales, d)
	share, typical := n.Atlas.typicality(at)
	a.Typicality = metric.Value(share)
	if !n.Atlas.spans(at, ofInputs) {
		typical = false
		a.Reason = "Its inputs lie outside those of the simulations. "
	} else if !typical {
		a.Reason = "It lies outside the simulations, so the model may not suit it. "
		if !j.refines() { // No posterior can be had to check it by.
			a.Fit = Fit{PoorFit, "typicality", "No simulation from the priors is like it."}
		}
	}
	// Among weights that are all but equal, any slight excess makes a large k, and does no harm.
	heavy := !(weights.K <= worstK) && weights.ESS < 0.9*float64(j.proposalCount())
	if heavy && j.Model.LogLikelihood == nil && j.maxRows() > 0 { // Its small errors add up over the rows.
		heavy = false
		a.LogEvidence, a.Error = none, none
		a.Reason += "The learned likelihood does not agree well enough with the posterior to give an evidence."
	}
	if heavy {
		a.Reason += fmt.Sprintf("The network's draws miss part of the posterior (Pareto k is above %g).", worstK)
	}

	switch {
	case !j.refines() && (heavy || !typical):
		a.Verdict = Unreliable
	case !j.refines():
		a.Verdict = Amortized
	case heavy || !typical: // Far from its training, the network may miss a whole mode, which no weight would show.
		return a, nil
	case weights.ESS < float64(len(f))/10:
		a.Reason = "Too few of the network's draws carry weight."
		return a, nil
	case p.stopShort(f, exactPosterior{j, d}):
		a.Reason = "The network's draws stop short of the posterior's edge."
		return a, nil
	default:
		a.Verdict = Reweighted
		var logWeights []float64
		for _, weight := range weights.Weights {
			logWeights = append(logWeights, math.Log(weight))
		}
		p.z = smc.Resample(p.z, logWeights, samples, stream.Key())
	}
	return a, widened(p.z[:samples])
}

func (j *Job) askSampler(ctx context.Context, a *Posterior, d formula.Data, key random.Key) ([][]float64, error) {
	s, err := j.sample(ctx, d, j.Settings.Samples, key)
	if errors.Is(err, smc.ErrDiverged) || errors.Is(err, smc.ErrStalled) {
		a.Verdict = Unreliable
		a.Reason = "No parameters that were tried can give this data; look for a value that the model rules out, " +
			"such as 0 under lognormal or a fraction under poisson, or for an argument that is never allowed, such " +
			"as a chance above 1."
		a.LogEvidence, a.Error = metric.Value(math.NaN()), metric.Value(math.NaN())
		a.Fit = Fit{PoorFit, "support", "The model cannot give it."}
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	a.LogEvidence, a.Error = metric.Value(s.logEvidence), metric.Value(s.error)
	if s.collapsed {
		a.Verdict = Unreliable
		a.Reason += " The draws take only a few values: the data is too sharp for so wide a prior. Narrow the prior."
	} else if !s.agreed {
		a.Verdict = Unreliable
		a.Reason += " Independent runs of SMC disagree; raise thin."
	}
	return s.z, nil
}

func marginals(draws Draws) []Marginal {
	all := []Marginal{}
	for k := 0; len(draws) > 0 && k < len(draws[0]); k++ {
		values := column(draws, k)
		slices.Sort(values)
		mean, sd := stat.MeanStdDev(values, nil)
		m := Marginal{Mean: metric.Value(mean), SD: metric.Value(sd)}
		for q, level := range QuantileLevels {
			m.Quantiles[q] = metric.Value(metric.Quantile(values, level))
		}
		all = append(all, m)
	}
	return all
}
