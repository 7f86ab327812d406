package smc

import (
	"context"
	"errors"
	"math"
	"reflect"
	"slices"
	"sync/atomic"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/prequel/prequel/engine/internal/gradcheck"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/settings"
	. "github.com/prequel/prequel/internal/fixture"
)

var kernels = map[string]Kernel{
	"hmc":            HMC{Leapfrogs: 3},
	"metropolis":     Metropolis{},
	"preconditioned": Preconditioned{Friction: 0.1, StepScale: 0.005, StepCurvature: 0.25},
}

// means is the problem of estimating a mean from rows with unit variance, under a standard normal prior.
type means [][]float32

func newMeans(rows, dim int) means {
	m, stream := make(means, rows), random.Key(3).Stream()
	for i := range m {
		m[i] = make([]float32, dim)
		stream.Normals(m[i])
		for j := range dim {
			m[i][j] += float32(j) / 2
		}
	}
	return m
}

func (m means) loss(
	_ int, theta []float32, examples []int, weights []float32, _ random.Key, grad []float32,
) (sum float64) {
	clear(grad)
	for i, example := range examples {
		for j, y := range m[example] {
			sum += float64(weights[i]) * float64(theta[j]-y) * float64(theta[j]-y) / 2
			if grad != nil {
				grad[j] += weights[i] * (theta[j] - y)
			}
		}
	}
	return sum
}

// posterior gives coordinate j's exact posterior and its share of the log evidence.
func (m means) posterior(j int) (mean, sd, logEvidence float64) {
	var sum, squares float64
	for _, row := range m {
		sum, squares = sum+float64(row[j]), squares+float64(row[j]*row[j])
	}
	precision := float64(len(m) + 1)
	return sum / precision, 1 / math.Sqrt(precision), (sum*sum/precision - squares - math.Log(precision)) / 2
}

func newSampler(loss Loss, dim int, kernel Kernel, chains, length, threads int) *Sampler {
	return &Sampler{
		Prior: NewPrior(slices.Repeat([]float32{1}, dim), 0), Loss: loss, Kernel: kernel,
		Pool: parallel.NewPool(threads),
		Size: Size{Islands: 1, Chains: chains, ChainLength: length, Thin: 1, Batch: 32, ESSTarget: 0.5},
	}
}

func temper(
	t *testing.T, s *Sampler, islands []Island, blocks []Block, maxStages int, key random.Key,
) ([]Island, []Stage) {
	t.Helper()
	next, stages, err := s.Temper(t.Context(), Plan{blocks, maxStages, key}, islands, nil)
	if err != nil {
		t.Fatal(err)
	}
	return next, stages
}

// expectPosterior allows four standard errors of that many independent draws.
func expectPosterior(t *testing.T, m means, particles [][]float32, independent float64) {
	t.Helper()
	for j := range m[0] {
		mean, sd, _ := m.posterior(j)
		var white []float64
		for _, theta := range particles {
			white = append(white, (float64(theta[j])-mean)/sd)
		}
		miss, v := stat.MeanVariance(white, nil)
		if math.Abs(miss) > 4/math.Sqrt(independent) || math.Abs(v-1) > 4*math.Sqrt(2/independent) {
			t.Errorf("coordinate %d: the mean is off by %.3f sd and the variance by a factor %.3f", j, miss, v)
		}
	}
}

func TestEachKernelKeepsAGaussian(t *testing.T) {
	t.Parallel()
	const chains, dim = 1500, 3
	problem := newMeans(400, dim)
	for name, thin := range map[string]int{"hmc": 3, "metropolis": 40, "preconditioned": 150} {
		t.Run(name, func(t *testing.T) {
			s := newSampler(problem.loss, dim, kernels[name], chains, 2, 2)
			s.Thin = thin
			island := s.Start(1)[0]
			for _, theta := range island.Particles {
				for j := range theta {
					mean, sd, _ := problem.posterior(j)
					theta[j] = float32(mean + sd*float64(theta[j]))
				}
			}
			blocks := []Block{{0, 100, 1, 1}, {100, 400, 0, 2}}
			moved, _, health, err := s.Kernel.move(t.Context(),
				move{s, blocks, 0.5, island, island.Particles[:chains], 2})
			if err != nil {
				t.Fatal(err)
			}
			var ends [][]float32
			var first, last []float64
			for chain := range slices.Chunk(moved, 2) {
				ends = append(ends, chain[1])
				first = append(first, float64(chain[0][0]))
				last = append(last, float64(chain[1][0]))
			}
			expectPosterior(t, problem, ends, chains)
			if c := stat.Correlation(first, last, nil); math.Abs(c) > 0.2 {
				t.Errorf("the chains hardly moved: correlation %.2f", c)
			}
			if name == "preconditioned" && math.Abs(health.Kinetic-1) > 4*math.Sqrt(2.0/(chains*dim)) {
				t.Errorf("kinetic temperature %.3f", health.Kinetic)
			}
		})
	}
}

