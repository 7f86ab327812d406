package amortize

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/formula"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/note"
	"github.com/prequel/prequel/engine/table"
)

// Shape is what a user's own simulations have settled of the model.
type Shape struct {
	Inputs, Observed []string
	Design           formula.Data
}

func (s Shape) applyTo(m *formula.Model) *formula.Model {
	shaped := *m
	shaped.Inputs, shaped.Observed, shaped.Design = s.Inputs, s.Observed, s.Design
	shaped.Defaults = slices.Repeat([]float64{math.NaN()}, len(s.Inputs))
	return &shaped
}

// readSimulations takes a column for each parameter, and the others for the data. Where a simulation
// has several rows they are exchangeable, unless they have times.
func (j *Job) readSimulations(data *table.Table) (err error) {
	r := newColumns(j.Model, data, j.Settings.TrustColumns)
	parameters, err := r.findAll(j.Model.Parameters)
	if err != nil {
		return err
	}
	r.names = r.without(parameters)
	if labels := r.labels(); labels != nil {
		r.names = r.without(labels)
		j.Notes.Add("labels_set_aside", "In the simulations: Set aside as labels: %s.", note.List(labels))
	}
	if slices.Contains(parameters, "") || len(r.names) == 0 {
		return fault.Invalidf("simulations: they need a column for each of %s, and one or more of data; "+
			"the numeric columns are %s", fault.List(j.Model.Parameters), fault.List(data.Columns))
	}
	groups := r.rows(slices.Concat(parameters, r.names))
	if data.Summary.Series == nil {
		groups = slices.Collect(slices.Chunk(groups[0], 1))
	}
	counts := map[int]int{}
	shape := Shape{Observed: r.names}
	for _, rows := range groups {
		counts[len(rows)]++
		if counts[len(rows)] > counts[shape.Design.Rows] {
			shape.Design.Rows = len(rows)
		}
	}
	if when := r.timeColumn(); when != "" && shape.Design.Rows > 1 {
		if !slices.Contains(r.names, when) {
			return fault.Invalidf("simulations: the times in %s must be numbers", fault.Quote(when))
		}
		shape.Inputs = []string{formula.Time}
		shape.Observed = r.without([]string{when})
		groups = r.rows(slices.Concat(parameters, []string{when}, shape.Observed))
	}

	c := new(corpus)
	for i, rows := range groups {
		e, err := j.exampleOf(rows, &shape)
		if err != nil {
			return fault.Invalidf("simulations: number %d %v", i+1, err)
		}
		if e.z == nil {
			c.failed++
		} else {
			c.training = append(c.training, e)
		}
	}
	j.SimulationColumns = r.read
	j.shape = &shape
	j.Model = shape.applyTo(j.Model)
	j.made.corpus = c
	if err := j.splitSimulations(c); err != nil {
		return err
	}
	return j.checkPriors(groups)
}

// checkPriors checks that the simulations, the failed ones too, come from the declared priors. Under those priors, all
// scores are independent standard normals.
func (j *Job) checkPriors(simulations [][][]float64) error {
	var scores [][]float32
	names := j.Model.Parameters
	for _, rows := range simulations {
		if len(rows) > 0 {
			scores = append(scores, convert[float32](j.Model.ToNormal(rows[0][:len(names)])))
		}
	}
	scores = slices.DeleteFunc(scores, func(z []float32) bool { return math.IsNaN(logStandardNormal(z)) })
	chance := 1 / math.Sqrt(float64(len(scores)))
	for k, name := range names {
		ranks := column(scores, k)
		for i, z := range ranks {
			ranks[i] = distuv.UnitNormal.CDF(z)
		}
		if gaps := metric.CheckRanks(ranks).Gaps; max(slices.Max(gaps), -slices.Min(gaps)) > 0.005+2.5*chance {
			return fault.Invalidf("simulations: the values of %s do not follow its prior in the formula; "+
				"declare the distribution that they were drawn from, "+
				"and keep those that failed, with blank data", fault.Quote(name))
		}
		for other := range k {
			if r := stat.Correlation(column(scores, k), column(scores, other), nil); math.Abs(r) > 0.01+5*chance {
				return fault.Invalidf("simulations: %s and %s are correlated (%.2f) beyond what the formula "+
					"declares; let one's prior depend on the other", fault.Quote(names[other]), fault.Quote(name), r)
			}
		}
	}
	return nil
}

// exampleOf turns a simulation's rows into an example. It returns the zero value for a simulation that has failed, and
// so has blanks or too few rows.
func (j *Job) exampleOf(rows [][]float64, shape *Shape) (e example, err error) {
	d, n := len(j.Model.Parameters), len(shape.Inputs)
	if len(rows) > shape.Design.Rows {
		return e, fault.Invalidf("has %d rows, and most have %d; all need the same", len(rows), shape.Design.Rows)
	}
	if len(rows) < shape.Design.Rows ||
		slices.ContainsFunc(slices.Concat(rows...), func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) }) {
		return e, nil
	}
	if n > 0 {
		slices.SortStableFunc(rows, func(a, b []float64) int { return cmp.Compare(a[d], b[d]) })
	}
	e.z = convert[float32](j.Model.ToNormal(rows[0][:d]))
	e.Rows = len(rows)
	for _, row := range rows {
		e.Inputs = append(e.Inputs, row[d:d+n]...)
		e.Values = append(e.Values, row[d+n:]...)
		if !slices.Equal(row[:d], rows[0][:d]) {
			return e, fault.Invalidf("has rows with different parameters; its id must be its own")
		}
	}
	if i := slices.IndexFunc(e.z, func(z float32) bool { return math.IsNaN(float64(z)) }); i >= 0 {
		return e, fault.Invalidf("has %s = %g, which lies outside its prior", j.Model.Parameters[i], rows[0][i])
	}
	if shape.Design.Inputs == nil {
		shape.Design.Inputs = e.Inputs
	} else if !slices.Equal(e.Inputs, shape.Design.Inputs) {
		return e, fault.Invalidf("has other times than the first; all need the same")
	}
	return e, nil
}

// splitSimulations holds out a tenth of the simulations.
func (j *Job) splitSimulations(c *corpus) error {
	const fewest = 100
	all := c.training
	if len(all) < fewest {
		return fault.Invalidf("simulations: %d are whole and %d have blanks, and at least %d are needed",
			len(all), c.failed, fewest)
	}
	stream := j.seed.At(validationStream).Stream()
	shuffle(all, &stream)
	held := min(len(all)/10, testSize)
	c.test, c.validation, c.training = all[:held], all[:held], all[held:]
	if asked := j.Settings.Simulations; asked > len(c.training) {
		return fault.Invalidf("simulations is %d, and only %d of yours are left to train on when %d "+
			"are held out", asked, len(c.training), held)
	} else if asked > 0 {
		c.training = c.training[:asked]
	}
	j.Settings.Simulations = len(c.training)
	return nil
}
