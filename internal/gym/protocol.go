package gym

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/prequel/prequel/engine/environment"
	"github.com/prequel/prequel/internal/child"
)

// The limits on what an environment declares.
const (
	mostObservations = 1000
	mostActions      = 100
	mostSteps        = 100_000
)

// speaker speaks the protocol of docs/reference/environments.md.
type speaker struct {
	*child.Process
	greeting
}

type greeting struct {
	Observations, Choices, Steps int
	Low, High                    []float64
}

func start(
	ctx context.Context, name string, patience time.Duration, program string, args ...string,
) (environment.Environment, error) {
	p, err := child.Start(ctx, child.Role{Noun: "environment", Name: name, Patience: patience}, program, args...)
	if err != nil {
		return nil, err
	}
	e := &speaker{Process: p}
	err = p.Exchange(nil, &e.greeting)
	if err == nil && !e.isSound() {
		err = p.Nonsense("1 to %d observations, up to %d steps, and either 2 to %d choices or a low and a higher "+
			"high for each of up to %[3]d values", mostObservations, mostSteps, mostActions)
	}
	if err != nil {
		p.Close()
		return nil, err
	}
	return e, nil
}

func (g greeting) isSound() bool {
	actions := g.Choices >= 2 && len(g.Low) == 0 || g.Choices == 0 && len(g.Low) > 0 &&
		slices.EqualFunc(g.Low, g.High, func(low, high float64) bool { return low < high })
	return actions && g.Choices+len(g.Low) <= mostActions && g.Observations >= 1 &&
		g.Observations <= mostObservations && g.Steps >= 0 && g.Steps <= mostSteps
}

func (e *speaker) Spec() environment.Spec {
	return environment.Spec{
		Observations: e.Observations, Actions: e.Choices + len(e.Low), Discrete: e.Choices > 0,
		Steps: cmp.Or(e.Steps, 1000),
	}
}

func (e *speaker) Reset(seed uint32) (environment.Outcome, error) {
	o, err := e.ask(map[string]uint32{"reset": seed}, new(float32))
	o.Terminated, o.Truncated = false, false
	return o, err
}

func (e *speaker) Step(action []float32) (environment.Outcome, error) {
	if e.Choices > 0 {
		return e.ask(map[string]int{"step": environment.Choice(action)}, nil)
	}
	values := make([]float64, len(action))
	for i, v := range action {
		values[i] = e.Low[i] + (e.High[i]-e.Low[i])*(float64(v)+1)/2
	}
	return e.ask(map[string][]float64{"step": values}, nil)
}

// ask takes the reward that stands if the reply has none; with nil it must have one.
func (e *speaker) ask(request any, reward *float32) (o environment.Outcome, err error) {
	reply := struct {
		Observation           []*float32
		Reward                *float32
		Position              float64
		Terminated, Truncated bool
	}{Reward: reward, Position: math.NaN()}
	if err := e.Exchange(request, &reply); err != nil {
		return o, err
	}
	if len(reply.Observation) != e.Observations || slices.Contains(reply.Observation, nil) || reply.Reward == nil {
		return o, e.Nonsense("an observation of %d numbers and, after a step, a reward", e.Observations)
	}
	o = environment.Outcome{
		Reward: *reply.Reward, Position: reply.Position, Terminated: reply.Terminated, Truncated: reply.Truncated,
	}
	for _, v := range reply.Observation {
		o.Observation = append(o.Observation, *v)
	}
	return o, nil
}
