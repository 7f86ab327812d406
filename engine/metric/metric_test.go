package metric

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"
)

func sortedNormals(r *rand.Rand, n int, mean, sd float64) []float64 {
	draws := make([]float64, n)
	for i := range draws {
		draws[i] = mean + sd*r.NormFloat64()
	}
	slices.Sort(draws)
	return draws
}

// The truth is mean + N(0, 1) with mean ~ N(0, 9), and the forecast is N(mean, sd^2).
func TestScoresOfNormalForecastsMatchClosedForms(t *testing.T) {
	t.Parallel()
	const n, draws = 20000, 200
	for _, sd := range []float64{1, 0.5} {
		r := rand.New(rand.NewPCG(1, 2))
		outcomes := make([]Outcome, n)
		for i := range outcomes {
			mean := 7e9 + 3*r.NormFloat64()
			outcomes[i] = Judge(sortedNormals(r, draws, mean, sd), mean+r.NormFloat64())
		}
		coverage := func(level float64) float64 {
			return 2*distuv.UnitNormal.CDF(sd*distuv.UnitNormal.Quantile(0.5+level/2)) - 1
		}
		var gaps []float64
		for i := 1.0; i <= 100; i++ {
			gaps = append(gaps, math.Abs(i/100-coverage(i/100)))
		}
		slices.Sort(gaps)

		got, _ := Summarise([][]Outcome{outcomes, nil}, nil)
		for name, c := range map[string]struct {
			got      Value
			want, sd float64
		}{
			"crps":              {got.CRPS, math.Sqrt(2/math.Pi*(1+sd*sd)) - sd/math.SqrtPi, 0.6},
			"coverage":          {got.Coverage90, coverage(0.9), 0.5},
			"calibration error": {got.CalibrationError, gaps[50], 0.5},
			"r2":                {got.R2, 1 - (1+sd*sd/draws)/10, 0.2},
		} {
			if math.Abs(float64(c.got)-c.want) > 4*c.sd/math.Sqrt(n) {
				t.Errorf("sd %g: %s is %.4f, want %.4f", sd, name, c.got, c.want)
			}
		}
	}
}

func TestNRMSEDividesByTheRange(t *testing.T) {
	t.Parallel()
	varied := []Outcome{{Observed: 0, Mean: 1}, {Observed: 10, Mean: 9}}
	constant := []Outcome{{Observed: 3, Mean: 4}}
	if s, _ := Summarise([][]Outcome{varied, constant}, nil); math.Abs(float64(s.NRMSE)-0.1) > 1e-12 {
		t.Errorf("NRMSE %g", s.NRMSE)
	}
	if _, ok := Summarise([][]Outcome{nil}, nil); ok {
		t.Error("no outcomes gave scores")
	}
}

func TestAPointMassThatComesTrueIsCalibrated(t *testing.T) {
	t.Parallel()
	o := Judge(make([]float64, 100), 0)
	s, _ := Summarise([][]Outcome{{o}}, nil)
	if s.CalibrationError > 1e-9 || s.Coverage90 != 1 || math.Abs(o.Surprise()-1) > 1e-9 {
		t.Errorf("%+v, with surprise %g", s, o.Surprise())
	}
}

func TestSurpriseMeasuresHowMuchWiderErrorsAreThanForecast(t *testing.T) {
	t.Parallel()
	const n, ratio = 10000, 0.7
	r, mean := rand.New(rand.NewPCG(1, 2)), 0.0
	for range n {
		mean += Judge(sortedNormals(r, 400, 0, 1), ratio*r.NormFloat64()).Surprise() / n
	}
	if math.Abs(mean/ratio-1) > 4*0.76/math.Sqrt(n) {
		t.Errorf("mean surprise %g", mean)
	}
}

func TestQuantilesCoverAtTheirLevelEvenFromFewDraws(t *testing.T) {
	t.Parallel()
	const n = 40000
	r, below := rand.New(rand.NewPCG(1, 2)), 0.0
	for range n {
		if r.NormFloat64() < Quantile(sortedNormals(r, 19, 0, 1), 0.05) {
			below++
		}
	}
	if math.Abs(below/n-0.05) > 4*math.Sqrt(0.05*0.95/n) {
		t.Errorf("%g of observations fell below the 5%% quantile", below/n)
	}
}

func TestSorterAgreesWithTheLibrary(t *testing.T) {
	t.Parallel()
	r, sorter := rand.New(rand.NewPCG(1, 2)), new(Sorter)
	for n := 1; n < 400; n++ {
		x := make([]float64, n)
		for i := range x {
			z := r.NormFloat64()
			x[i] = []float64{z, max(z, 0), math.Exp(9 * z), 7, z * 1e-320, math.Tanh(z) * 1.7e308}[n%6]
		}
		want := slices.Sorted(slices.Values(x))
		levels := []float64{0, 0.05, 0.051, 0.5, 0.95, 1}
		quantiles := slices.Clone(levels)
		if n > 1 {
			sorter.Quantiles(slices.Clone(x), quantiles)
		}
		for k, p := range levels {
			if n > 1 && quantiles[k] != Quantile(want, p) && n%6 != 5 { // The widest overflow between two values.
				t.Fatalf("the quantile of %d values at %g is %g, not %g", n, p, quantiles[k], Quantile(want, p))
			}
		}
		places := make([]int, n)
		for i := range places {
			places[i] = i
		}
		slices.SortStableFunc(places, func(a, b int) int { return cmp.Compare(x[a], x[b]) })
		if order := sorter.Order(x); !slices.Equal(order, places) {
			t.Fatalf("the order of %d values is %v, not %v", n, order, places)
		}
		sorter.Sort(x)
		if !slices.Equal(x, want) {
			t.Fatalf("%d values gave %v", n, x)
		}
	}
}
