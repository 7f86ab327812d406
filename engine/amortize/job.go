// Package amortize trains networks that give a model's posterior for any data set at once, and
// says for each observed data set how far that can be trusted.
//
// The posterior is a conditional flow (Papamakarios and Murray 2016), and its loss may have the self-consistency
// term of Schmitt et al. (2024).
//
// It works on parameters as standard normal scores, which formula.Model maps to and from their priors.
package amortize

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/forecast/program"
	"github.com/prequel/prequel/engine/formula"
	"github.com/prequel/prequel/engine/note"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/table"
)

// These are the children of a job's root key. Stored jobs resume to the same results only while these stay.
const (
	trainingStream = iota
	validationStream
	weightStream
	epochStream
	diagnosticStream
	inferenceStream
	predictionStream
	freshStream
)

// Job is some settings applied to some data sets. It holds no progress, and is safe for concurrent use.
type Job struct {
	// Settings have every automatic value filled in.
	Settings Settings
	Model    *formula.Model
	Sets     []formula.Data
	Notes    note.Notes
	// Columns and SimulationColumns are the columns that the job reads from its two tables.
	Columns, SimulationColumns []string

	seed       random.Key
	pool       *parallel.Pool
	shape      *Shape        // nil unless the simulations are the user's
	networks   *architecture // nil under smc
	workspaces []*workspace  // one for each slot of the pool
	given      *Trained      // nil unless another job has done the training
	made       lazyCorpus
}

// New checks settings against the data and prepares a job that trains. Simulations may be nil.
func New(s Settings, seed random.Key, observed, simulations *table.Table, pool *parallel.Pool) (j *Job, err error) {
	j, err = prepare(s, seed, simulations, pool)
	if err != nil {
		return nil, err
	}
	if err := j.readSets(observed); err != nil {
		return nil, err
	}
	if err := j.chooseRows(); err != nil {
		return nil, err
	}
	if err := j.chooseMethod(); err != nil {
		return nil, err
	}
	j.Settings.fillIn(j.Model, j.isCheap())
	if *j.Settings.Fresh && simulations != nil {
		return nil, fault.Invalidf("fresh needs a model that can simulate, and these simulations are your own")
	}
	// A model that cannot be simulated is found out now. A program is left alone, since a stored job opens without it.
	if j.Settings.Method != "smc" && simulations == nil && s.Forecaster == "" {
		if _, err := j.simulate(context.Background(), 20, testKey); err != nil {
			return nil, err
		}
	}
	return j, j.buildNetworks()
}

func prepare(s Settings, seed random.Key, simulations *table.Table, pool *parallel.Pool) (j *Job, err error) {
	if s.Forecaster != "" && s.Formula == "" {
		s.Formula, err = program.Declaration(s.programs, s.Forecaster)
		if err != nil {
			return nil, err
		}
	}
	j = &Job{Settings: s, seed: seed, pool: pool}
	j.Model, err = s.Model()
	if err != nil {
		return nil, err
	}
	switch complete := j.Model.Simulate != nil; {
	case complete && simulations != nil:
		err = fault.Invalidf("the model can simulate for itself; with simulations of your own, the formula gives " +
			"only their priors")
	case !complete && simulations == nil:
		err = fault.Invalidf("formula: it has only priors; add a line such as `observe y ~ normal(a, 1)`, or " +
			"bring simulations")
	case !complete:
		err = j.readSimulations(simulations)
	}
	return j, err
}

// Apply prepares a job that answers data sets with what another has trained.
func Apply(
	t *Trained, inference Inference, seed random.Key, observed *table.Table, pool *parallel.Pool,
) (j *Job, err error) {
	j = &Job{Settings: t.Settings, seed: seed, pool: pool, shape: t.Shape, given: t}
	j.Model, err = t.Settings.Model()
	if err != nil {
		return nil, err
	}
	if t.Shape != nil {
		j.Model = t.Shape.applyTo(j.Model)
	}
	j.Settings.Inference = inference
	j.Settings.fillIn(j.Model, false)
	if err := j.buildNetworks(); err != nil {
		return nil, err
	}
	n := t.Network
	if j.networks != nil && (len(n.Weights) != j.networks.layout.Size() ||
		len(n.Scales) != j.networks.reader.scaleCount()) {
		return nil, fault.Invalidf("the trained network does not fit its own settings; it may be damaged")
	}
	if err := j.readSets(observed); err != nil {
		return nil, err
	}
	return j, j.checkShapes()
}

