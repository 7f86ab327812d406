// Package boost fits sums of regression trees by gradient boosting on histograms (Friedman 2001; Ke and others 2017).
package boost

// Node is a leaf or a split. A row goes right if its feature is above the threshold, so a NaN goes left.
type Node struct {
	// Left is the place of the left child, which the right one follows. It is 0 in a leaf.
	Left, Feature int32
	// Value is a split's threshold, or a leaf's prediction.
	Value float32
}

// Forest is a sum of trees. Its zero value predicts 0.
type Forest struct {
	Nodes []Node
	Roots []int32
}

// Predict returns the sum for one row of features.
func (f Forest) Predict(features []float32) (sum float32) {
	for _, root := range f.Roots {
		node := f.Nodes[root]
		for node.Left != 0 {
			next := node.Left
			if features[node.Feature] > node.Value {
				next++
			}
			node = f.Nodes[next]
		}
		sum += node.Value
	}
	return sum
}
