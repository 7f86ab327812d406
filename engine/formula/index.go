package formula

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/expr-lang/expr/ast"

	"github.com/prequel/prequel/engine/fault"
)

// dimension is the groups that some columns of the data tell apart. All names that are declared with the same columns
// share one.
type dimension struct {
	place   int // among the program's dimensions
	columns []string
	// slot holds the number of the group that is at hand.
	slot      int
	statement statement // that first declares it
}

// lookup finds a row's group in a dimension, by the dimension's own columns or by as many others.
type lookup struct {
	*dimension
	columns []string
	slot    int
	// statement is the first statement that names those columns.
	statement statement
}

// spread repeats a prior or a definition for each group of a dimension.
type spread struct {
	*dimension
	statement statement
	// reads are the slots of the inputs and lookups that must be the same throughout a group.
	reads []int
	// moving is how many definitions for a row it needs worked out.
	moving int
	place  int // among the program's spreads
}

var (
	anyIndex   = regexp.MustCompile(`[\pL\d_]\s*(\[[^\]]*\]?)`)
	soundIndex = regexp.MustCompile(`^\[` + columnList + `\]$`)
)

// strayIndex is the place, in characters, of the first index that is no list of columns, or -1.
func strayIndex(text string) int {
	for _, span := range anyIndex.FindAllStringSubmatchIndex(text, -1) {
		if !soundIndex.MatchString(text[span[2]:span[3]]) {
			return utf8.RuneCountInString(text[:span[2]])
		}
	}
	return -1
}

// withJoinedIndices writes a[x, y] as a[x+ y], which the parser can read.
func withJoinedIndices(text string) string {
	return anyIndex.ReplaceAllStringFunc(text, func(index string) string { return strings.ReplaceAll(index, ",", "+") })
}

func columnsOf(index ast.Node) []string {
	if sum, isSum := index.(*ast.BinaryNode); isSum {
		return append(columnsOf(sum.Left), columnsOf(sum.Right)...)
	}
	return []string{index.String()}
}

// dimensionOf returns the dimension of a statement, or nil if it has no index.
func (p *program) dimensionOf(s statement) *dimension {
	if s.index == nil {
		return nil
	}
	for _, d := range p.dimensions {
		if slices.Equal(d.columns, s.index) {
			return d
		}
	}
	d := &dimension{place: len(p.dimensions), columns: s.index, slot: p.newSlot(), statement: s}
	p.dimensions = append(p.dimensions, d)
	return d
}

// lookupSlot returns the slot that holds a row's group, and has the data read for it.
func (p *program) lookupSlot(d *dimension, columns []string, user statement) int {
	for _, l := range p.lookups {
		if l.dimension == d && slices.Equal(l.columns, columns) {
			return l.slot
		}
	}
	l := lookup{d, columns, d.slot, user}
	if !slices.Equal(columns, d.columns) {
		l.slot = p.newSlot()
	}
	p.lookups = append(p.lookups, l)
	return l.slot
}

// placeOf returns what finds the slot of an indexed value, or nil after a failure.
func (c *compiler) placeOf(n *ast.MemberNode) func(v []float64) int {
	name, columns := n.Node.String(), columnsOf(n.Property)
	named := c.variables[name]
	d := named.dimension
	switch {
	case d == nil:
		c.fail(n.Node, "%s has no index above; declare it as in `%s[%s] ~ normal(0, 1)`",
			fault.Quote(name), name, strings.Join(columns, ", "))
		return nil
	case len(columns) != len(d.columns):
		c.fail(n.Node, "it is written %s[%s]", name, strings.Join(d.columns, ", "))
		return nil
	case c.most < ofInputs:
		c.fail(n.Node, "%s cannot depend on the indexed %s, unless it has an index too", c.role, fault.Quote(name))
		return nil
	}
	c.markRead(named)
	group := d.slot
	if d != c.own || !slices.Equal(columns, d.columns) {
		user := c.statement
		if slices.Equal(columns, d.columns) {
			user = d.statement
		}
		group = c.program.lookupSlot(d, columns, user)
		c.reads = append(c.reads, group)
	}
	return func(v []float64) int { return int(v[named.slot] + v[group]) }
}

func (c *compiler) indexed(n *ast.MemberNode) expression {
	place := c.placeOf(n)
	if place == nil {
		return func([]float64) float64 { return math.NaN() }
	}
	c.level = max(c.level, ofInputs)
	return func(v []float64) float64 { return v[place(v)] }
}

// newSpread returns the spread of a statement, or nil if it has no index. The compiler has been through its right side.
func (c *compiler) newSpread() *spread {
	if c.own == nil {
		return nil
	}
	p := c.program
	s := &spread{dimension: c.own, statement: c.statement, place: len(p.spreads)}
	s.reads = slices.Compact(slices.Sorted(slices.Values(c.reads)))
	if s.reads != nil {
		p.lookupSlot(c.own, c.own.columns, c.own.statement)
	}
	if c.readsMoving {
		s.moving = len(p.moving)
	}
	p.spreads = append(p.spreads, s)
	return s
}
