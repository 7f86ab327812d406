package amortize

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/smc"
)

// Diagnostics judge the network alone, with no correction, on simulations that it was not trained on.
// A figure that does not apply is NaN, and null in JSON.
type Diagnostics struct {
	Simulations int `json:"simulations" doc:"That it was trained on."`
	Failed      int `json:"failed_simulations" doc:"That were dropped. Of fresh ones, both counts are estimates."`
	HeldOut     int `json:"heldout_simulations"`

	EvidenceWidth95      metric.Value `json:"evidence_width95"`
	HeldOutLogLikelihood metric.Value `json:"heldout_log_likelihood"`
	InformationGain      metric.Value `json:"information_gain" doc:"The mean log ratio of the posterior to the prior, at the true parameters."`
	MMD                  metric.Value `json:"mmd"`
	CalibrationError     metric.Value `json:"calibration_error" doc:"The mean over the quantities."`
	Calibrated           bool         `json:"calibrated" doc:"Whether every quantity stays within its band."`
	// Calibration has each parameter, and last a quantity that depends on the data too.
	Calibration []Quantity `json:"calibration"`
}

// Quantity is how the posterior of one function of the parameters fares.
type Quantity struct {
	Name        string       `json:"name"`
	Error       metric.Value `json:"calibration_error"`
	WithinBand  bool         `json:"within_band"`
	R2          metric.Value `json:"r2" doc:"Of the posterior mean, against the truth."`
	Contraction metric.Value `json:"contraction" doc:"The median of 1 - posterior variance / prior variance."`

	// Ranks has the truth's rank among the draws, for each held-out simulation. Only a parameter has the other lists.
	Ranks, Truths, Means, SDs []float64 `json:"-"`
}

// trial is what one held-out simulation shows.
type trial struct {
	distance, width, logLikelihood, gain float64
	ranks, truths, means, sds            []float64
}

// rankDraws is how many draws the truth is ranked among.
const rankDraws = 200

// trialDraws returns how many draws a trial takes. They are fewer where each costs a call of the model's likelihood.
func (j *Job) trialDraws() int {
	if j.Settings.Method == "nple" && j.maxRows() == 0 {
		return 1000
	}
	return rankDraws
}

func rank(truth float64, draws []float64, stream *random.Stream) float64 {
	below := floats.Count(func(v float64) bool { return v < truth }, draws)
	tied := floats.Count(func(v float64) bool { return v == truth }, draws)
	return (float64(below) + stream.Float64()*float64(tied+1)) / float64(len(draws)+1)
}

func (j *Job) try(w *workspace, n *Network, e example, key random.Key) trial {
	m := j.Model
	stream := key.Stream()
	t := trial{width: math.NaN()}
	posterior, likelihood := w.use(n).fit([]example{e}, nn.Dropout{Stream: &stream}, 0, nil)
	t.gain, t.logLikelihood = -posterior, -likelihood
	p := w.draw(n, e.Data, j.trialDraws(), &stream)
	f := p.ratios(p.learned)

	truth := m.FromNormal(convert[float64](e.z))
	draws := make(Draws, rankDraws)
	for i := range draws {
		draws[i] = m.FromNormal(convert[float64](p.z[i]))
	}
	for k := range truth {
		values := column(draws, k)
		mean, sd := stat.MeanStdDev(values, nil)
		t.ranks = append(t.ranks, rank(truth[k], values, &stream))
		t.truths = append(t.truths, truth[k])
		t.means = append(t.means, mean)
		t.sds = append(t.sds, sd)
	}

	// The prior itself would rank every parameter uniformly, but not a quantity that involves the data.
	var guess []float32
	at, _ := j.networks.reader.place(n.Scales, e.Data)
	t.distance, guess = n.Atlas.locate(at)
	quantity := func(z []float32, theta []float64) (closeness float64) {
		if m.LogLikelihood != nil {
			return m.LogLikelihood(theta, e.Data)
		}
		for k, v := range z {
			closeness -= float64((v - guess[k]) * (v - guess[k]))
		}
		return closeness
	}
	values := make([]float64, rankDraws)
	for i := range values {
		values[i] = quantity(p.z[i], draws[i])
	}
	t.ranks = append(t.ranks, rank(quantity(e.z, truth), values, &stream))
	if f == nil && m.LogLikelihood != nil {
		f = p.ratios(values)
	}
	if f != nil {
		low, high := central95(f)
		t.width = high - low
	}
	return t
}

