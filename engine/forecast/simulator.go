package forecast

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/internal/simd"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/smc"
	"github.com/prequel/prequel/engine/table"
)

// Simulator is a Model of one target, made from a function that draws its next value. The loss is the
// energy score (Gneiting and Raftery 2007) one step ahead, in the data's units.
type Simulator struct {
	Parameters []Parameter
	// Lags is how many earlier values Next reads. An example with a gap among them is passed over.
	Lags int
	// Next draws the value that follows some lags, of which the newest is last. It must take all its
	// randomness from the source and change none of its arguments. It is called concurrently.
	Next func(theta, lags []float64, source *rand.Rand) float64
}

// Parameter has a normal prior with a mean of 0. For another prior, transform it in Next.
type Parameter struct {
	Name string
	SD   float64
}

// Suits implements Model.
func (s Simulator) Suits(task *Task) error {
	if len(task.Targets) != 1 || len(task.Known)+len(task.Past) > 0 {
		return fault.Invalidf("a simulator forecasts one target, with no covariates")
	}
	return nil
}

// Advise implements Model.
func (Simulator) Advise(*Task) Advice { return Advice{Periods: []float64{}, ScoreDraws: 16} }

// New implements Model.
func (s Simulator) New(task *Task, _ int) (Forecaster, error) {
	f, err := s.newForecaster(task)
	if err != nil {
		return nil, err
	}
	return f, nil
}

func (s Simulator) newForecaster(task *Task) (*simulated, error) {
	if len(s.Parameters) == 0 || s.Next == nil || s.Lags < 0 {
		return nil, fault.Invalidf("a simulator needs some Parameters, Lags of 0 or more, and Next")
	}
	if !task.Scoring.IsPlainEnergy() {
		return nil, fault.Invalidf("a simulator has only the energy score, with beta 1")
	}
	f := &simulated{Simulator: s, task: task}
	for _, p := range s.Parameters {
		if !(p.SD > 0) {
			return nil, fault.Invalidf("the SD of %s must be above 0", fault.Quote(p.Name))
		}
		f.layout.Add(p.Name, p.SD, nil, nil)
	}
	return f, nil
}

type simulated struct {
	Simulator
	task   *Task
	layout Layout
}

func (*simulated) Traits() Traits {
	return Traits{Name: "simulator", Leads: 1, OriginsAtOnce: 1}
}

func (f *simulated) Coefficients() []string { return f.layout.Names() }

func (f *simulated) Layout() *Layout { return &f.layout }

// Cost takes Next to be a few lines of arithmetic.
func (f *simulated) Cost() Cost {
	const callSeconds = 50e-9
	return Cost{
		Loss:         callSeconds * float64(f.task.Scoring.Draws),
		Origin:       func(_, draws int) float64 { return callSeconds * float64(draws*f.task.Horizon) },
		ScratchBytes: func(draws int) float64 { return float64(8 * draws * f.task.Horizon) },
	}
}

func (f *simulated) lagsAt(at Origin) []float64 {
	return f.task.Series[at.Series].Targets[0].Between(at.Step-f.Lags, at.Step)
}

func (f *simulated) Trains(at Origin) bool { return !slices.ContainsFunc(f.lagsAt(at), math.IsNaN) }

func (f *simulated) Loss(origins []Origin) smc.Loss {
	return func(
		_ int, theta []float32, examples []int, weights []float32, noise random.Key, _ []float32,
	) (sum float64) {
		wide := simd.Widened(theta)
		draws := make([]float64, f.task.Scoring.Draws)
		var stream random.Stream
		source := rand.New(&stream)
		for i, example := range examples {
			at := origins[example]
			lags := f.lagsAt(at)
			stream = noise.At(example).Stream()
			for k := range draws {
				draws[k] = f.Next(wide, lags, source)
			}
			sum += float64(weights[i]) * energyScore(draws, f.task.Observation(at.Series, 0, at.Step))
		}
		return sum
	}
}

// energyScore is the unbiased estimate of 2 E|X - y| - E|X - X'|. It sorts the draws.
func energyScore(draws []float64, y float64) float64 {
	slices.Sort(draws)
	m := float64(len(draws))
	var miss, spread float64
	for k, x := range draws {
		miss += math.Abs(x - y)
		spread += x * (2*float64(k) + 1 - m)
	}
	return 2*miss/m - 2*spread/(m*(m-1))
}

// Draw feeds each path its own draws. A gap among the lags takes the value before it, or else the first.
func (f *simulated) Draw(ctx context.Context, _ int, r Request, visit func(int, Paths)) error {
	for i := r.From; i < r.To; i++ {
		at := r.Origins[i]
		paths := NewPaths(f.task.Horizon, 1, r.DrawsEach*len(r.Members))
		history := append(f.filledLagsAt(at), make([]float64, paths.Leads)...)
		floor := f.task.Floor(at, 0)
		source := rand.New(new(r.Key.At(i).Stream()))
		for member, theta := range r.Members {
			wide := simd.Widened(theta)
			for draw := member * r.DrawsEach; draw < (member+1)*r.DrawsEach; draw++ {
				for lead := range paths.Leads {
					next := max(f.Next(wide, history[lead:][:f.Lags:f.Lags], source), floor)
					history[f.Lags+lead] = next
					paths.Cell(lead, 0)[draw] = next
				}
			}
		}
		for lead := range paths.Leads {
			cell := paths.Cell(lead, 0)
			if err := Decode(cell, cell, Units{Scale: 1}, r.Spread, floor); err != nil {
				return err
			}
		}
		visit(i, paths)
	}
	return ctx.Err()
}

func (f *simulated) filledLagsAt(at Origin) []float64 {
	lags := make([]float64, f.Lags)
	for i := range lags {
		lags[i] = f.task.Newest(Origin{Series: at.Series, Step: at.Step - f.Lags + i + 1}, 0)
		if !table.Observed(lags[i]) {
			lags[i] = f.task.Observation(at.Series, 0, f.task.Series[at.Series].First)
		}
	}
	return lags
}
