package formula

import (
	"math"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/prequel/prequel/engine/random"
)

// unbounded stands for a bound that is left out, since arguments must be finite.
const unbounded = math.MaxFloat64

// truncate gives a draw its statement's bounds, as two more arguments.
func (c *compiler) truncate(d *draw, call ast.Node) {
	if d.fromNormal == nil {
		c.fail(call, "a count cannot be truncated, and nor can a mixture")
		return
	}
	d.distribution = d.truncated()
	for i, bound := range c.bounds {
		var node ast.Node = &ast.FloatNode{Value: []float64{-unbounded, unbounded}[i]}
		if strings.TrimSpace(bound.right) != "" {
			parsed, err := bound.parse()
			if err != nil {
				c.err = err
				return
			}
			node = parsed
		}
		c.start = bound.start
		d.nodes = append(d.nodes, node)
		d.expressions = append(d.expressions, c.compile(node))
	}
}

// tailsAt places a bound, which may lie outside the support.
func (d *distribution) tailsAt(a []float64, bound float64) tails {
	z := math.NaN()
	if math.Abs(bound) < unbounded {
		z = d.toNormal(a, bound)
	}
	if !finite(z) {
		z = math.Copysign(math.Inf(1), bound-d.fromNormal(a, 0))
	}
	return normalTails(z)
}

// logChanceUpTo returns the log of the chance of falling between two places. It goes by the tail that keeps its digits.
func (t tails) logChanceUpTo(higher tails) float64 {
	if t.below < t.above {
		return higher.below + logComplement(t.below-higher.below)
	}
	return t.above + logComplement(higher.above-t.above)
}

func logOfSum(x, y float64) float64 { return max(x, y) + math.Log1p(math.Exp(-math.Abs(x-y))) }

// truncated is the family that has a low and a high bound after its own arguments.
func (d *distribution) truncated() *distribution {
	n := len(d.arguments)
	place := func(a []float64) (low, high tails, logMass float64) {
		low = d.tailsAt(a[:n], a[n])
		high = d.tailsAt(a[:n], a[n+1])
		return low, high, low.logChanceUpTo(high)
	}
	t := &distribution{
		arguments: append(slices.Clone(d.arguments), "low", "high"), needs: d.needs + ", and room between its bounds",
	}
	t.allowed = func(a []float64) bool {
		if !d.allowed(a[:n]) || a[n] >= a[n+1] {
			return false
		}
		_, _, logMass := place(a)
		return finite(logMass)
	}
	t.logDensity = func(a []float64, x float64) float64 {
		if x < a[n] || x > a[n+1] {
			return math.Inf(-1)
		}
		_, _, logMass := place(a)
		return d.logDensity(a[:n], x) - logMass
	}
	t.fromNormal = func(a []float64, z float64) float64 {
		low, high, logMass := place(a)
		within := normalTails(z)
		whole := tails{logOfSum(low.below, within.below+logMass), logOfSum(high.above, within.above+logMass)}
		return min(max(d.fromNormal(a[:n], whole.normalScore()), a[n]), a[n+1])
	}
	t.toNormal = func(a []float64, x float64) float64 {
		low, high, logMass := place(a)
		at := d.tailsAt(a[:n], x)
		return tails{low.logChanceUpTo(at) - logMass, at.logChanceUpTo(high) - logMass}.normalScore()
	}
	t.draw = func(a []float64, s *random.Stream) float64 { return t.fromNormal(a, normalOf(s)) }
	return t
}
