package nn

import "github.com/prequel/prequel/engine/internal/simd"

// DeepSet (Zaheer et al. 2017) summarises sets of rows, whatever the order within each: it averages one perceptron over
// the rows, and passes that through another.
type DeepSet struct {
	rows        int
	each, whole Perceptron
}

// NewDeepSet adds a DeepSet for sets of that many rows to a layout.
func NewDeepSet(l *Layout, name string, rows, columns, hidden, outputs int) *DeepSet {
	return &DeepSet{
		rows, NewPerceptron(l, name+".each", columns, hidden, hidden, 2),
		NewPerceptron(l, name+".whole", hidden, hidden, outputs, 2),
	}
}

// DeepSetPass is what Backward needs of a forward pass.
type DeepSetPass struct{ each, whole PerceptronPass }

// Forward takes the sets' rows one set after another, and returns a row for each set.
func (d *DeepSet) Forward(s *Scratch, theta []float32, x simd.Matrix, pass *DeepSetPass) simd.Matrix {
	mean := SumRepeats(s, d.each.Forward(s, theta, x, Dropout{}, &pass.each), d.rows)
	simd.Scale(mean.Data, mean.Data, 1/float32(d.rows))
	return d.whole.Forward(s, theta, mean, Dropout{}, &pass.whole)
}

// Backward adds the weights' gradient to grad.
func (d *DeepSet) Backward(s *Scratch, theta, grad []float32, pass *DeepSetPass, dy simd.Matrix) {
	dMean := d.whole.Backward(s, theta, grad, &pass.whole, dy)
	simd.Scale(dMean.Data, dMean.Data, 1/float32(d.rows))
	d.each.Backward(s, theta, grad, &pass.each, Repeat(s, dMean, d.rows))
}
