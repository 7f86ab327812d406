package boost

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/prequel/prequel/engine/random"
)

// Settings say how a forest is grown.
type Settings struct {
	Trees, Leaves, FewestInLeaf int
	// Rate multiplies each leaf's mean slope. That mean is shrunk as if by Penalty more rows whose slope is 0.
	Rate, Penalty float64
	// FeatureShare is the share of the features that each tree may split on.
	FeatureShare float64
	Key          random.Key
}

// Descent sets each row's slope, which is minus the derivative of its loss at its prediction.
type Descent func(slopes, predictions []float32)

// Fit grows a forest, and returns it with its predictions for the table's rows. Each tree splits its best leaf first.
func (t *Table) Fit(ctx context.Context, s Settings, descent Descent) (Forest, []float32, error) {
	g := &grower{
		Settings: s, rows: make([]int32, t.rows), tallies: make([]tally, t.rows),
		spareRows: make([]int32, t.rows), spareTallies: make([]tally, t.rows),
	}
	for k := range t.columns {
		g.columns = append(g.columns, &t.columns[k])
	}
	all, chosen := g.columns, int(math.Ceil(s.FeatureShare*float64(len(t.columns))))
	for range s.Leaves {
		g.histograms = append(g.histograms, make(histogram, chosen))
	}
	source := rand.New(new(s.Key.Stream()))
	slopes, predictions := make([]float32, t.rows), make([]float32, t.rows)
	for range s.Trees {
		if err := ctx.Err(); err != nil {
			return Forest{}, nil, err
		}
		source.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
		g.columns = all[:chosen]
		descent(slopes, predictions)
		for _, l := range g.grow(slopes) {
			value := float32(s.Rate * l.total.sum() / (float64(l.total.count()) + s.Penalty))
			g.forest.Nodes[l.node].Value = value
			for _, row := range g.rows[l.from:l.to()] {
				predictions[row] += value
			}
		}
	}
	return g.forest, predictions, nil
}

// grower adds trees to a forest.
type grower struct {
	Settings
	forest  Forest
	columns []*column // that the tree may split on
	// rows are in the order of their leaves, and tallies in the order of the rows.
	rows, spareRows       []int32
	tallies, spareTallies []tally
	histograms            []histogram
}

// leaf has some of a grower's rows, from a place on.
type leaf struct {
	node, from int
	total      tally
	histogram  histogram
	best       split
}

func (l *leaf) to() int { return l.from + l.total.count() }

// grow adds a tree, and returns its leaves, which have no values yet.
func (g *grower) grow(slopes []float32) []leaf {
	root := leaf{node: len(g.forest.Nodes), histogram: g.histograms[0]}
	g.forest.Roots = append(g.forest.Roots, int32(root.node))
	g.forest.Nodes = append(g.forest.Nodes, Node{})
	for row, slope := range slopes {
		g.rows[row] = int32(row)
		g.tallies[row] = tallyOf(slope)
		root.total += g.tallies[row]
	}
	root.histogram.fill(g.columns, g.rows, g.tallies)
	root.best = root.histogram.bestSplit(root.total, g.FewestInLeaf, g.Penalty)
	leaves := append(make([]leaf, 0, g.Leaves), root)
	for len(leaves) < g.Leaves {
		best := &leaves[0]
		for i := range leaves {
			if leaves[i].best.gain > best.best.gain {
				best = &leaves[i]
			}
		}
		if best.best.gain == 0 {
			break
		}
		small, large := g.divide(*best, g.histograms[len(leaves)])
		*best = large
		leaves = append(leaves, small)
	}
	return leaves
}

// divide splits a leaf. Only the smaller child's rows are counted, and the larger child has the rest.
func (g *grower) divide(parent leaf, spare histogram) (small, large leaf) {
	c, place := g.columns[parent.best.column], len(g.forest.Nodes)
	g.forest.Nodes[parent.node] = Node{int32(place), int32(c.feature), c.thresholds[parent.best.bin]}
	g.forest.Nodes = append(g.forest.Nodes, Node{}, Node{})
	g.partition(&parent, c.bins)

	small = leaf{node: place, from: parent.from, total: parent.best.left}
	large = leaf{node: place + 1, from: small.to(), total: parent.total - small.total}
	if small.total.count() > large.total.count() {
		small, large = large, small
	}
	if large.total.count() < 2*g.FewestInLeaf {
		return small, large
	}
	small.histogram = spare
	small.histogram.fill(g.columns, g.rows[small.from:small.to()], g.tallies[small.from:])
	large.histogram = parent.histogram
	large.histogram.subtract(small.histogram)
	for _, child := range []*leaf{&small, &large} {
		if child.total.count() >= 2*g.FewestInLeaf {
			child.best = child.histogram.bestSplit(child.total, g.FewestInLeaf, g.Penalty)
		}
	}
	return small, large
}

// partition puts a leaf's rows that go left first. It writes each row to both sides, so that it has no branch to guess.
func (g *grower) partition(l *leaf, bins []uint8) {
	rows, tallies := g.rows[l.from:l.to()], g.tallies[l.from:l.to()]
	spareRows, spareTallies, last := g.spareRows, g.spareTallies, int(l.best.bin)
	var left, right int
	for i, row := range rows {
		t := tallies[i]
		rows[left] = row
		tallies[left] = t
		spareRows[right] = row
		spareTallies[right] = t
		goesRight := int(uint(last-int(bins[row])) >> 63)
		left += 1 - goesRight
		right += goesRight
	}
	copy(rows[left:], spareRows)
	copy(tallies[left:], spareTallies)
}