func (j *Job) readSets(observed *table.Table) (err error) {
	r := newColumns(j.Model, observed, j.Settings.TrustColumns)
	r.isPooled = r.isPooled || j.Settings.PoolRows
	j.Sets, err = r.readSets()
	if err != nil {
		return err
	}
	if len(j.Sets) == 0 {
		return fault.Invalidf("the file has no data set")
	}
	j.Columns = r.read
	j.Notes = append(j.Notes, r.notes...)
	if j.Model.IsIndexed() {
		j.Model, err = j.Model.Bind(j.Sets)
	}
	return err
}

// maxRows returns the most rows that the network was trained for. It is 0 unless the network serves data sets of any
// shape.
func (j *Job) maxRows() int { return *cmp.Or(j.Settings.MaxRows, new(0)) }

// suits reports whether the network can read a data set.
func (j *Job) suits(d formula.Data) bool {
	if j.maxRows() == 0 {
		return j.Model.FitsDesign(d)
	}
	if d.Rows > j.maxRows() || !slices.ContainsFunc(d.Values, table.Observed) {
		return false
	}
	// A user's own simulations have shown it no other times.
	return j.shape == nil || floats.EqualApprox(d.Inputs, j.Model.Design.Inputs[:len(d.Inputs)], 1e-9)
}

// chooseRows lets a network serve any shape where nothing else could answer a data set that lacks the design's.
func (j *Job) chooseRows() error {
	m, longest := j.Model, j.Model.DeclaredRows
	for _, d := range j.Sets {
		longest = max(longest, min(d.Rows, formula.MostRows))
	}
	areAllAlike := !slices.ContainsFunc(j.Sets, func(d formula.Data) bool { return !m.FitsDesign(d) })
	switch {
	case j.shape != nil && j.maxRows() > m.Design.Rows:
		return fault.Invalidf("max_rows is %d, and the simulations have only %d", j.maxRows(), m.Design.Rows)
	case j.Settings.MaxRows != nil:
	case m.LogLikelihood != nil, areAllAlike && (j.shape != nil || longest == 1):
		j.Settings.MaxRows = new(0)
	case j.shape != nil:
		j.Settings.MaxRows = new(m.Design.Rows)
	default:
		j.Settings.MaxRows = &longest
	}
	return j.checkShapes()
}

// checkShapes refuses a file of which no data set could be answered.
func (j *Job) checkShapes() error {
	switch first := j.Sets[0]; {
	case j.Model.LogLikelihood != nil || slices.ContainsFunc(j.Sets, j.suits):
		return nil
	case j.maxRows() > 0 && first.Rows > j.maxRows():
		return fault.Invalidf("data set %s has %d rows, with its gaps, and the network takes up to %d; shorten it, "+
			"or train with a higher max_rows", fault.Quote(first.ID), first.Rows, j.maxRows())
	case j.maxRows() > 0:
		return fault.Invalidf("the data has the wrong shape: data set %s has no observed value, or other times than "+
			"the simulations", fault.Quote(first.ID))
	default:
		return fault.Invalidf("the data has the wrong shape: a data set must have the %s and the times of a "+
			"simulation, with nothing missing, and %s has %d",
			fault.Count(j.Model.Design.Rows, "row"), fault.Quote(first.ID), first.Rows)
	}
}

func (j *Job) chooseMethod() error {
	s, m := &j.Settings, j.Model
	if s.Method == "" {
		s.Method = "npe"
		if m.IsIndexed() || !slices.ContainsFunc(j.Sets, j.suits) {
			s.Method = "smc"
		} else if m.LogLikelihood == nil && m.Simulate != nil {
			s.Method = "nple"
		}
	}
	switch {
	case m.IsIndexed() && s.Method != "smc":
		return m.IndexErrorf("", "no network is trained for indexed parameters; leave method out, or set it to smc")
	case m.LogLikelihood == nil && (s.Method == "smc" || s.References > 0):
		return fault.Invalidf("method smc and references need a likelihood, which simulations alone do not give; " +
			"write the model as a formula in which nothing random is hidden")
	case m.Design.Rows == 0 && s.Method != "smc" && j.maxRows() == 0:
		return fault.Invalidf("method %s simulates, so every input needs values in the formula, as in `input t = "+
			"seq(1, 10, 1)`; or set max_rows, to take them from the data; or set method to smc", s.Method)
	case m.LogLikelihood == nil && s.Method == "npe":
		s.SelfConsistency = 0
		j.Notes.Add("no_likelihood", "There is no likelihood, so there is no self-consistency term and no evidence. "+
			"Method nple learns one.")
	}
	return nil
}

