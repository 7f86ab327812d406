package simulate

import "github.com/prequel/prequel/engine/random"

// The two-scale Lorenz-96 system: 8 slow variables, each coupled to 32 of the fast ones,
// which form one ring.
const (
	slow, fastEach = 8, 32
	fast           = slow * fastEach
	forcing        = 20.0
	timeRatio      = 10.0 // c
	sizeRatio      = 10.0 // b
	coupling       = 1 * timeRatio / sizeRatio
)

var lorenz96 = System{
	observed: []string{"y1", "y2", "y3", "y4", "y5", "y6", "y7", "y8"},
	size:     slow + fast, step: 0.001, every: 200, burnIn: 50,
	derivative: func(d, state []float64) {
		y, dy := (*[slow]float64)(state), (*[slow]float64)(d)
		x, dx := (*[fast]float64)(state[slow:]), (*[fast]float64)(d[slow:])
		back, here, next := x[fast-1], x[0], x[1]
		for k := range uint(slow) {
			var sum float64
			drive := coupling * y[k]
			for j := k * fastEach; j < (k+1)*fastEach; j++ {
				after := x[(j+2)%fast]
				dx[j%fast] = drive - timeRatio*(sizeRatio*next*(after-back)+here)
				sum, back, here, next = sum+here, here, next, after
			}
			dy[k] = forcing - y[(k+slow-1)%slow]*(y[(k+slow-2)%slow]-y[(k+1)%slow]) - y[k] - coupling*sum
		}
	},
}

var lorenz63 = System{
	observed: []string{"x", "y", "z"},
	size:     3, step: 0.01, every: 10, burnIn: 300,
	derivative: func(d, state []float64) {
		x, y, z := state[0], state[1], state[2]
		d[0], d[1], d[2] = 10*(y-x), x*(28-z)-y, x*y-8.0/3*z
	},
}

// OneScale moves a ring of slow variables on by one record of Lorenz-96, with no fast ones and
// with each one's forcing drawn from N(20, 1). It is the misspecified model of the Kalman baselines.
func OneScale(y []float64, stream *random.Stream) {
	n, noise := len(y), make([]float32, len(y))
	stream.Normals(noise)
	newRK4(System{size: n, step: 0.02, derivative: func(d, y []float64) {
		twoBack, back := y[n-2], y[n-1]
		for k, next := 0, 1; k < n; k, next = k+1, next+1 {
			if next == n {
				next = 0
			}
			d[k] = forcing + float64(noise[k]) - back*(twoBack-y[next]) - y[k]
			twoBack, back = back, y[k]
		}
	}}).advance(y, 10)
}