func TestEpisodesEndAtTheExactPosteriorAndEvidence(t *testing.T) {
	t.Parallel()
	const dim = 3
	problem := newMeans(600, dim)
	s := newSampler(problem.loss, dim, kernels["hmc"], 32, 32, 2)
	islands, skipped := s.Start(1), 0
	var blocks []Block
	for from := 0; from < len(problem); from += 50 {
		var stages []Stage
		islands, stages = temper(t, s, islands, append(blocks, Block{from, from + 50, 0, 1}), 1, random.Key(from))
		blocks = append(blocks, Block{from, from + 50, 1, 1})
		if !stages[0].Moved {
			skipped++
		}
	}
	if skipped == 0 { // How many do depends on the data, but the test must cover weights that are carried over.
		t.Error("no episode went by on weights alone")
	}
	expectPosterior(t, problem, islands[0].Draws(1024, 1), 400)
	var want float64
	for j := range dim {
		_, _, part := problem.posterior(j)
		want += part
	}
	// Each of about 15 stages at half the ESS adds a variance of about 2/1024.
	if got := islands[0].LogEvidence; math.Abs(got-want) > 4*math.Sqrt(15*2.0/1024) {
		t.Errorf("log evidence %.2f, want %.2f", got, want)
	}
}

// The default chains are short, so one island's particles lie close together. Many islands together must
// still cover the posterior.
func TestTheKernelThatShipsEndsNearTheExactPosterior(t *testing.T) {
	t.Parallel()
	const dim, islands = 5, 64
	problem := newMeans(1000, dim)
	shipped, err := settings.Decode[Settings](settings.Encode(map[string]int{"islands": islands}))
	if err != nil {
		t.Fatal(err)
	}
	shipped.Fill(100, true, false)
	s := newSampler(problem.loss, dim, shipped.NewKernel(), 0, 0, 2)
	s.Size = shipped.Size
	all := s.Start(1)
	for seen := 0; seen < len(problem); seen += 100 {
		blocks := []Block{{0, seen, 1, 1}, {seen, seen + 100, 0, 1}}
		all, _ = temper(t, s, all, blocks, min(seen, s.MaxStages), random.Key(seen))
	}
	var white []float64
	for _, island := range all {
		for j, v := range island.Draws(1, 1)[0] {
			mean, sd, _ := problem.posterior(j)
			white = append(white, (float64(v)-mean)/sd)
		}
	}
	miss, variance := stat.MeanVariance(white, nil)
	if n := float64(len(white)); math.Abs(miss) > 4/math.Sqrt(n) || math.Abs(variance-1) > 4*math.Sqrt(2/n) {
		t.Errorf("the mean is off by %.3f sd and the variance by a factor %.3f", miss, variance)
	}
}

func TestAnIslandNeedsOnlyThePlanAndItsOwnParticles(t *testing.T) {
	t.Parallel()
	s := newSampler(newMeans(50, 2).loss, 2, kernels["preconditioned"], 2, 8, 2)
	s.Islands = 3
	plan, start := Plan{Blocks: []Block{{0, 50, 0, 1}}, Key: 2}, s.Start(1)
	here, stagesHere := temper(t, s, start, plan.Blocks, 0, plan.Key)
	other := newSampler(s.Loss, 2, s.Kernel, 2, 8, 1)
	elsewhere := func(ctx context.Context, subtasks []*Subtask) error {
		for _, subtask := range slices.Backward(subtasks) {
			Check(subtask.Accept(Must(other.RunSubtask(ctx, Must(subtask.Brief())))))
		}
		return nil
	}
	var reported int
	there, stagesThere, err := s.TemperWith(t.Context(), plan, start, func(Stage) { reported++ }, elsewhere)
	if err != nil || !reflect.DeepEqual(here, there) {
		t.Errorf("the islands differ when another sampler tempers them: %v", err)
	}
	if !slices.Equal(stagesHere, stagesThere) || reported != len(stagesHere) {
		t.Errorf("%d stages were reported, and they are %+v, not %+v", reported, stagesThere, stagesHere)
	}
}

