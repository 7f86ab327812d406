package flow

import "math"

// A spline is a monotone rational-quadratic map of [-reach, reach] onto itself, and the identity
// outside (Durkan et al. 2019). Its 3K knot values are K widths and K heights, which a softmax
// shares out, and then the K-1 inner slopes. All zero, they give the identity.
const (
	reach    = 5
	leastBin = 0.005
)

// knots are one spline's values, raw and exponentiated.
type knots struct{ raw, exp []float32 }

// bin is the piece of a spline that a point lies in.
type bin struct {
	index               int // -1 outside the spline
	x, y, width, height float32
	left, right         float32 // slopes
	perWidth, perHeight float32 // turn an exponentiated value into a length
	share               float32 // of the width that lies before the point
}

// slope maps the real line onto the positive numbers, and 0 to 1, with no call to exp or log.
func slope(raw float32) float32 {
	root := float32(math.Sqrt(float64(raw*raw + 4)))
	if raw < 0 {
		return 2 / (root - raw)
	}
	return (raw + root) / 2
}

func (k *knots) bins() int { return len(k.raw) / 3 }

// shared is the length that the softmax shares out.
func (k *knots) shared() float32 { return 2*reach - leastBin*float32(k.bins()) }

// find locates a point on the input's axis or, if inverse, on the output's.
func (k *knots) find(b *bin, at float32, inverse bool) (inside bool) {
	b.index = -1
	if !(at > -reach && at < reach) {
		return false
	}
	n := k.bins()
	widths, heights := k.exp[:n], k.exp[n:2*n]
	var allWidths, allHeights float32
	for i, width := range widths {
		allWidths, allHeights = allWidths+width, allHeights+heights[i]
	}
	perWidth, perHeight := k.shared()/allWidths, k.shared()/allHeights
	var x, y, width, height float32 = -reach, -reach, 0, 0
	i := 0
	for ; ; i, x, y = i+1, x+width, y+height {
		width, height = leastBin+perWidth*widths[i], leastBin+perHeight*heights[i]
		if i == n-1 || !inverse && at < x+width || inverse && at < y+height {
			break
		}
	}
	*b = bin{
		index: i, x: x, y: y, width: width, height: height, left: 1, right: 1, perWidth: perWidth, perHeight: perHeight,
	}
	if i > 0 {
		b.left = slope(k.raw[2*n+i-1])
	}
	if i < n-1 {
		b.right = slope(k.raw[2*n+i])
	}
	return true
}

// terms are the parts of y = b.y + b.height*above/below, whose derivative is mean^2 * blend / below^2.
func (b *bin) terms() (mean, above, below, blend float32) {
	u := b.share
	mean, bow := b.height/b.width, u*(1-u)
	return mean, mean*u*u + b.left*bow, mean + (b.left+b.right-2*mean)*bow, b.right*u*u + 2*mean*bow +
		b.left*(1-u)*(1-u)
}

// forward returns the spline at x, and its derivative.
func (k *knots) forward(b *bin, x float32) (y, derivative float32) {
	if !k.find(b, x, false) {
		return x, 1
	}
	b.share = min((x-b.x)/b.width, 1)
	mean, above, below, blend := b.terms()
	return b.y + b.height*above/below, mean * mean * blend / (below * below)
}

// inverse returns the x at which the spline is y, and its derivative there.
func (k *knots) inverse(b *bin, y float32) (x, derivative float32) {
	if !k.find(b, y, true) {
		return y, 1
	}
	rise := float64(min(y-b.y, b.height))
	height := float64(b.height)
	mean := float64(b.height / b.width)
	bend := rise * (float64(b.left+b.right) - 2*mean)
	p := height*(mean-float64(b.left)) + bend
	q := height*float64(b.left) - bend
	r := -mean * rise
	b.share = min(float32(2*r/(-q-math.Sqrt(max(q*q-4*p*r, 0)))), 1)
	slope, _, below, blend := b.terms()
	return b.x + b.share*b.width, slope * slope * blend / (below * below)
}

// backward takes the gradients of forward's y and of the log of its derivative. It overwrites dRaw with the gradient of
// the raw knots, and returns the gradient of x.
func (k *knots) backward(b *bin, dy, dLog float32, dRaw []float32) (dx float32) {
	clear(dRaw)
	if b.index < 0 {
		return dy
	}
	mean, above, below, blend := b.terms()
	u, bow, n := b.share, b.share*(1-b.share), k.bins()
	dAbove, dBlend := dy*b.height/below, dLog/blend
	dBelow := -(dAbove*above + 2*dLog) / below
	dMean := dAbove*u*u + dBelow*(1-2*bow) + 2*dBlend*bow + 2*dLog/mean
	dBow := dAbove*b.left + dBelow*(b.left+b.right-2*mean) + 2*dBlend*mean
	dx = (2*dAbove*mean*u + 2*dBlend*(b.right*u-b.left*(1-u)) + dBow*(1-2*u)) / b.width

	k.softmaxBackward(dRaw[:n], k.exp[:n], b.perWidth, b.index, -dx, -dMean*mean/b.width-dx*u)
	k.softmaxBackward(dRaw[n:2*n], k.exp[n:2*n], b.perHeight, b.index, dy, dy*above/below+dMean/b.width)
	if b.index > 0 {
		dRaw[2*n+b.index-1] = ((dAbove+dBelow)*bow + dBlend*(1-u)*(1-u)) * b.left * b.left / (1 + b.left*b.left)
	}
	if b.index < n-1 {
		dRaw[2*n+b.index] = (dBelow*bow + dBlend*u*u) * b.right * b.right / (1 + b.right*b.right)
	}
	return dx
}

// softmaxBackward takes the gradients of where one bin starts, and of its length.
func (k *knots) softmaxBackward(dRaw, exp []float32, per float32, index int, dStart, dLength float32) {
	var before float32
	for _, e := range exp[:index] {
		before += e
	}
	mean := (before*dStart + exp[index]*dLength) * per / k.shared()
	for i, e := range exp[:index] {
		dRaw[i] = per * e * (dStart - mean)
	}
	dRaw[index] = per * exp[index] * (dLength - mean)
	for i := index + 1; i < len(exp); i++ {
		dRaw[i] = -per * exp[i] * mean
	}
}
