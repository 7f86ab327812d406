package control

import (
	"github.com/prequel/prequel/engine/environment"
	"github.com/prequel/prequel/engine/internal/blob"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/optimize"
	"github.com/prequel/prequel/engine/smc"
)

// These are the formats of what a job stores. See package blob for the rules.
var (
	stateFormat  = blob.Format[storedState]{Version: 1}
	recordFormat = blob.Format[storedRecord]{Version: 1}
)

type storedState struct {
	Episode int
	World   struct {
		Spec            storedSpec
		Inputs, Targets storedScaling
	}
	Agents []storedAgent
}

type storedSpec struct {
	Observations, Actions int
	Discrete              bool
	Steps                 int
}

type storedScaling struct{ Centre, Scale []float32 }

type storedAgent struct {
	Experience storedExperience
	Returns    []float64
	Policy     storedPolicy
	Islands    []smc.StoredIsland
}

type storedExperience struct {
	From, Actions, To []float32
	Rewards           []float32
	Terminated        []bool
	Starts            []int
}

type storedPolicy struct {
	Scaling  storedScaling
	Weights  []float64
	Networks *storedNetworks
}

type storedNetworks struct {
	Actor, Critic               []float32
	ActorMoments, CriticMoments storedMoments
}

type storedMoments struct {
	Steps         int
	First, Second []float32
}

func storePolicy(p Policy) storedPolicy {
	stored := storedPolicy{Scaling: storedScaling(p.Scaling), Weights: p.Weights}
	if n := p.Networks; n != nil {
		stored.Networks = &storedNetworks{
			n.Actor, n.Critic, storedMoments(n.ActorMoments), storedMoments(n.CriticMoments),
		}
	}
	return stored
}

func restorePolicy(stored storedPolicy) Policy {
	p := Policy{Scaling: Scaling(stored.Scaling), Weights: stored.Weights}
	if n := stored.Networks; n != nil {
		p.Networks = &Networks{
			n.Actor, n.Critic, optimize.Moments(n.ActorMoments), optimize.Moments(n.CriticMoments),
		}
	}
	return p
}

type storedRecord struct {
	Episode   int
	Gamma     float64
	Results   []storedResult
	Stages    []smc.StoredStage
	Untrained *storedResult
}

type storedResult struct {
	Method    string
	RealSteps int
	Return    float64
	Distance  metric.Value
	Angles    []float32
}

func encodeState(s State) ([]byte, error) {
	stored := storedState{Episode: s.Episode}
	stored.World.Spec = storedSpec(s.World.Spec)
	stored.World.Inputs = storedScaling(s.World.Inputs)
	stored.World.Targets = storedScaling(s.World.Targets)
	stored.Agents = blob.Each(s.Agents, func(a Agent) storedAgent {
		islands := blob.Each(a.Islands, smc.StoreIsland)
		return storedAgent{storedExperience(a.Experience), a.Returns, storePolicy(a.Policy), islands}
	})
	return stateFormat.Encode(stored)
}

// decodeState gives the state before the first episode if there is no checkpoint.
func decodeState(checkpoint []byte) (State, error) {
	if checkpoint == nil {
		return State{}, nil
	}
	stored, err := stateFormat.Decode(checkpoint)
	world := World{environment.Spec(stored.World.Spec), Scaling(stored.World.Inputs), Scaling(stored.World.Targets)}
	agents := blob.Each(stored.Agents, func(a storedAgent) Agent {
		islands := blob.Each(a.Islands, smc.RestoreIsland)
		return Agent{Experience(a.Experience), a.Returns, restorePolicy(a.Policy), islands}
	})
	return State{stored.Episode, world, agents}, err
}

func encodeRecord(r Record) ([]byte, error) {
	results := blob.Each(r.Results, func(result Result) storedResult { return storedResult(result) })
	untrained := (*storedResult)(r.Untrained)
	return recordFormat.Encode(storedRecord{r.Episode, r.Gamma, results, smc.StoreStages(r.Stages), untrained})
}

func decodeRecord(data []byte) (Record, error) {
	stored, err := recordFormat.Decode(data)
	results := blob.Each(stored.Results, func(result storedResult) Result { return Result(result) })
	untrained := (*Result)(stored.Untrained)
	return Record{stored.Episode, stored.Gamma, results, smc.RestoreStages(stored.Stages), untrained}, err
}