func TestABlockCanBeTemperedOut(t *testing.T) {
	t.Parallel()
	problem := newMeans(200, 2)
	for _, row := range problem[:100] {
		row[0] += 3
	}
	s := newSampler(problem.loss, 2, kernels["hmc"], 32, 32, 2)
	islands, _ := temper(t, s, s.Start(1), []Block{{0, 100, 0, 1}}, 0, 2)
	islands, _ = temper(t, s, islands, []Block{{0, 100, 1, 0}, {100, 200, 0, 1}}, 0, 3)
	expectPosterior(t, problem[100:], islands[0].Draws(1024, 1), 400)
}

// skewedLoss has a long tail on one side, where a sign error in the search for the step shows.
func skewedLoss(sign float64) Loss {
	return func(_ int, theta []float32, _ []int, weights []float32, _ random.Key, grad []float32) float64 {
		x, w := sign*float64(theta[0]), float64(weights[0])
		if grad != nil {
			grad[0] = float32(w * sign * 2 * (math.Exp(2*x) - 1))
		}
		return w * (math.Exp(2*x) - 2*x)
	}
}

func TestESSMeetsItsTargetWhereverTheStepIsFree(t *testing.T) {
	t.Parallel()
	for name, kernel := range kernels {
		for _, maxStages := range []int{0, 2} {
			s := newSampler(skewedLoss(1), 1, kernel, 16, 8, 2)
			s.ESSTarget, s.Thin = 0.7, 10
			_, stages := temper(t, s, s.Start(1), []Block{{0, 1, 0, 500}}, maxStages, 2)
			bounded := maxStages > 0 && !kernel.Exact()
			if last := stages[len(stages)-1]; last.Temperature != 1 || bounded != (len(stages) == 2) {
				t.Errorf("%s, at most %d stages: ended with %+v", name, maxStages, last)
			}
			for _, stage := range stages {
				gap := stage.ESS/(0.7*128) - 1
				if stage.Forced && gap >= 0 || !stage.Forced && (gap < -1e-6 || stage.Temperature < 1 && gap > 1e-6) {
					t.Errorf("%s, at most %d stages: %+v", name, maxStages, stage)
				}
			}
		}
	}
}

func TestLargestStepOnSkewedLosses(t *testing.T) {
	t.Parallel()
	for _, scale := range []float64{1e3, -1e3, 1e30} {
		losses := make([]float64, 200)
		for i := range losses {
			losses[i] = scale * distuv.LogNormal{Sigma: 2}.Quantile((float64(i)+0.5)/200)
		}
		step := largestStep(make([]float64, 200), losses, 1, 100)
		var sum, squares float64
		for _, loss := range losses {
			sum, squares = sum+math.Exp(-step*loss), squares+math.Exp(-2*step*loss)
		}
		if ess := sum * sum / squares; math.Abs(ess-100) > 1e-6 {
			t.Errorf("scale %g: step %g gives ESS %g", scale, step, ess)
		}
	}
}

func TestSystematicResamplingKeepsCountsWithinOne(t *testing.T) {
	t.Parallel()
	weights := []float64{0, 0.05, 0.3, 0, 0.25, 0.4, 0}
	for _, offset := range []float64{0, 0.37, math.Nextafter(1, 0)} {
		picks, counts := make([]int, 10), make([]float64, len(weights))
		Systematic(picks, weights, offset)
		for _, pick := range picks {
			counts[pick]++
		}
		for i, w := range weights {
			if math.Abs(counts[i]-10*w) > 1 || w == 0 && counts[i] > 0 {
				t.Fatalf("offset %g: picked %v", offset, picks)
			}
		}
	}
}

func TestResultsDoNotDependOnThreads(t *testing.T) {
	t.Parallel()
	problem := newMeans(50, 2)
	for name, kernel := range kernels {
		var results [][]Island
		for _, threads := range []int{1, 5} {
			s := newSampler(problem.loss, 2, kernel, 4, 8, threads)
			s.Islands = 3
			islands, _ := temper(t, s, s.Start(1), []Block{{0, 50, 0, 1}}, 0, 2)
			results = append(results, islands)
		}
		if !reflect.DeepEqual(results[0], results[1]) || reflect.DeepEqual(results[0][0], results[0][1]) {
			t.Errorf("%s: threads changed the islands, or two islands are the same", name)
		}
	}
}

