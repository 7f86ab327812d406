// Package simd holds the vector and matrix kernels. Those whose names end in 64 are for float64.
//
// Elementwise functions overwrite dst and read len(dst) elements of each input; dst may be
// one of the inputs. Activations keep NaN, so that divergence stays visible. Each result
// depends on its own inputs only, never on its position in a slice or matrix, except in Uniforms.
package simd

import "math"

//go:generate go run ./asm

// kernels is one implementation of every operation.
type kernels struct {
	name string

	add, sub, mul, addSquaredGap func(dst, x, y []float32)
	mulAdd, addWeightedGap       func(dst, x, y, z []float32)
	scale                        func(dst, x []float32, a float32)
	addScaled, addRoot           func(dst, x, y []float32, a float32)
	clamp                        func(dst, x []float32, low, high float32)

	relu, sigmoid, softplus, exp, silu, uniformToNormal, gates func(dst, x []float32)
	reluBackward, siluBackward                                 func(dst, dy, x []float32)

	uniforms           func(dst []float32, low, high float32)
	blend, gruBackward func(a, b, c, d, e, f []float32)

	addPinball func(loss, byShift, byWidth, gap, width, distance []float32, under, over float32)

	kick func(theta, momentum, squares, force, pull, step, noise, sd []float32, unit, decay, limit float32)
	adam func(theta, first, second, grad []float32, rate, shrink float32)

	multiply func(product)
	dot      func(x, y []float32) float32
	doubles  doubles
}

// active is the fastest implementation that this processor runs.
var active = available()[0]

// Path names the implementation in use. Results differ between paths in their last bits.
func Path() string { return active.name }

// Add sets dst = x + y.
func Add(dst, x, y []float32) { active.add(dst, x[:len(dst)], y[:len(dst)]) }

// Sub sets dst = x - y.
func Sub(dst, x, y []float32) { active.sub(dst, x[:len(dst)], y[:len(dst)]) }

// Mul sets dst = x * y.
func Mul(dst, x, y []float32) { active.mul(dst, x[:len(dst)], y[:len(dst)]) }

// MulAdd sets dst = x * y + z.
func MulAdd(dst, x, y, z []float32) { active.mulAdd(dst, x[:len(dst)], y[:len(dst)], z[:len(dst)]) }

// Scale sets dst = x * a.
func Scale(dst, x []float32, a float32) { active.scale(dst, x[:len(dst)], a) }

// AddScaled sets dst = x + y * a.
func AddScaled(dst, x, y []float32, a float32) { active.addScaled(dst, x[:len(dst)], y[:len(dst)], a) }

// Clamp sets dst = min(max(x, low), high).
func Clamp(dst, x []float32, low, high float32) { active.clamp(dst, x[:len(dst)], low, high) }

// ReLU sets dst = max(x, 0).
func ReLU(dst, x []float32) { active.relu(dst, x[:len(dst)]) }

// Sigmoid sets dst = 1 / (1 + exp(-x)).
func Sigmoid(dst, x []float32) { active.sigmoid(dst, x[:len(dst)]) }

// Softplus sets dst = log(1 + exp(x)). Its derivative is Sigmoid.
func Softplus(dst, x []float32) { active.softplus(dst, x[:len(dst)]) }

// Exp sets dst = exp(x), with x held within ±40.
func Exp(dst, x []float32) { active.exp(dst, x[:len(dst)]) }

// SiLU sets dst = x * sigmoid(x).
func SiLU(dst, x []float32) { active.silu(dst, x[:len(dst)]) }

// SiLUBackward sets dst to the gradient at the input, given that input and the output's gradient dy.
func SiLUBackward(dst, dy, x []float32) { active.siluBackward(dst, dy[:len(dst)], x[:len(dst)]) }

// ReLUBackward sets dst to the gradient at the input, given the output y and its gradient dy.
func ReLUBackward(dst, dy, y []float32) { active.reluBackward(dst, dy[:len(dst)], y[:len(dst)]) }

// UniformToNormal maps values uniform on the open interval (-1, 1) to standard normal ones.
func UniformToNormal(dst, x []float32) { active.uniformToNormal(dst, x[:len(dst)]) }

// Uniforms fills dst with draws from the open interval (-1, 1): a hash of each one's position, under the key.
func Uniforms(dst []float32, key uint64) {
	active.uniforms(dst, math.Float32frombits(uint32(key)), math.Float32frombits(uint32(key>>32)))
}
