package formula

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	"gonum.org/v1/gonum/floats"

	"github.com/prequel/prequel/engine/random"
)

// compound is a family that takes any number of arguments. It is for the data of an inference, and not for parameters.
type compound struct {
	form string
	// of returns the distribution for some arguments and the nodes of the distribution's own arguments, or nil if they
	// do not fit the form.
	of func(c *compiler, arguments []ast.Node) (*distribution, []ast.Node)
}

var compounds map[string]*compound

func init() { // A mixture compiles its components, which names this table.
	compounds = map[string]*compound{
		"categorical": {"categorical(weight_1, weight_2, ...)", categorical},
		"ordered":     {"ordered(score, cut_1, cut_2, ...)", ordered},
		"mixture":     {"mixture(weight_1, distribution_1, weight_2, distribution_2, ...)", mixture},
	}
}

// Compounds lists how each family that takes any number of arguments is written.
func Compounds() string {
	var forms []string
	for _, name := range slices.Sorted(maps.Keys(compounds)) {
		forms = append(forms, compounds[name].form)
	}
	return strings.Join(forms, ", ")
}

func areWeights(weights []float64) bool { return slices.Min(weights) >= 0 && floats.Sum(weights) > 0 }

// pick draws a place in proportion to some weights.
func pick(weights []float64, s *random.Stream) (place int) {
	for left := s.Float64() * floats.Sum(weights); place < len(weights)-1 && left >= weights[place]; place++ {
		left -= weights[place]
	}
	return place
}

// categorical has the outcomes 1, 2, ..., in proportion to their weights.
func categorical(_ *compiler, arguments []ast.Node) (*distribution, []ast.Node) {
	n := len(arguments)
	if n < 2 {
		return nil, nil
	}
	return counts(distribution{
		arguments: make([]string, n), outcomes: n, needs: "weights of 0 or more, and not all 0", allowed: areWeights,
		logDensity: func(a []float64, k float64) float64 {
			if k < 1 || k > float64(n) {
				return math.Inf(-1)
			}
			return math.Log(a[int(k)-1] / floats.Sum(a))
		},
		exactPartial: func(a []float64, k float64, i int) float64 {
			return ratio(truth(k == float64(i+1)), a[i]) - 1/floats.Sum(a)
		},
		draw: func(a []float64, s *random.Stream) float64 { return float64(1 + pick(a, s)) },
	}), arguments
}

// ordered is the ordered logistic: 1, and 1 more for each cut that the score with logistic noise lies above.
func ordered(_ *compiler, arguments []ast.Node) (*distribution, []ast.Node) {
	n := len(arguments)
	if n < 2 {
		return nil, nil
	}
	// around returns the cuts below and above an outcome, less the score.
	around := func(a []float64, k int) (low, high float64) {
		low, high = math.Inf(-1), math.Inf(1)
		if k > 1 {
			low = a[k-1] - a[0]
		}
		if k < n {
			high = a[k] - a[0]
		}
		return low, high
	}
	return counts(distribution{
		arguments: make([]string, n), outcomes: n, needs: "cuts that rise",
		allowed: func(a []float64) bool { return slices.IsSorted(a[1:]) },
		logDensity: func(a []float64, k float64) float64 {
			if k < 1 || k > float64(n) {
				return math.Inf(-1)
			}
			low, high := around(a, int(k))
			return logLogistic(high) + logLogistic(-low) + logComplement(low-high)
		},
		exactPartial: func(a []float64, k float64, i int) float64 {
			if k < 1 || k > float64(n) {
				return 0
			}
			switch low, high := around(a, int(k)); i {
			case 0:
				return logistic(low) - logistic(-high)
			case int(k):
				return logistic(-high) + 1/math.Expm1(high-low)
			case int(k) - 1:
				return -logistic(low) - 1/math.Expm1(high-low)
			}
			return 0
		},
		draw: func(a []float64, s *random.Stream) float64 {
			p := inside(s.Float64())
			below, _ := slices.BinarySearch(a[1:], a[0]+math.Log(p/(1-p)))
			return float64(1 + below)
		},
	}), arguments
}

// component is one distribution of a mixture. Its arguments are a run of the mixture's arguments.
type component struct {
	*distribution
	from int
}

// own returns the component's arguments, with the complement of any chance.
func (c component) own(a []float64) []float64 {
	own := a[c.from:][:len(c.arguments):len(c.arguments)]
	if c.arguments[len(own)-1] == "chance" {
		return append(own, 1-own[len(own)-1])
	}
	return own
}

// components are the distributions of a mixture, whose arguments start with a weight for each.
type components []component

// mixture takes weights and components in turn. A component that is no distribution is a point, as for excess zeros.
func mixture(c *compiler, arguments []ast.Node) (*distribution, []ast.Node) {
	if len(arguments) < 4 || len(arguments)%2 != 0 {
		return nil, nil
	}
	var all components
	var nodes []ast.Node
	for pair := range slices.Chunk(arguments, 2) {
		nodes = append(nodes, pair[0])
	}
	var hasCounts, hasAmounts bool
	for pair := range slices.Chunk(arguments, 2) {
		family, own := exactly, pair[1:]
		if name, _ := callOf(pair[1]); distributions[strings.ToLower(name)] != nil {
			family, own = c.family(pair[1])
			hasCounts = hasCounts || family != nil && family.isCount
			hasAmounts = hasAmounts || family != nil && !family.isCount
		}
		all = append(all, component{family, len(nodes)})
		nodes = append(nodes, own...)
	}
	if hasCounts && hasAmounts {
		c.fail(arguments[1], "a mixture cannot have both counts and continuous values")
	}
	return &distribution{
		arguments: make([]string, len(nodes)), isCount: hasCounts, allowed: all.allow, logDensity: all.logDensity,
		needs: "weights of 0 or more, and what each of its distributions needs",
		draw: func(a []float64, s *random.Stream) float64 {
			chosen := all[pick(a[:len(all)], s)]
			return chosen.draw(chosen.own(a), s)
		},
	}, nodes
}

func (all components) allow(a []float64) bool {
	return areWeights(a[:len(all)]) && !slices.ContainsFunc(all, func(c component) bool { return !c.allowed(c.own(a)) })
}

// logDensity counts no continuous component at a point, where it has no mass.
func (all components) logDensity(a []float64, x float64) float64 {
	isPoint := func(c component) bool { return c.distribution == exactly && a[c.from] == x }
	isAtPoint := slices.ContainsFunc(all, isPoint)
	sum := math.Inf(-1)
	for i, c := range all {
		term := math.Inf(-1)
		switch {
		case isPoint(c):
			term = math.Log(a[i])
		case c.distribution != exactly && (c.isCount || !isAtPoint):
			term = math.Log(a[i]) + c.logDensity(c.own(a), x)
		}
		if term > math.Inf(-1) {
			sum = logOfSum(sum, term)
		}
	}
	return sum - math.Log(floats.Sum(a[:len(all)]))
}
