// Package gradcheck lets tests compare a gradient with finite differences.
package gradcheck

import (
	"math"
	"testing"
)

// Compare fails the test unless grad matches central differences of f at x in every coordinate.
// f reads x, which is changed and restored.
//
// A difference that straddles a kink (of ReLU, or of an absolute value) is wrong by itself,
// so each coordinate may pass at any of a few step sizes.
func Compare(t *testing.T, f func() float64, x, grad []float32) {
	t.Helper()
	var scale float64
	for _, g := range grad {
		scale += float64(g*g) / float64(len(grad))
	}
	scale = math.Sqrt(scale)
	if !(scale > 0) {
		t.Fatalf("the gradient's size is %g", scale)
	}
	for i, at := range x {
		want, closest := float64(grad[i]), math.Inf(1)
		for _, step := range []float32{1e-2, 2e-3, 4e-4, 1e-4} {
			x[i] = at + step
			above := f()
			x[i] = at - step
			slope := (above - f()) / float64((at+step)-(at-step))
			if math.Abs(slope-want) < math.Abs(closest-want) {
				closest = slope
			}
		}
		x[i] = at
		if !(math.Abs(closest-want) <= 0.01*math.Abs(want)+0.003*scale) {
			t.Errorf("coordinate %d: gradient %g, finite difference %g", i, want, closest)
		}
	}
}
