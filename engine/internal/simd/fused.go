package simd

// GRUForward takes a step of nn.GRU from the state h to next. It turns r, k and c from their sums
// into their activations; recall is what the reset gate multiplies.
func GRUForward(next, r, k, c, recall, h []float32) {
	n := len(next)
	active.gates(r[:n], k[:n])
	active.blend(c[:n], next, r[:n], k[:n], recall[:n], h[:n])
}

// GRUBackward turns r, k, c and recall into the gradients of their sums, and dh from the gradient of next into the part
// of h's gradient that does not pass through a weight.
func GRUBackward(dh, r, k, c, recall, h []float32) {
	n := len(dh)
	active.gruBackward(r[:n], k[:n], c[:n], recall[:n], dh, h[:n])
}

// AddSquaredGap adds (x - y)^2 to sum.
func AddSquaredGap(sum, x, y []float32) { active.addSquaredGap(sum, x[:len(sum)], y[:len(sum)]) }

// AddWeightedGap adds (x - y) * weight to sum.
func AddWeightedGap(sum, x, y, weight []float32) {
	active.addWeightedGap(sum, x[:len(sum)], y[:len(sum)], weight[:len(sum)])
}

// AddRoot adds a * weight * sqrt(square) to sum, and replaces square with a * weight / sqrt(square), which stays
// finite at 0.
func AddRoot(sum, square, weight []float32, a float32) {
	active.addRoot(sum, square[:len(sum)], weight[:len(sum)], a)
}

// AddPinball scores a quantile that lies width*distance from a median, when the outcome lies gap from that. The loss
// has the slope under where the quantile is under the outcome, and else the slope over. It adds the loss, and its
// derivatives by the median and by the log of the width.
func AddPinball(loss, byShift, byWidth, gap, width, distance []float32, under, over float32) {
	n := len(loss)
	active.addPinball(loss, byShift[:n], byWidth[:n], gap[:n], width[:n], distance[:n], under, over)
}

// Kick ends a step of Langevin dynamics, whose first half has moved theta:
//
//	momentum = decay * (decay*momentum + sd*noise - clamp(step*(force + pull), ±limit))
//	theta   += step/2 * momentum
//	squares += (unit*force)^2
func Kick(theta, momentum, squares, force, pull, step, noise, sd []float32, unit, decay, limit float32) {
	n := len(theta)
	active.kick(theta, momentum[:n], squares[:n], force[:n], pull[:n], step[:n], noise[:n], sd[:n], unit, decay, limit)
}

// These are the rates at which Adam's moments forget.
const AdamFirst, AdamSecond = 0.9, 0.999

// Adam updates the moments, and sets theta = shrink*theta - rate*first/sqrt(second).
func Adam(theta, first, second, grad []float32, rate, shrink float32) {
	n := len(theta)
	active.adam(theta, first[:n], second[:n], grad[:n], rate, shrink)
}
