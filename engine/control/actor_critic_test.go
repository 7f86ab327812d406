package control

import (
	"bytes"
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/environment"
	"github.com/prequel/prequel/engine/internal/csv"
	"github.com/prequel/prequel/engine/internal/gradcheck"
	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/random"
	. "github.com/prequel/prequel/internal/fixture"
)

// roughLearner has weights that are far from those it would start with, so that every term matters.
func roughLearner(spec environment.Spec, stream *random.Stream) (actorCritic, Policy) {
	l := actorCritic{softNetworks: newSoftNetworks(spec, 4)}
	p := Policy{Scaling: noScaling(spec.Observations), Networks: l.start(1)}
	p.Networks.Temperature = 0.3
	for _, values := range [][]float32{p.Networks.Actor, p.Networks.Critics, p.Centre} {
		stream.Uniforms(values)
	}
	for k := range p.Scale {
		p.Scale[k] = 0.5 + float32(k)
	}
	return l, p
}

func TestTheActorsGradientThroughAWorld(t *testing.T) {
	spec, stream := environment.Spec{Observations: 3, Actions: 2}, random.Key(1).Stream()
	l, p := roughLearner(spec, &stream)
	inputs := Scaling{[]float32{1, 0, -1}, []float32{1, 2, 0.5}}
	targets := Scaling{[]float32{0.1, 0, -0.1, 1}, []float32{0.2, 0.1, 0.3, 0.5}}
	world := &imagination{dynamics: newDynamics(World{spec, inputs, targets}, nil, 4), bonus: 0.5}
	theta, seen := make([]float32, world.layout.Size()), new(nn.Scratch).Matrix(4, spec.Observations)
	stream.Uniforms(theta)
	stream.Uniforms(seen.Data)
	world.network[2].Bias.In(theta).Data[2*world.targets] = -endOffset // An end is then as likely as not.
	weights := []float32{1, 0.5, 2, 1}
	for _, steps := range []int{0, 3} {
		lossWith := func(grad []float32) (loss float64) {
			training := training{actorCritic: l, model: world, unit: 2, policy: p, actorGrad: grad}
			training.stream = random.Key(2).Stream()
			worths, _ := training.foresee(theta, seen, weights, steps)
			for i, worth := range worths {
				loss -= float64(weights[i] * worth)
			}
			return loss
		}
		grad := make([]float32, len(p.Networks.Actor))
		lossWith(grad)
		gradcheck.Compare(t, func() float64 { return lossWith(make([]float32, len(grad))) }, p.Networks.Actor, grad)
	}
}

// Over draws from any density on (-1, 1), the mean of its inverse where an action is in some range is that range.
func TestAnActionsDensityIsThatOfItsDraws(t *testing.T) {
	const draws = 20000
	n, stream := newSoftNetworks(environment.Spec{Observations: 1, Actions: 1}, 2), random.Key(1).Stream()
	theta, s := make([]float32, n.actorLayout.Size()), new(nn.Scratch)
	copy(n.actor[2].Bias.In(theta).Data, []float32{0.4, 1})
	chosen := n.choose(s, theta, s.Zeros(draws, 1), &stream)
	inverses := make([]float64, draws)
	for i, action := range chosen.actions.Data {
		if action > -0.3 && action < 0.9 {
			inverses[i] = math.Exp(-float64(chosen.logDensities[i]))
		}
	}
	if mean, sd := stat.MeanStdDev(inverses, nil); math.Abs(mean-1.2) > 4*sd/math.Sqrt(draws) {
		t.Errorf("a range of 1.2 measures %v", mean)
	}
}

func TestALessonSumsAFewStepsAndStopsAtAnEnd(t *testing.T) {
	var moments []moment
	for step := range 4 {
		moments = append(moments, moment{[]float32{float32(step)}, []float32{0}, 1, 0.5, 2})
	}
	moments[3].discount = 0
	var book lessonBook
	book.addBranch(moments, []float32{9})
	want := []float32{
		0, 0, 3, 1 + 1.5 + 0.75, 0.125, 1, 0, 9, 1 + 1.5 + 0.75, 0, 2, 0, 9, 1 + 1.5, 0, 3, 0, 9, 1, 0,
	}
	if !slices.Equal(book.values, want) {
		t.Error(book.values)
	}
}

func TestThePolicyFileGivesTheActorsActions(t *testing.T) {
	spec, stream := environment.Spec{Observations: 3, Actions: 2}, random.Key(1).Stream()
	l, p := roughLearner(spec, &stream)
	var file bytes.Buffer
	out := csv.NewWriter(&file, l.policyColumns()...)
	l.writePolicy(out, ETS, spec, p)
	Check(out.CloseAfter(nil))

	layers := [4][]float64{{0.3, -1, 2}, make([]float64, 4), make([]float64, 4), make([]float64, 2)}
	for _, line := range bytes.Fields(file.Bytes())[1:] {
		cells := strings.Split(string(line), ",")
		layer, input := Must(strconv.Atoi(cells[1])), 1.0
		if cells[3] != "constant" {
			input = layers[layer-1][Must(strconv.Atoi(cells[3]))-1]
		}
		if cells[3] != "constant" && layer > 1 {
			input /= 1 + math.Exp(-input)
		}
		layers[layer][Must(strconv.Atoi(cells[2]))-1] += input * Must(strconv.ParseFloat(cells[4], 64))
	}
	action := make([]float32, 2)
	l.actor(p)([]float32{0.3, -1, 2}, action)
	for k, sum := range layers[3] {
		if math.Abs(math.Tanh(sum)-float64(action[k])) > 1e-4 {
			t.Errorf("the file gives tanh of %v, and the actor %v", layers[3], action)
		}
	}
}

// The best policy earns 49.8 on the ledge, and standing still 37.5.
func TestAnActorCriticFindsTheBestPolicyWithAModelAndWithout(t *testing.T) {
	records, _ := run(t, 2, `{"environment": "ledge", "learner": "actor-critic", "methods": ["ets", "model-free"],
		"episodes": 6, "random_episodes": 2, "episode_steps": 120, "updates": 5, "hidden": 16, "policy_hidden": 16,
		"thin": 20, "rate": 0.003}`)
	for _, r := range records[5].Results {
		if r.Return < 47 || r.RealSteps != 720 {
			t.Errorf("%+v", r)
		}
	}
}

func TestAnActorCriticIsTheSameOnAnyThreads(t *testing.T) {
	const quick = `{"environment": "ledge", "learner": "actor-critic", "episodes": 5, "episode_steps": 30, "hidden": 4,
		"policy_hidden": 4, "thin": 2, "updates": 1}`
	_, one := run(t, 1, quick)
	_, three := run(t, 3, quick)
	if !bytes.Equal(Must(json.Marshal(one)), Must(json.Marshal(three))) {
		t.Error("they differ")
	}
}
