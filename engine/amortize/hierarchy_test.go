package amortize

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/prequel/prequel/examples"
	. "github.com/prequel/prequel/internal/fixture"
)

var schools = examples.Text("schools.model")

type school struct{ y, se float64 }

var eightSchools = []school{{28, 15}, {8, 10}, {-3, 16}, {7, 11}, {-1, 9}, {1, 11}, {18, 10}, {12, 18}}

func drawSchools(count int, tau, se float64) (all []school) {
	r := rand.New(rand.NewPCG(1, 2))
	for range count {
		all = append(all, school{4 + tau*r.NormFloat64() + se*r.NormFloat64(), se})
	}
	return all
}

func schoolsFile(all []school) string {
	file := "school,y,se\n"
	for i, s := range all {
		file += fmt.Sprintf("s%d,%g,%g\n", i, s.y, s.se)
	}
	return file
}

// exactSchools integrates the effects out, and sums over a grid of mu and log tau.
func exactSchools(all []school) (means, sds [3]float64, logEvidence float64) {
	const muStep, logTauStep = 0.05, 0.02
	var values [3][]float64 // mu, tau, and the first effect's mean
	var logs, effectVariances []float64
	for mu := -16.0; mu < 24; mu += muStep {
		for logTau := -7.0; logTau < 5; logTau += logTauStep {
			tau := math.Exp(logTau)
			log := distuv.Normal{Sigma: 5}.LogProb(mu) + math.Log(2*tau/(5*math.Pi*(1+tau*tau/25)))
			for _, s := range all {
				log += distuv.Normal{Mu: mu, Sigma: math.Hypot(tau, s.se)}.LogProb(s.y)
			}
			pull := tau * tau / (tau*tau + all[0].se*all[0].se)
			for k, value := range []float64{mu, tau, mu + pull*(all[0].y-mu)} {
				values[k] = append(values[k], value)
			}
			logs = append(logs, log)
			effectVariances = append(effectVariances, pull*all[0].se*all[0].se)
		}
	}
	total := floats.LogSumExp(logs)
	weights := make([]float64, len(logs))
	for i, log := range logs {
		weights[i] = math.Exp(log - total)
	}
	for k := range values {
		means[k], sds[k] = stat.PopMeanStdDev(values[k], weights)
	}
	sds[2] = math.Sqrt(sds[2]*sds[2] + floats.Dot(effectVariances, weights))
	return means, sds, total + math.Log(muStep*logTauStep)
}

func TestNeitherFunnelBiasesAHierarchy(t *testing.T) {
	t.Parallel()
	Slow(t)
	const effectiveDraws = 300
	for name, c := range map[string]struct {
		schools []school
		// evidenceError is the root mean square of it over ten seeds or more.
		evidenceError float64
	}{
		"the data says little of each": {eightSchools, 0.04},
		"it says much of each":         {drawSchools(20, 5, 0.2), 0.24},
		"there are many":               {drawSchools(60, 3, 4), 0.2},
	} {
		all := c.schools
		a := run(t, makeJob(schools, `"samples": 1000`, schoolsFile(all))).Answers[0]
		means, sds, logEvidence := exactSchools(all)
		for k, p := range a.Parameters[:3] {
			if math.Abs(float64(p.Mean)-means[k]) > 4*sds[k]/math.Sqrt(effectiveDraws) ||
				math.Abs(float64(p.SD)/sds[k]-1) > 4/math.Sqrt(effectiveDraws) {
				t.Errorf("where %s, value %d is %v ± %v, not %v ± %v", name, k, p.Mean, p.SD, means[k], sds[k])
			}
		}
		gap := math.Abs(float64(a.LogEvidence) - logEvidence)
		if a.Verdict != Sampled || a.Grade != GoodFit || gap > 4*c.evidenceError ||
			float64(a.Error) < c.evidenceError/4 {
			t.Errorf("where %s: %s and %s, with a log evidence of %v ± %v, not %v",
				name, a.Verdict, a.Grade, a.LogEvidence, a.Error, logEvidence)
		}
	}
}

func BenchmarkTwoHundredGroups(b *testing.B) {
	file := schoolsFile(drawSchools(200, 3, 5))
	for b.Loop() {
		run(b, makeJob(schools, `"samples": 1000`, file))
	}
}

func TestAHierarchyDoesNotDependOnThreads(t *testing.T) {
	t.Parallel()
	var all []Draws
	for _, threads := range []int{1, 3} {
		j, err := tryJob(schools, "", schoolsFile(eightSchools), "", threads)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, run(t, j).draws[0])
	}
	if !slices.EqualFunc(all[0], all[1], slices.Equal) {
		t.Error("the draws differ")
	}
}

func TestGroupsKeepTheirNamesAsWritten(t *testing.T) {
	t.Parallel()
	for file, want := range map[string]string{
		"school,y,se\n007,1,1\n7,2,1\n":                             "1: effect[007] effect[7]",
		"y;SE;School\n1,5;1;Zürich\n2,5;1;Genève\n":                 "1: effect[Zürich] effect[Genève]",
		"dataset,school,y,se\nA,x,1,1\nA,z,2,1\nB,z,2,1\nB,w,2,1\n": "2: effect[x] effect[z] effect[w]",
	} {
		j := makeJob(schools, "", file)
		got := fmt.Sprint(len(j.Sets), ": ", strings.Join(j.Model.Parameters[2:], " "))
		if notes := fmt.Sprint(j.Notes, setsIn(file, j.Settings).Summary.Notes); got != want ||
			strings.Contains(notes, "set_aside") {
			t.Errorf("%q gives %s, with the notes %s", file, got, notes)
		}
	}
}

func TestAnIndexThatTheDataLacksIsRefusedByItsLine(t *testing.T) {
	t.Parallel()
	for file, want := range map[string]string{
		"class,y,se\na,1,1\nb,2,1\n":   `no column "school"`,
		"school,y,se\na,1,1\n,2,1\n":   `row 2 of data set "1" has no "school"`,
		"school,y,se\n1,1,1\nNA,2,1\n": `row 2 of data set "1" has no "school"`,
	} {
		_, err := tryJob(schools, "", file, "", 1)
		if message := fmt.Sprint(err); !strings.Contains(message, want) || !strings.Contains(message, "line 4") {
			t.Errorf("%q gives %v", file, err)
		}
	}
}

func TestOutcomesInWordsGetTheConjugatePosterior(t *testing.T) {
	t.Parallel()
	const model = "p ~ beta(1, 1)\nlevels vote = [\"yes\", \"no\"]\nobserve vote ~ categorical(p, 1 - p)"
	file := "dataset,vote\n" + strings.Repeat("A,no\nA,yes\nA,no\nA,no\n", 5)
	exact := distuv.Beta{Alpha: 6, Beta: 16}
	a := run(t, makeJob(model, `"method": "smc", "samples": 1000`, file)).Answers[0]
	expectNormal(t, a, Sampled, exact.Mean(), exact.StdDev(), 300)
	_, err := tryJob(model, "", "dataset,vote\nA,yes\nA,maybe\n", "", 1)
	if !strings.Contains(fmt.Sprint(err), `"maybe"`) {
		t.Error(err)
	}
}
