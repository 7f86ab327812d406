package amortize

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/random"
	. "github.com/prequel/prequel/internal/fixture"
)

func TestEachDataSetGetsTheRightVerdictAndTheExactPosterior(t *testing.T) {
	t.Parallel()
	Slow(t)
	const file = "dataset,y\nusual,0.5\nusual,1.5\nusual,-0.3\nusual,2.1\n" +
		"short,1\nshort,2\nfar,9\nfar,-9\nnone,NA\nfar,8\nfar,-3\n"
	o := run(t, makeJob(conjugate, `"simulations": 6000, "epochs": 20, "samples": 2000`, file))
	expectNormal(t, o.Answers[0], Reweighted, 3.8/5, math.Sqrt(1.0/5), 1500)
	expectNormal(t, o.Answers[1], Sampled, 1, math.Sqrt(1.0/3), 500)
	expectNormal(t, o.Answers[2], Sampled, 1, math.Sqrt(1.0/5), 500)
	for i, y := range [][]float64{{0.5, 1.5, -0.3, 2.1}, {1, 2}, {9, -9, 8, -3}} {
		if a := o.Answers[i]; math.Abs(float64(a.LogEvidence)-conjugateEvidence(y...)) > 4*float64(a.Error)+0.02 {
			t.Errorf("%s: log evidence %.3f ± %.3f, want %.3f",
				a.Dataset, a.LogEvidence, a.Error, conjugateEvidence(y...))
		}
	}
	// The exact posterior gains half the log of 5.
	d := o.Diagnostics
	if !d.Calibrated || math.Abs(float64(d.InformationGain)-math.Log(5)/2) > 4/math.Sqrt(testSize) ||
		d.EvidenceWidth95 > 0.5 {
		t.Errorf("gain %g, width %g, calibrated: %t", d.InformationGain, d.EvidenceWidth95, d.Calibrated)
	}
	if !strings.Contains(o.Answers[2].Reason, "outside the simulations") || o.Answers[3].Verdict != Unreliable ||
		o.draws[3] != nil {
		t.Errorf("%+v", o.Answers[2:])
	}
}

func TestANetworkThatIgnoresItsDataFailsOnlyTheLastQuantity(t *testing.T) {
	t.Parallel()
	o := run(t, makeJob(conjugate, `"simulations": 64, "epochs": 1, "rate": 1e-9, "refine": false`, oneSet))
	if c := o.Diagnostics.Calibration; !c[0].WithinBand || c[1].WithinBand || o.Diagnostics.Calibrated {
		t.Errorf("within the bands: %t and %t", c[0].WithinBand, c[1].WithinBand)
	}
}

func TestSMCKeepsBothModesAndRefusesImpossibleData(t *testing.T) {
	t.Parallel()
	const model = "a ~ normal(0, 1)\nobserve y ~ lognormal(log(a^2), 0.05)"
	o := run(t, makeJob(model, `"method": "smc", "samples": 2000, "thin": 3`, "y\n2.25\n-1\n"))
	var above, evidence float64
	for _, theta := range o.draws[0] {
		above += max(0, math.Copysign(1, theta[0])) / 2000
	}
	for a := 1.0; a < 2; a += 1e-4 {
		evidence += 2e-4 * distuv.UnitNormal.Prob(a) * distuv.LogNormal{Mu: 2 * math.Log(a), Sigma: 0.05}.Prob(2.25)
	}
	a := o.Answers[0]
	if a.Verdict != Sampled || math.Abs(above-0.5) > 4*0.5/math.Sqrt(400) ||
		math.Abs(float64(a.LogEvidence)-math.Log(evidence)) > 4*float64(a.Error)+0.02 {
		t.Errorf("%g of the draws are positive; %+v, want log evidence %g", above, a, math.Log(evidence))
	}
	if a := o.Answers[1]; a.Verdict != Unreliable || !strings.Contains(a.Reason, "rules out") {
		t.Errorf("%+v", a)
	}
}

func TestThreadsChangeNothing(t *testing.T) {
	t.Parallel()
	Slow(t)
	const members = `"method": "nple", "simulations": 200, "references": 1`
	one, three := run(t, Must(tryJob(conjugate, members, oneSet, "", 1))),
		run(t, Must(tryJob(conjugate, members, oneSet, "", 3)))
	if fmt.Sprint(one.State, one.draws, *one.Diagnostics) != fmt.Sprint(three.State, three.draws, *three.Diagnostics) {
		t.Error("one thread and three differ")
	}
}

func TestObservedDataSetsRepairTheNetworkOutsideItsSimulations(t *testing.T) {
	t.Parallel()
	Slow(t)
	const far = "a,b,c,d\n7,8.5,7.5,9\n"
	// Any one network can come close or stray by chance, so the miss is the median of three, in posterior sds.
	miss := func(unlabelled string) float64 {
		var misses [3]float64
		for seed := range misses {
			j := makeJob(conjugate, `"simulations": 1000, "epochs": 40, "refine": false, "samples": 1000,
				"moments": false, "unlabelled": `+unlabelled, far)
			j.seed = random.Key(seed)
			gap := float64(run(t, j).Answers[0].Parameters[0].Mean) - 32.0/5
			misses[seed] = math.Abs(gap) / math.Sqrt(0.2)
		}
		slices.Sort(misses[:])
		return misses[1]
	}
	const usualMiss = 0.27 // the root mean square over 12 seeds, which is 5 without the data sets
	if with, without := miss("4"), miss("0"); with > 3*usualMiss || without < 2*with {
		t.Errorf("the mean is off by %.2f sd with them, and by %.2f without", with, without)
	}
}

