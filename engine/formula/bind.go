package formula

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/prequel/prequel/engine/fault"
)

// MostIndexed bounds the values of all indexed parameters together.
const MostIndexed = 2000

// groups are the groups of a spread, once a model is bound to data.
type groups struct {
	labels []string
	first  int // the slot of the first one's value
	// given has, for each group, the values of the spread's reads.
	given [][]float64
}

// Variable is a parameter or a report, with all of its values.
type Variable struct {
	Name string
	// Columns are the columns of its index, and Labels name its groups, with commas between the columns' values. Both
	// are nil if it has no index.
	Columns, Labels []string
	// First is the place of its first value among the Quantities.
	First int
}

// IsIndexed is true of a model that must be bound to data before it is used.
func (m *Model) IsIndexed() bool { return m.program.dimensions != nil }

// IndexErrorf points at the first line that needs one of the Indices, or at the first indexed line.
func (m *Model) IndexErrorf(column, format string, args ...any) error {
	for _, l := range m.program.lookups {
		if slices.Contains(l.columns, column) {
			return l.statement.errorf(format, args...)
		}
	}
	return m.program.dimensions[0].statement.errorf(format, args...)
}

// Bind returns a model that has a value of each indexed name for every group in some data sets. It fills in their
// Groups from their Labels.
func (m *Model) Bind(sets []Data) (*Model, error) {
	p, bound := *m.program, *m
	bound.program = &p
	labels, err := m.numberGroups(sets)
	if err != nil {
		return nil, err
	}
	p.groups = make([]groups, len(p.spreads))
	for i, s := range p.spreads {
		p.groups[i] = groups{labels: labels[s.dimension.place], first: p.slots}
		p.slots += len(p.groups[i].labels)
		p.groups[i].given, err = m.givenTo(s, labels[s.dimension.place], sets)
		if err != nil {
			return nil, err
		}
	}
	if err := p.checkSize(); err != nil {
		return nil, err
	}
	bound.publish()
	return &bound, bound.checkPriors()
}

// numberGroups returns the labels of each dimension's groups, in the order in which they first appear.
func (m *Model) numberGroups(sets []Data) ([][]string, error) {
	p := m.program
	labels := make([][]string, len(p.dimensions))
	numbers := make([]map[string]int32, len(p.dimensions))
	for i := range numbers {
		numbers[i] = map[string]int32{}
	}
	for i := range sets {
		d := &sets[i]
		d.Groups = nil
		for row := range slices.Chunk(d.Labels, max(len(m.Indices), 1)) {
			for _, l := range p.lookups {
				label := m.labelOf(l, row)
				number, isKnown := numbers[l.place][label]
				if !isKnown {
					number = int32(len(labels[l.place]))
					numbers[l.place][label] = number
					labels[l.place] = append(labels[l.place], label)
				}
				d.Groups = append(d.Groups, number)
			}
		}
	}
	for i, d := range p.dimensions {
		switch n := len(labels[i]); {
		case n == 0:
			return nil, d.statement.errorf("no observation depends on %s; use it, or remove this line",
				fault.Quote(d.statement.name))
		case n > MostIndexed:
			return nil, d.statement.errorf("the data has %d values of %s, and the limit is %d",
				n, strings.Join(d.columns, ", "), MostIndexed)
		}
	}
	return labels, nil
}

// labelOf quotes a value that would otherwise pass for two.
func (m *Model) labelOf(l lookup, row []string) string {
	parts := make([]string, len(l.columns))
	for i, column := range l.columns {
		parts[i] = row[slices.Index(m.Indices, column)]
		if len(parts) > 1 && strings.ContainsAny(parts[i], `,"`) {
			parts[i] = strconv.Quote(parts[i])
		}
	}
	return strings.Join(parts, ",")
}

// givenTo takes what a spread reads from the rows of each of its groups, which must all agree.
func (m *Model) givenTo(s *spread, labels []string, sets []Data) ([][]float64, error) {
	p, given := m.program, make([][]float64, len(labels))
	if s.reads == nil {
		return given, nil
	}
	values, row := make([]float64, p.slots), make([]float64, len(s.reads))
	for _, d := range sets {
		for r := range d.Rows {
			p.loadRow(values, d, r)
			group := int(values[s.slot])
			for i, slot := range s.reads {
				row[i] = values[slot]
				if given[group] != nil && given[group][i] != row[i] {
					return nil, s.statement.errorf("%s has one value for each %s, but %s differs between the rows of "+
						"%s; add that column to the index, or mend the data", fault.Quote(s.statement.name),
						strings.Join(s.columns, ", "), m.nameOfSlot(slot), fault.Quote(labels[group]))
				}
			}
			given[group] = append(given[group][:0], row...)
		}
	}
	if group := slices.IndexFunc(given, func(values []float64) bool { return values == nil }); group >= 0 {
		return nil, s.statement.errorf("no row has %s as its %s, so its %s is not known",
			fault.Quote(labels[group]), strings.Join(s.columns, ", "), m.nameOfSlot(s.reads[0]))
	}
	return given, nil
}

func (m *Model) nameOfSlot(slot int) string {
	if input := slices.Index(m.program.inputs, slot); input >= 0 {
		return m.Inputs[input]
	}
	at := slices.IndexFunc(m.program.lookups, func(l lookup) bool { return l.slot == slot })
	return strings.Join(m.program.lookups[at].columns, ", ")
}

func (p *program) checkSize() error {
	var count int
	for _, prior := range p.priors {
		if prior.spread == nil {
			continue
		}
		count += len(p.groups[prior.spread.place].labels)
		if count > MostIndexed {
			return prior.spread.statement.errorf("with this line the indexed parameters have %d values in this data, "+
				"and the limit is %d", count, MostIndexed)
		}
	}
	return nil
}

// checkPriors finds an indexed prior whose arguments are not allowed at the medians of those above it.
func (m *Model) checkPriors() (err error) {
	m.program.walkPriors(func(_ int, prior *draw, args []float64) float64 {
		if prior.allows(args) {
			return prior.fromNormal(args, 0)
		}
		if err == nil && prior.spread != nil {
			s := prior.spread.statement
			err = s.errorAt(s.start, "%s needs %s, even where the parameters above it are at their medians; give "+
				"a spread a prior such as halfnormal", prior.name, prior.needs)
		}
		return math.NaN()
	})
	return err
}

// publish fills in what a model tells of its program.
func (m *Model) publish() {
	p := m.program
	m.Variables = nil
	m.Quantities = nil
	for _, prior := range p.priors {
		m.addVariable(prior.variable, prior.spread)
	}
	m.Parameters = slices.Clip(m.Quantities)
	for _, r := range p.reports {
		m.addVariable(r.name, r.spread)
	}
	if p.observations == nil {
		return
	}
	m.Simulate = p.simulate
	if p.hasDensity() {
		m.LogLikelihood = p.logLikelihood
		m.RowLogLikelihoods = p.rowLogLikelihoods
	}
}

func (m *Model) addVariable(name string, s *spread) {
	v := Variable{Name: name, First: len(m.Quantities)}
	if s == nil {
		m.Quantities = append(m.Quantities, name)
	} else {
		v.Columns = s.columns
		v.Labels = m.program.groupsOf(s).labels
	}
	for _, label := range v.Labels {
		m.Quantities = append(m.Quantities, name+"["+label+"]")
	}
	m.Variables = append(m.Variables, v)
}
