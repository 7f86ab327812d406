package control

import (
	"context"
	"encoding/json"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/prequel/prequel/engine/environment"
	"github.com/prequel/prequel/engine/internal/gradcheck"
	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/settings"
	"github.com/prequel/prequel/engine/smc"
	. "github.com/prequel/prequel/internal/fixture"
)

// ledge is a point that an action moves. It is paid the more, the nearer it stays to 1, and falls off beyond 1.5
// either way.
type ledge struct {
	at     float32
	stream random.Stream
}

func (*ledge) Spec() environment.Spec {
	return environment.Spec{Observations: 1, Actions: 1, Steps: 50}
}

func (l *ledge) Reset(seed uint32) (environment.Outcome, error) {
	*l = ledge{stream: random.Key(seed).Stream()}
	return environment.Outcome{Observation: []float32{0}}, nil
}

func (l *ledge) Step(action []float32) (environment.Outcome, error) {
	l.at += 0.3*action[0] + 0.05*float32(2*l.stream.Float64()-1)
	return environment.Outcome{
		Observation: []float32{l.at}, Reward: 1 - (l.at-1)*(l.at-1)/4, Position: float64(l.at),
		Terminated: max(l.at, -l.at) > 1.5,
	}, nil
}

func (*ledge) Close() {}

func (l *ledge) Describe(context.Context, string) (environment.Spec, error) { return l.Spec(), nil }

func (*ledge) Open(context.Context, string) (environment.Environment, error) { return new(ledge), nil }

// run takes each step from the encoded state, as a worker does.
func run(t *testing.T, threads int, text string) (records []Record, state State) {
	job := Must(New(Must(settings.Decode[Settings](Must(settings.Parse([]byte(text))))), 1, new(ledge),
		parallel.NewPool(threads)))
	for range job.Settings.Episodes {
		records = append(records, Must(job.Play(t.Context(), &state, func(smc.Stage) {})))
		state = Must(decodeState(Must(encodeState(state))))
	}
	return records, state
}

// With no force, the energy of a uniform rod on a free cart does not change.
func TestThePendulumKeepsItsEnergy(t *testing.T) {
	t.Parallel()
	energy := func(angle, speed float64) float64 {
		const mass, all, half = 2.0, 10.0, 0.5
		cos := math.Cos(angle)
		return mass*half*half*speed*speed*(4.0/3-mass*cos*cos/all)/2 + mass*9.8*half*cos
	}
	angle, speed := 0.3, 0.0
	for range 100_000 {
		speed += 1e-5 * angularAcceleration(angle, speed, 0)
		angle += 1e-5 * speed
	}
	if angle < 2 || math.Abs(energy(angle, speed)-energy(0.3, 0)) > 0.002 {
		t.Errorf("at angle %g the energy is %g, and it was %g", angle, energy(angle, speed), energy(0.3, 0))
	}
}

func TestTheModelsGradient(t *testing.T) {
	t.Parallel()
	_, state := run(t, 1, `{"environment": "ledge", "methods": ["model-free"], "episodes": 4}`)
	x, scratch, stream := &state.Agents[0].Experience, new(nn.Scratch), random.Key(1).Stream()
	examples, weights := []int{0, 3, slices.Index(x.Terminated, true), 3}, []float32{1, 2, 0.5, 1}
	for _, rules := range []rules{nil, pendulumRules} {
		d := newDynamics(state.World, rules, 5)
		theta, grad := make([]float32, d.layout.Size()), make([]float32, d.layout.Size())
		stream.Uniforms(theta)
		d.loss(scratch, x, theta, examples, weights, 7, grad)
		gradcheck.Compare(t, func() float64 {
			return d.loss(scratch, x, theta, examples, weights, 7, nil)
		}, theta, grad)
	}
}

func TestThePendulumBalancesLongBeforeTheModelFreeAgent(t *testing.T) {
	t.Parallel()
	records, _ := run(t, 2, `{"episodes": 4}`)
	// The model-free agent may balance in any one episode by luck, so the lead is summed over them all.
	var lead float64
	for _, record := range records {
		lead += record.Results[0].Return - record.Results[2].Return
	}
	if ets := records[3].Results[0]; ets.Return < 900 || lead < 900 || len(ets.Angles) != 300 {
		t.Errorf("ets balances %g steps at last, and %g more than model-free in all", ets.Return, lead)
	}
	stored := Must(decodeRecord(Must(encodeRecord(records[0]))))
	curve := learningOf("ets", append([]Record{stored}, records[1:]...)).Runs[0]
	if len(curve) != 5 || curve[0].RealSteps != 0 || !(curve[0].Return > 0 && curve[0].Return < 200) {
		t.Errorf("the chart has %d points, and before any learning the pole stands for %g", len(curve), curve[0].Return)
	}
}

