package formula

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/prequel/prequel/engine/random"
)

// Data is one data set. Each row has a value of every input and of every observed variable, or NaN.
type Data struct {
	ID             string
	Rows           int
	Inputs, Values []float64
	// Labels have each row's values of the model's Indices. Model.Bind numbers them as Groups.
	Labels []string
	Groups []int32
	// FileRows has the place that each row had in its file, if they have been sorted.
	FileRows []int
}

// Model is a prior and, unless only that was declared, a distribution of data. It is safe for concurrent use.
type Model struct {
	// Quantities are the Parameters and then the reports, with a name such as effect[a] for each indexed value.
	Parameters, Quantities []string
	Variables              []Variable
	// Indices are the columns that say which group a row is of.
	Indices []string
	// Levels are the words for the outcomes 1, 2, ... of some observed columns.
	Levels map[string][]string
	// Inputs are what the experimenter chose, such as times and doses. Observed are what was measured.
	Inputs, Observed []string
	// Design has the rows and inputs of the data sets that are simulated. It has no rows if an input has no values.
	Design Data
	// DeclaredRows is the number of rows that the text asks for, or 1.
	DeclaredRows int
	// Defaults has each input's value if it is one number for all rows, and otherwise NaN.
	Defaults []float64
	// Simulate overwrites d.Values. A value that is missing stays so if the model cannot give it, as at a dose before
	// any drug is absorbed. It is nil in a model of priors alone.
	Simulate func(theta []float64, d Data, stream *random.Stream) error
	// LogLikelihood passes over missing values, and is minus infinity where the model fails. It may be nil.
	LogLikelihood func(theta []float64, d Data) float64
	// RowLogLikelihoods returns the terms of LogLikelihood, one for each row. It is nil if LogLikelihood is.
	RowLogLikelihoods func(theta []float64, d Data) []float64

	program *program
	steps   *Dynamics // nil unless each row is a step of one
	// simulateMany is nil unless another program takes the steps.
	simulateMany func(ctx context.Context, thetas [][]float64, d Data, key random.Key) ([][]float64, error, error)
}

// Time is the name of the input that differential equations run along.
const Time = "t"

// TakesSteps is true of a model whose rows are one step of time after another.
func (m *Model) TakesSteps() bool { return m.steps != nil }

// IsOrdered is true of a model whose rows have an order in time.
func (m *Model) IsOrdered() bool { return m.TakesSteps() || slices.Contains(m.Inputs, Time) }

// Exchangeable reports whether a design has several rows, and nothing tells them apart.
func (m *Model) Exchangeable() bool {
	return m.Design.Rows > 1 && !m.IsOrdered() && !slices.ContainsFunc(m.Defaults, math.IsNaN)
}

// FitsDesign reports whether a data set is like those that are simulated, with nothing missing.
func (m *Model) FitsDesign(d Data) bool {
	same := func(a, b float64) bool { return math.Abs(a-b) <= 1e-9*math.Abs(b) || math.IsNaN(a) && math.IsNaN(b) }
	return d.Rows == m.Design.Rows && slices.EqualFunc(d.Inputs, m.Design.Inputs, same) &&
		!slices.ContainsFunc(d.Values, math.IsNaN)
}

// Blank returns a data set with the rows and inputs of d, and its missing values, to be filled in.
func (m *Model) Blank(d Data) Data {
	blank := d
	blank.ID = ""
	blank.Values = make([]float64, d.Rows*len(m.Observed))
	copy(blank.Values, d.Values)
	return blank
}

// SimulateEach returns the values of a data set like d for each of some parameters. Where the model fails they are
// nil, and failure is the first such cause. An error is that of a program which takes the steps.
func (m *Model) SimulateEach(
	ctx context.Context, thetas [][]float64, d Data, stream *random.Stream,
) (all [][]float64, failure, err error) {
	if m.simulateMany != nil {
		return m.simulateMany(ctx, thetas, d, stream.Key())
	}
	all = make([][]float64, len(thetas))
	for i := 0; i < len(all) && ctx.Err() == nil; i++ {
		again := m.Blank(d)
		cause := m.Simulate(thetas[i], again, stream)
		if cause == nil {
			all[i] = again.Values
		}
		failure = cmp.Or(failure, cause)
	}
	return all, failure, ctx.Err()
}

// FromNormal returns the parameters at the same quantiles of their priors as z is of standard normals.
// So the prior of z is standard normal, and no z lies outside the priors.
func (m *Model) FromNormal(z []float64) []float64 {
	theta := make([]float64, len(z))
	m.program.walkPriors(func(i int, prior *draw, args []float64) float64 {
		theta[i] = prior.at(args, z[i])
		return theta[i]
	})
	return theta
}

// ToNormal is the inverse of FromNormal. A parameter that lies outside its prior gives NaN, and one
// at its very edge, where rounding may have put it, gives edgeScore.
func (m *Model) ToNormal(theta []float64) []float64 {
	z := make([]float64, len(theta))
	m.program.walkPriors(func(i int, prior *draw, args []float64) float64 {
		z[i] = prior.scoreOf(args, theta[i])
		if math.IsInf(z[i], 0) {
			z[i] = math.Copysign(edgeScore, z[i])
		}
		return theta[i]
	})
	return z
}

// WithReports returns the Quantities at some parameters.
func (m *Model) WithReports(theta []float64) []float64 {
	p := m.program
	if p.reports == nil {
		return theta
	}
	values, quantities := p.start(theta).values, slices.Clip(theta)
	for _, r := range p.reports {
		p.eachValue(r.spread, r.slot, values, func(slot int) { quantities = append(quantities, values[slot]) })
	}
	return quantities
}

// edgeScore is about where a probability rounds to 1.
const edgeScore = 8

// Flat reports whether a parameter's prior is uniform.
func (m *Model) Flat(parameter int) bool { return m.program.priors[parameter].name == "uniform" }

// IsCount reports whether an observed variable is declared to be a whole number.
func (m *Model) IsCount(observed int) bool {
	return observed < len(m.program.observations) && m.program.observations[observed].isCount
}

// HasOutcomes is true of an observed column that is categorical or ordered.
func (m *Model) HasOutcomes(name string) bool {
	i := slices.Index(m.Observed, name)
	return i >= 0 && i < len(m.program.observations) && m.program.observations[i].outcomes > 0
}

// Operations is roughly how much arithmetic a simulation or a likelihood of a data set takes.
func (m *Model) Operations(d Data) int {
	const perValue = 20
	if m.TakesSteps() {
		return d.Rows * 5 * m.steps.Operations() // An ensemble of one has that much overhead.
	}
	run := m.program.start(m.FromNormal(make([]float64, len(m.Parameters))))
	_ = run.eachRow(d, func(int) error { return nil }) // A run that fails has still done its work.
	return (run.slopes+d.Rows)*m.program.nodes + perValue*(len(m.Parameters)+d.Rows*len(m.Observed))
}

// Lacks says what is wrong with the values of an input that some rows give, or returns "".
func (m *Model) Lacks(input int, given []float64, rows int) string {
	switch solved := m.program.states != nil; {
	case len(given) == 0:
		return "has no value"
	case len(given) < rows && (m.Inputs[input] == Time || !solved && slices.Min(given) < slices.Max(given)):
		return "is blank in some rows; fill it in, or remove them"
	case solved && m.Inputs[input] == Time && given[0] < 0:
		return "is below 0, where the equations start"
	}
	return ""
}