func TestFailedSimulationsAreDroppedAndCounted(t *testing.T) {
	t.Parallel()
	d := run(t, makeJob("a ~ normal(1, 1)\nobserve y ~ normal(0, a)", `"simulations": 1000`, "y\n1.5\n")).Diagnostics
	want := 1000 * distuv.UnitNormal.CDF(-1)
	if math.Abs(float64(d.Failed)-want) > 4*math.Sqrt(want) || d.Simulations+d.Failed != 1000 {
		t.Errorf("%d failed and %d are left", d.Failed, d.Simulations)
	}
	_, err := tryJob("a ~ normal(0, 1)\nobserve y ~ normal(a, -1)", "", "y\n1.5\n", "", 1)
	if fault.KindOf(err) != fault.Invalid || !strings.Contains(err.Error(), "line 2") {
		t.Error(err)
	}
}

// simulationsOf writes the conjugate model's, with a row for each value, and one that has failed.
func simulationsOf(n int, priorSD float64, header, row string) string {
	stream, file := random.Key(9).Stream(), header
	normal := distuv.Normal{Sigma: 1, Src: &stream}
	for i := range n {
		for k, mu := 0, priorSD*normal.Rand(); k < 4; k++ {
			file += strings.ReplaceAll(fmt.Sprintf(row, i, mu, k,
				[]float64{mu + normal.Rand(), math.NaN()}[min(1, (i+1)/n)]), "NaN", "NA")
		}
	}
	return file
}

func TestOwnSimulationsTrainANetworkThatOutlivesThem(t *testing.T) {
	t.Parallel()
	Slow(t)
	const prior, observed = "mu ~ normal(0, 1)", "dataset,y\n1,0.5\n1,1.5\n1,-0.3\n1,2.1\n2,1\n"
	j := Must(tryJob(prior, `"method": "nple", "epochs": 16, "samples": 1000`, observed,
		simulationsOf(2000, 1, "sim,mu,y\n", "%d,%.6f,%.6[4]f\n"), 2))
	o := run(t, j)
	// Over 12 seeds the network's own error is that of 50 draws for the first data set, and of 300 for the second.
	expectNormal(t, o.Answers[0], Amortized, 3.8/5, math.Sqrt(0.2), 50)
	expectNormal(t, o.Answers[1], Amortized, 0.5, math.Sqrt(0.5), 300)
	a := o.Answers[0]
	if !j.Model.Exchangeable() || o.Diagnostics.Failed != 1 || o.Answers[0].Grade != GoodFit ||
		math.Abs(float64(a.LogEvidence)-conjugateEvidence(0.5, 1.5, -0.3, 2.1)) > 0.3 {
		t.Errorf("%d failed; %+v", o.Diagnostics.Failed, o.Answers)
	}

	file := Must(j.Trained(&o.State, o.Diagnostics).Encode())
	again := run(t, Must(Apply(Must(ReadTrained(file)), j.Settings.Inference, 1, setsIn(observed, j.Settings),
		parallel.NewPool(1))))
	if fmt.Sprint(again.draws, again.Answers) != fmt.Sprint(o.draws, o.Answers) {
		t.Error("the stored network answers differently")
	}
}

func TestOwnSimulationsWithTimesAreNotPooledAndMustFollowTheirPrior(t *testing.T) {
	t.Parallel()
	const prior, observed = "mu ~ normal(0, 1)", "day,y\n3,2.1\n0,0.5\n1,1.5\n2,-0.3\n"
	const header, row = "sim,mu,day,y\n", "%d,%.6f,%d,%.6f\n"
	j := Must(tryJob(prior, "", observed, simulationsOf(200, 1, header, row), 1))
	if j.Model.Exchangeable() || j.networks.width != 4 || j.Sets[0].Values[3] != 2.1 {
		t.Errorf("%+v", j.Sets)
	}
	_, err := tryJob(prior, "", observed, simulationsOf(500, 3, header, row), 1)
	if err == nil || !strings.Contains(err.Error(), "do not follow its prior") {
		t.Error(err)
	}
}

// One operation is the whole two-moons job on 1,024 simulations, or 1,000 draws from its network.
func BenchmarkTwoMoons(b *testing.B) {
	j := makeJob("", `"simulator": "two-moons", "method": "nple", "simulations": 1024, "epochs": 200, "batch": 32,
		"layers": 6, "hidden": 32,
		"self_consistency": 2, "unlabelled": 0, "early_stopping": false, "samples": 1000, "refine": false`,
		"y1,y2\n0.01,0.02\n")
	var o outcome
	b.Run("train", func(b *testing.B) {
		for b.Loop() {
			o = run(b, j)
		}
	})
	for _, j.Settings.Refine = range []bool{false, true} {
		b.Run(fmt.Sprint("refine=", j.Settings.Refine), func(b *testing.B) {
			for b.Loop() {
				_, _, err := j.infer(b.Context(), &o.Network, 0, 1)
				Check(err)
			}
		})
	}
}