// The best policy reaches 1 in four steps and stays, for a return of 49.8. Standing still earns 37.5.
func TestSearchFindsTheBestPolicyUnderALearnedRewardAndEnd(t *testing.T) {
	t.Parallel()
	records, _ := run(t, 2,
		`{"environment": "ledge", "methods": ["ets"], "episodes": 10, "hidden": 16, "thin": 20, "horizon": 30,
			"directions": 8}`)
	if r := records[9].Results[0]; r.Return < 48.5 || math.Abs(float64(r.Distance)-1) > 0.3 {
		t.Errorf("%+v", r)
	}
}

func TestTheModelFreeSearchLearnsToo(t *testing.T) {
	t.Parallel()
	Slow(t)
	records, _ := run(t, 1,
		`{"environment": "ledge", "methods": ["model-free"], "episodes": 400, "real_noise": 0.05, "real_rate": 0.03}`)
	first, last := records[0].Results[0].Return, records[399].Results[0].Return
	if math.Abs(first-37.5) > 5 || last < 46 {
		t.Errorf("the return went from %g to %g", first, last)
	}
}

func TestRescalingLeavesAPolicyAsItWas(t *testing.T) {
	t.Parallel()
	p := Policy{Scaling: Scaling{[]float32{1, -2}, []float32{2, 0.5}}, Weights: []float64{0.2, -0.1, 0.3}}
	got := p.rescaled(Scaling{[]float32{5, 3}, []float32{0.25, 4}}).Unscaled()
	if !floats.EqualApprox(got, []float64{0.1, -0.2, 0.3 - 0.1 - 0.4}, 1e-12) {
		t.Error(got)
	}
}

func TestResultsAreTheSameOnAnyThreadsAndBesideAnyMethods(t *testing.T) {
	t.Parallel()
	const quick = `{"environment": "ledge", "episodes": 6, "hidden": 4, "thin": 2, "search_steps": 2, "horizon": 10`
	_, one := run(t, 1, quick+`}`)
	_, three := run(t, 3, quick+`, "methods": ["ets", "thompson"]}`)
	if string(Must(json.Marshal(one.Agents[:2]))) != string(Must(json.Marshal(three.Agents))) {
		t.Error("they differ")
	} else if slices.Equal(one.Agents[0].Policy.Weights, one.Agents[1].Policy.Weights) {
		t.Error("thompson has the policy of ets")
	}
}

// On a plane, the mean step of the strategy lies along the gradient. Near a bowl's floor it must get there.
func TestTheEvolutionStrategyClimbs(t *testing.T) {
	t.Parallel()
	const directions, rounds = 16, 400
	step := func(p Policy, value func([]float64) float64, rate float64, key random.Key) Policy {
		values := make([]float64, 2*directions)
		for i := range values {
			values[i] = value(p.trial(i, 0.05, key).Weights)
		}
		return p.improved(values, rate, key)
	}
	gradient, top := []float64{3, -4, 0}, []float64{0.5, -1, 2}
	plane := func(w []float64) float64 { return floats.Dot(w, gradient) }
	bowl := func(w []float64) float64 { return -math.Pow(floats.Distance(w, top, 2), 2) }
	onPlane, inBowl := Policy{Weights: make([]float64, 3)}, Policy{Weights: make([]float64, 3)}
	for round := range rounds {
		onPlane = step(onPlane, plane, 0.01, random.Key(round))
		inBowl = step(inBowl, bowl, 0.01, random.Key(round))
	}
	// Each of the two directions across the gradient gets noise of 1/sqrt(steps taken) of the progress, at most.
	cosine := floats.Dot(onPlane.Weights, gradient) / floats.Norm(onPlane.Weights, 2) / floats.Norm(gradient, 2)
	if angle := math.Acos(cosine); angle > 4/math.Sqrt(rounds*directions/2) {
		t.Errorf("it went %.3f radians off the gradient", angle)
	}
	if miss := floats.Distance(inBowl.Weights, top, 2); miss > 0.05 {
		t.Errorf("it ended at %.3f", inBowl.Weights)
	}
	if flat := step(inBowl, func([]float64) float64 { return 1 }, 1, 1); !slices.Equal(flat.Weights, inBowl.Weights) {
		t.Error("it moved where all trials were equal")
	}
}