// diagnose judges a network on held-out simulations, and completes its atlas.
func (j *Job) diagnose(ctx context.Context, n *Network) (*Diagnostics, error) {
	c, err := j.corpus(ctx)
	if err != nil {
		return nil, err
	}
	key := j.seed.At(diagnosticStream)
	n.Atlas = newAtlas(j.networks.reader, n.Scales, j.shortened(c.training, key.At(-2)))
	test := j.shortened(c.test, key.At(-3))
	trials := make([]trial, len(test))
	err = j.pool.Each(ctx, len(trials), func(slot, i int) error {
		trials[i] = j.try(j.workspaces[slot], n, test[i], key.At(i))
		return nil
	})
	if err != nil {
		return nil, err
	}
	all := func(of func(trial) float64) (values []float64) {
		for _, t := range trials {
			values = append(values, of(t))
		}
		return values
	}
	mean := func(of func(trial) float64) metric.Value { return metric.Value(stat.Mean(all(of), nil)) }
	n.Atlas.Distances = slices.Sorted(slices.Values(all(func(t trial) float64 { return t.distance })))
	d := &Diagnostics{
		Simulations: len(c.training), Failed: c.failed, HeldOut: len(trials), Calibrated: true,
		EvidenceWidth95:      mean(func(t trial) float64 { return t.width }),
		InformationGain:      mean(func(t trial) float64 { return t.gain }),
		HeldOutLogLikelihood: mean(func(t trial) float64 { return t.logLikelihood }),
	}
	if *j.Settings.Fresh {
		d.Simulations *= j.Settings.Epochs
		d.Failed *= j.Settings.Epochs
	}
	ofData := "closeness to similar simulations"
	if j.Model.LogLikelihood != nil {
		ofData = "log likelihood"
	}
	names := append(slices.Clone(j.Model.Parameters), ofData)
	for k, name := range names {
		q := Quantity{
			Name: name, Ranks: all(func(t trial) float64 { return t.ranks[k] }), R2: metric.Value(math.NaN()),
			Contraction: metric.Value(math.NaN()),
		}
		uniformity := metric.CheckRanks(q.Ranks)
		q.Error = metric.Value(uniformity.Error)
		q.WithinBand = uniformity.Inside
		if k < len(j.Model.Parameters) {
			q.Truths = all(func(t trial) float64 { return t.truths[k] })
			q.Means = all(func(t trial) float64 { return t.means[k] })
			q.SDs = all(func(t trial) float64 { return t.sds[k] })
			q.R2 = metric.Value(stat.RSquaredFrom(q.Means, q.Truths, nil))
			q.Contraction = metric.Value(metric.Quantile(slices.Sorted(slices.Values(q.Contractions())), 0.5))
		}
		d.Calibration = append(d.Calibration, q)
		d.Calibrated = d.Calibrated && q.WithinBand
		d.CalibrationError += q.Error / metric.Value(len(names))
	}
	d.MMD, err = j.discrepancy(ctx, n, c.test[:min(len(c.test), j.Settings.References)], d.Calibration)
	return d, err
}

// Contractions returns 1 - posterior variance / prior variance for each held-out simulation.
func (q Quantity) Contractions() (all []float64) {
	prior := stat.Variance(q.Truths, nil)
	for _, sd := range q.SDs {
		all = append(all, 1-sd*sd/prior)
	}
	return all
}

// discrepancy is the root of the mean squared MMD between the network's draws and SMC's, in units of each prior's sd.
func (j *Job) discrepancy(
	ctx context.Context, n *Network, examples []example, quantities []Quantity,
) (metric.Value, error) {
	const draws = 500
	units := make([]float64, len(j.Model.Parameters))
	for k := range units {
		units[k] = stat.StdDev(quantities[k].Truths, nil)
	}
	standardised := func(z [][]float64) (points [][]float64) {
		for _, one := range z {
			theta := j.Model.FromNormal(one)
			points = append(points, floats.DivTo(theta, theta, units))
		}
		return points
	}
	var squares []float64
	for i, e := range examples {
		exact, err := j.sample(ctx, e.Data, 4*draws, testKey.At(-1).At(i))
		if errors.Is(err, smc.ErrDiverged) || err == nil && !exact.agreed {
			continue
		}
		if err == nil {
			err = j.pool.Each(ctx, 1, func(slot, _ int) error {
				stream := j.seed.At(diagnosticStream).At(-1).At(i).Stream()
				amortized := widened(j.workspaces[slot].draw(n, e.Data, draws, &stream).z)
				squares = append(squares, metric.SquaredMMD(standardised(spaced(exact.z, draws)),
					standardised(amortized)))
				return nil
			})
		}
		if err != nil {
			return 0, err
		}
	}
	return metric.Value(math.Sqrt(max(0, stat.Mean(squares, nil)))), nil
}