// mostWeights keeps a checkpoint within what a database takes as one value.
const mostWeights = 20_000_000

func (j *Job) buildNetworks() error {
	if j.Settings.Method == "smc" {
		return nil
	}
	j.networks = newArchitecture(j.Model, j.Settings)
	if n := j.networks.layout.Size(); n > mostWeights {
		return fault.Invalidf("the networks would have %d weights, and the limit is %d; "+
			"lower hidden, layers or bins", n, mostWeights)
	}
	for range j.pool.Size() {
		j.workspaces = append(j.workspaces, &workspace{architecture: j.networks})
	}
	return nil
}

// IsTrainedElsewhere reports whether the job applies what another job has trained.
func (j *Job) IsTrainedElsewhere() bool { return j.given != nil }

// Trains reports whether the job has epochs to run.
func (j *Job) Trains() bool { return j.networks != nil && j.given == nil }

// TrainingSteps returns the number of steps up to the trained network: some for the epochs, and one for the
// diagnostics.
func (j *Job) TrainingSteps() int {
	if !j.Trains() {
		return 0
	}
	return min(j.Settings.Epochs, 40) + 1
}

// SetsInAStep is how many data sets each further step answers.
func (j *Job) SetsInAStep() int {
	if j.networks == nil {
		return 1 + len(j.Sets)/1000
	}
	return min(max(len(j.Sets)/100, 4), max(1, 1_000_000/j.Settings.Samples))
}

// Steps is the number of steps that the job takes.
func (j *Job) Steps() int { return j.TrainingSteps() + (len(j.Sets)+j.SetsInAStep()-1)/j.SetsInAStep() }

// State is all that the next step needs of the earlier steps. The zero value comes before the first.
type State struct {
	Step     int
	Network  Network
	Training Training
}

// Record is what is kept of a step: one of its fields.
type Record struct {
	Epochs      []Epoch
	Diagnostics *Diagnostics
	Answers     []Posterior
}

// Step advances a state. It also returns the draws of the data sets that it has answered.
func (j *Job) Step(ctx context.Context, state *State) (record Record, draws []Draws, err error) {
	step, training := state.Step, j.TrainingSteps()
	switch {
	case step < training-1:
		record.Epochs, err = j.train(ctx, state, step*j.Settings.Epochs/(training-1),
			(step+1)*j.Settings.Epochs/(training-1))
	case step < training:
		record.Diagnostics, err = j.diagnose(ctx, &state.Network)
	default:
		from := (step - training) * j.SetsInAStep()
		record.Answers, draws, err = j.infer(ctx, j.NetworkOf(state), from, min(from+j.SetsInAStep(), len(j.Sets)))
	}
	state.Step++
	return record, draws, err
}

// Activity says in words what the step after some finished ones does.
func (j *Job) Activity(finished int) string {
	switch training := j.TrainingSteps(); {
	case finished < training-1:
		return fmt.Sprintf("Training: %d of %d epochs are done.",
			finished*j.Settings.Epochs/(training-1), j.Settings.Epochs)
	case finished < training:
		return "Checking the network on held-out simulations."
	default:
		return fmt.Sprintf("%d of %s answered.",
			min((finished-training)*j.SetsInAStep(), len(j.Sets)), fault.Count(len(j.Sets), "data set"))
	}
}

// NetworkOf returns the network that answers data sets in a state.
func (j *Job) NetworkOf(state *State) *Network {
	if j.given != nil {
		return &j.given.Network
	}
	return &state.Network
}

// Trained returns what the job has trained, given its state after TrainingSteps and the diagnostics that they gave.
func (j *Job) Trained(state *State, d *Diagnostics) *Trained {
	if j.given != nil {
		return j.given
	}
	t := &Trained{trainedFormat, j.Settings, j.shape, state.Network, d}
	t.Settings.SimulationData = ""
	return t
}

// GivenDiagnostics returns the diagnostics of the job that did the training, if another job did.
func (j *Job) GivenDiagnostics() *Diagnostics {
	if j.given == nil {
		return nil
	}
	return j.given.Diagnostics
}
