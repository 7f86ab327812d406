package control

import (
	"math"

	"github.com/prequel/prequel/engine/environment"
	"github.com/prequel/prequel/engine/random"
)

// pendulum is the inverted pendulum on a cart of Lagoudakis and Parr (2003). It shows its angle and angular velocity.
type pendulum struct {
	angle, speed float64
	stream       random.Stream
}

func (*pendulum) Spec() environment.Spec {
	return environment.Spec{Observations: 2, Actions: 3, Discrete: true, Steps: 1000}
}

// pendulumRules give 1 for each step that leaves the pole above the horizontal.
func pendulumRules(observation []float32) (reward float32, terminated bool) {
	if math.Abs(float64(observation[0])) < math.Pi/2 {
		return 1, false
	}
	return 0, true
}

func (p *pendulum) outcome() environment.Outcome {
	o := environment.Outcome{Observation: []float32{float32(p.angle), float32(p.speed)}, Position: math.NaN()}
	o.Reward, o.Terminated = pendulumRules(o.Observation)
	return o
}

func (p *pendulum) Reset(seed uint32) (environment.Outcome, error) {
	p.stream = random.Key(seed).Stream()
	p.angle, p.speed = (2*p.stream.Float64()-1)*5*math.Pi/180, 0
	return p.outcome(), nil
}

// angularAcceleration returns the pole's acceleration under a force on the cart, in newtons.
func angularAcceleration(angle, speed, force float64) float64 {
	const mass, cart, length, gravity = 2.0, 8.0, 0.5, 9.8
	const a = 1 / (mass + cart)
	sin, cos := math.Sincos(angle)
	return (gravity*sin - a*mass*length*speed*speed*sin*cos - a*cos*force) / (4*length/3 - a*mass*length*cos*cos)
}

func (p *pendulum) Step(action []float32) (environment.Outcome, error) {
	const dt = 0.1
	force := 50*float64(environment.Choice(action)-1) + 20*p.stream.Float64() - 10
	p.angle, p.speed = p.angle+dt*p.speed, p.speed+dt*angularAcceleration(p.angle, p.speed, force)
	return p.outcome(), nil
}

func (*pendulum) Close() {}
