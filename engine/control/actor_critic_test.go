package control

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/prequel/prequel/engine/environment"
	"github.com/prequel/prequel/engine/internal/csv"
	"github.com/prequel/prequel/engine/internal/gradcheck"
	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/random"
	. "github.com/prequel/prequel/internal/fixture"
)

// roughLearner has weights that are far from those it would start with, so that every term matters.
func roughLearner(spec environment.Spec, stream *random.Stream) (actorCritic, Policy) {
	l := actorCritic{networks: newNetworks(spec, 4)}
	p := Policy{Scaling: noScaling(spec.Observations), Networks: l.start(1)}
	for _, values := range [][]float32{p.Networks.Actor, p.Networks.Critic, p.Centre} {
		stream.Uniforms(values)
	}
	for k := range p.Scale {
		p.Scale[k] = 0.5 + float32(k)
	}
	return l, p
}

func TestTheGradientsOfTheActorAndTheCritic(t *testing.T) {
	t.Parallel()
	spec, stream, s := environment.Spec{Observations: 3, Actions: 2}, random.Key(1).Stream(), new(nn.Scratch)
	l, p := roughLearner(spec, &stream)
	w := p.Networks
	l.means[2].Bias.In(w.Actor).Data[0] = 2 * widestMean
	batch := rolloutBuffer{
		seen: s.Matrix(6, 3), draws: s.Matrix(6, 2), values: s.Vector(6), advantages: []float32{1, -1, 2, -2, 1, -1},
	}
	for _, values := range [][]float32{batch.seen.Data, batch.draws.Data, batch.values} {
		stream.Uniforms(values)
	}
	batch.logDensities, _ = l.logDensities(s, w.Actor, batch.seen, batch.draws, new(nn.PerceptronPass))
	for i, shift := range []float32{0.05, -0.05, 0.6, 0.6, -0.6, -0.6} { // The ratios lie on both sides of the clip.
		batch.logDensities[i] += shift
	}
	check := func(theta []float32, loss func(*nn.Scratch, []float32, rolloutBuffer, []float32) float64) {
		grad := make([]float32, len(theta))
		loss(s, theta, batch, grad)
		gradcheck.Compare(t, func() float64 { return loss(s, theta, batch, make([]float32, len(grad))) }, theta, grad)
	}
	check(w.Actor, l.actorLoss)
	check(w.Critic, l.criticLoss)
}

func TestAnActionIsTheTanhOfANormalDraw(t *testing.T) {
	t.Parallel()
	const count, mean, spread = 20000, 0.4, 0.7
	n, stream := newNetworks(environment.Spec{Observations: 1, Actions: 1}, 2), random.Key(1).Stream()
	actor, s := make([]float32, n.actorLayout.Size()+1), new(nn.Scratch)
	n.means[2].Bias.In(actor).Data[0] = mean
	n.logSpreads(actor)[0] = float32(math.Log(spread))
	seen := s.Zeros(count, 1)
	actions, draws := n.choose(s, actor, seen, &stream), make([]float64, count)
	for i, action := range actions.Data {
		actions.Data[i] = drawOf(action)
		draws[i] = float64(actions.Data[i])
	}
	standardError := spread / math.Sqrt(count)
	m, sd := stat.MeanStdDev(draws, nil)
	if math.Abs(m-mean) > 4*standardError || math.Abs(sd-spread) > 4*standardError {
		t.Errorf("the draws have the mean %v and the sd %v", m, sd)
	}
	logs, _ := n.logDensities(s, actor, seen, actions, new(nn.PerceptronPass))
	want := distuv.Normal{Mu: mean, Sigma: spread}.LogProb(draws[0]) + math.Log(2*math.Pi)/2
	if math.Abs(float64(logs[0])-want) > 1e-4 {
		t.Errorf("a log density is %v, not %v", logs[0], want)
	}
}

// With a critic that is exact but for its first guess, only the first step has an advantage.
func TestAnAdvantageIsWhatTheCriticDidNotForesee(t *testing.T) {
	t.Parallel()
	const last = 10
	guesses := []float32{0, 2 + discount*(3+discount*last), 3 + discount*last, last}
	want := []float32{1 + discount*guesses[1], 0, 0}
	for i, advantage := range advantagesOf([]float32{1, 2, 3}, guesses) {
		if math.Abs(float64(advantage-want[i])) > 1e-5 {
			t.Errorf("step %d has %v, not %v", i, advantage, want[i])
		}
	}
	late := advantagesOf([]float32{0, 0, 1}, make([]float32, 4))
	if want := discount * traceDecay * discount * traceDecay; math.Abs(float64(late[0])-want) > 1e-6 {
		t.Errorf("a surprise two steps on counts %v, not %v", late[0], want)
	}
}

func TestThePolicyFileGivesTheActorsActions(t *testing.T) {
	t.Parallel()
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
	t.Parallel()
	Slow(t)
	for _, c := range []struct {
		method   string
		episodes int
		mean, sd float64 // of the last return, over 12 seeds
	}{{"ets", 8, 46.7, 0.7}, {"model-free", 16, 47, 1.2}} {
		records, _ := run(t, 2, fmt.Sprintf(`{"environment": "ledge", "learner": "actor-critic", "methods": [%q],
			"episodes": %d, "random_episodes": 2, "episode_steps": 300, "rounds": 2, "hidden": 16, "policy_hidden": 16,
			"thin": 20, "rate": 0.003}`, c.method, c.episodes))
		r := records[c.episodes-1].Results[0]
		if r.Return < c.mean-4*c.sd || r.RealSteps != 300*c.episodes {
			t.Errorf("%+v", r)
		}
	}
}

func TestAnActorCriticIsTheSameOnAnyThreads(t *testing.T) {
	t.Parallel()
	const quick = `{"environment": "ledge", "learner": "actor-critic", "episodes": 5, "episode_steps": 30, "hidden": 4,
		"policy_hidden": 4, "thin": 2, "rounds": 1}`
	_, one := run(t, 1, quick)
	_, three := run(t, 3, quick)
	if !bytes.Equal(Must(json.Marshal(one)), Must(json.Marshal(three))) {
		t.Error("they differ")
	}
}