func TestParticlesWithoutAFiniteLossGetNoWeight(t *testing.T) {
	t.Parallel()
	below := float32(0)
	loss := func(_ int, theta []float32, _ []int, _ []float32, _ random.Key, _ []float32) float64 {
		if theta[0] < below {
			return math.NaN()
		}
		return 0
	}
	s, blocks := newSampler(loss, 1, kernels["hmc"], 8, 8, 2), []Block{{0, 1, 0, 1}}
	islands, _ := temper(t, s, s.Start(1), blocks, 0, 2)
	for _, theta := range islands[0].Draws(64, 1) {
		if theta[0] < 0 {
			t.Fatalf("drew %v", theta)
		}
	}
	below = 100
	if _, _, err := s.Temper(t.Context(), Plan{Blocks: blocks, Key: 3}, islands, nil); !errors.Is(err, ErrDiverged) {
		t.Errorf("with no finite loss: %v", err)
	}
}

func TestADivergedMoveIsRedoneAndReported(t *testing.T) {
	t.Parallel()
	problem := newMeans(10, 1)
	var gradients atomic.Int64
	loss := func(
		slot int, theta []float32, examples []int, weights []float32, noise random.Key, grad []float32,
	) float64 {
		sum := problem.loss(slot, theta, examples, weights, noise, grad)
		if grad != nil && gradients.Add(1) == 30 {
			grad[0] = float32(math.NaN())
		}
		return sum
	}
	s := newSampler(loss, 1, kernels["preconditioned"], 4, 8, 1)
	islands, stages := temper(t, s, s.Start(1), []Block{{0, 10, 0, 1}}, 1, 2)
	if all := slices.Concat(islands[0].Particles...); stages[0].Retries != 1 || !finite(dot(all, all)) {
		t.Errorf("stage %+v left %v", stages[0], all)
	}
}

func TestTemperStopsWhenCancelled(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	s := newSampler(skewedLoss(-1), 1, kernels["hmc"], 4, 8, 2)
	s.Islands = 2
	_, _, err := s.Temper(ctx, Plan{Blocks: []Block{{0, 1, 0, 1e6}}, Key: 2}, s.Start(1), func(Stage) { cancel() })
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestPriors(t *testing.T) {
	t.Parallel()
	const n = 20000
	for freedom, exact := range map[int]interface{ CDF(float64) float64 }{
		0: distuv.Normal{Sigma: 2},
		4: distuv.StudentsT{Sigma: 2, Nu: 4},
	} {
		theta, stream := make([]float32, n), random.Key(1).Stream()
		NewPrior(slices.Repeat([]float32{2}, n), freedom).draw(&stream, theta)
		for _, x := range []float32{-5, -1, 3} {
			share := float64(len(slices.DeleteFunc(slices.Clone(theta), func(v float32) bool { return v > x }))) / n
			if p := exact.CDF(float64(x)); math.Abs(share-p) > 4*math.Sqrt(p*(1-p)/n) {
				t.Errorf("%d degrees of freedom: %g of the draws are below %g, want %g", freedom, share, x, p)
			}
		}
		prior, grad := NewPrior([]float32{0.5, 1, 2}, freedom), make([]float32, 3)
		prior.addGradient(grad, theta[:3])
		gradcheck.Compare(t, func() float64 { return prior.energy(theta[:3]) }, theta[:3], grad)
	}
}

// On a constant gradient, the first step can be worked out by hand from the printed algorithm.
func TestSantaTakesItsFirstStepAsPrinted(t *testing.T) {
	t.Parallel()
	const eta, examples, slope = 1e-4, 10, 3.0
	loss := func(_ int, _ []float32, _ []int, weights []float32, _ random.Key, grad []float32) float64 {
		grad[0] = slope * weights[0]
		return 0
	}
	s := newSampler(loss, 1, Santa{Rate: eta}, 1, 2, 1)
	s.Batch = 1
	moved, _, _, err := s.Kernel.move(t.Context(),
		move{s, []Block{{0, examples, 1, 1}}, 1, Island{}, [][]float32{{0}}, 5})
	if err != nil {
		t.Fatal(err)
	}
	stream, start, zeta := random.Key(5).At(0).Stream(), make([]float32, 1), make([]float32, 1)
	stream.Normals(start)
	stream.Float64() // the batch's block,
	stream.Float64() // its example,
	stream.Key()     // and its noise
	stream.Normals(zeta)

	f, u0 := slope*examples, math.Sqrt(eta)*float64(start[0])
	g := 1 / math.Sqrt(1e-6+math.Sqrt(0.01*f*f/(examples*examples)))
	damping := math.Exp(-(math.Sqrt(eta) + (u0*u0-eta)/2) / 2)
	u1 := damping * (damping*u0 - eta*g*f + math.Sqrt(2*1000*math.Pow(eta, 1.5))*float64(zeta[0]))
	if got, want := float64(moved[1][0]), g*(u0+u1)/2; math.Abs(got/want-1) > 1e-5 {
		t.Errorf("moved to %g, want %g", got, want)
	}
}
