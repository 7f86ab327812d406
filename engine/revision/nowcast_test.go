package revision

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/prequel/prequel/engine/table"
)

// reported makes a series of some steps. valuesOf gives a step's value at each age, of which the last is final.
func reported(steps int, valuesOf func(step int) []float64) (s Series, finals []float64) {
	for step := range steps {
		values := valuesOf(step)
		finals = append(finals, values[len(values)-1])
		values = values[:min(len(values), steps-step)]
		for age, v := range values {
			s.Reports = append(s.Reports, table.Report{Step: step, Time: float64(step + age), Value: v})
		}
		s.Newest.Data = append(s.Newest.Data, values[len(values)-1])
	}
	return s, finals
}

// thinned reports each of a Poisson count with some chance at each age, and all that are left after those.
func thinned(r *rand.Rand, mean float64, chances ...float64) (values []float64) {
	all := distuv.Poisson{Lambda: mean, Src: r}.Rand()
	var known float64
	for _, chance := range chances {
		if known < all && chance > 0 {
			known += distuv.Binomial{N: all - known, P: chance, Src: r}.Rand()
		}
		values = append(values, known)
	}
	return append(values, all)
}

func newest(t *testing.T, week int, all ...Series) (estimates []Estimate) {
	t.Helper()
	for _, own := range NewHistory(all, week).Nowcast(math.Inf(1)) {
		if len(own) == 0 {
			t.Fatal("a series has no nowcast")
		}
		estimates = append(estimates, own[len(own)-1])
	}
	return estimates
}

func TestIntervalsHoldTheFinalValuesAsOftenAsTheySay(t *testing.T) {
	t.Parallel()
	const trials = 300
	for name, valuesOf := range map[string]func(r *rand.Rand, step int) []float64{
		"steady counts": func(r *rand.Rand, _ int) []float64 { return thinned(r, 500, 0.15, 0.4, 0.6) },
		"a wave": func(r *rand.Rand, step int) []float64 {
			return thinned(r, 200*math.Exp(2*math.Sin(float64(step)/8)), 0.3, 0.5)
		},
		"revised growth": func(r *rand.Rand, _ int) []float64 {
			first := r.NormFloat64()
			return []float64{first, first + 0.2 + 0.3*r.NormFloat64()}
		},
	} {
		r := rand.New(rand.NewPCG(1, 2))
		var covered, above float64
		for range trials {
			s, finals := reported(40+r.IntN(50), func(step int) []float64 { return valuesOf(r, step) })
			e := newest(t, 7, s)[0]
			draws, final := slices.Sorted(slices.Values(e.Draws(400, 1))), finals[len(finals)-1]
			if final >= draws[40] && final <= draws[359] {
				covered += 1.0 / trials
			}
			if final > e.Expected() {
				above += 1.0 / trials
			}
		}
		if math.Abs(covered-0.8) > 3.5*math.Sqrt(0.8*0.2/trials) || math.Abs(above-0.5) > 3.5*math.Sqrt(0.25/trials) {
			t.Errorf("%s: the 80%% intervals hold %.2f, and %.2f are above the nowcast", name, covered, above)
		}
	}
}

func TestAShortRecordGivesNoIntervalFarNarrowerThanChanceAllows(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		// What is still to come is a Poisson count of 350, so the 90% interval is at least 61 wide.
		draws := slices.Sorted(slices.Values(newest(t, 7, steady(r, 18))[0].Draws(400, 1)))
		if width := draws[379] - draws[20]; width < 61.0/3 {
			t.Fatalf("an interval is %g wide", width)
		}
	}
}

func TestOneEarlyCaseIsNoSurge(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		s, _ := reported(80, func(int) []float64 { return thinned(r, 40, 0.01) })
		if got := newest(t, 7, s)[0].Expected(); math.Abs(got-40) > 5*math.Sqrt(40) {
			t.Fatalf("a first report of %g gives %g", s.Newest.Data[79], got)
		}
	}
}

func TestSundaysAndSlowRegionsHaveRatesOfTheirOwn(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(1, 2))
	for steps := 60; steps < 67; steps++ {
		s, _ := reported(steps, func(step int) []float64 {
			if step%7 == 0 {
				return thinned(r, 1000, 0, 0.9)
			}
			return thinned(r, 1000, 0.5, 0.9)
		})
		if got := newest(t, 7, s)[0].Expected(); math.Abs(got-1000) > 150 {
			t.Errorf("on day %d of the week the nowcast is %g", (steps-1)%7, got)
		}
	}
	var regions []Series
	for _, chance := range []float64{0.2, 0.5, 0.9} {
		s, _ := reported(40, func(int) []float64 { return thinned(r, 1000, chance) })
		regions = append(regions, s)
	}
	for i, e := range newest(t, 1, regions...) {
		if math.Abs(e.Expected()-1000) > 200 {
			t.Errorf("region %d has reported %g, and its nowcast is %g", i, e.Reported, e.Expected())
		}
	}
}

func TestASlipOfThePenAndItsCorrectionTeachNothing(t *testing.T) {
	t.Parallel()
	for _, slip := range []float64{1e6, 1} {
		s, _ := reported(40, func(step int) []float64 {
			if step == 30 {
				return []float64{slip, 100}
			}
			return []float64{50, 100}
		})
		e := newest(t, 1, s)[0]
		if mean := stat.Mean(e.Draws(1000, 1), nil); e.Expected() != 100 || math.Abs(mean-100) > 10 {
			t.Errorf("after a slip of %g the nowcast is %g, and its mean %g", slip, e.Expected(), mean)
		}
	}
}

// steady has 500 a step, of which 30%, 70%, 90% and then all are known.
func steady(r *rand.Rand, steps int) Series {
	s, _ := reported(steps, func(int) []float64 { return thinned(r, 500, 0.3, 4.0/7, 2.0/3) })
	return s
}

// without leaves out some reports, and the steps that then have none at the end.
func without(s Series, isLeftOut func(table.Report) bool) Series {
	s.Reports = slices.DeleteFunc(s.Reports, isLeftOut)
	s.Newest.Data = s.Newest.Data[:s.Reports[len(s.Reports)-1].Step+1]
	for _, r := range s.Reports {
		s.Newest.Data[r.Step] = r.Value
	}
	return s
}

func TestAValueIsAsOldAsItWasWhenItsSeriesLastReported(t *testing.T) {
	t.Parallel()
	redated := func(s Series, by float64, isChosen func(table.Report) bool) Series {
		for i, report := range s.Reports {
			if isChosen(report) {
				s.Reports[i].Time += by
			}
		}
		slices.SortFunc(s.Reports, table.CompareReports)
		return s
	}
	for name, change := range map[string]func(Series) Series{
		"a mistyped year": func(s Series) Series {
			return redated(s, 365, func(r table.Report) bool { return r.Step == 20 && r.Time == 23 })
		},
		"a correction after the last issue": func(s Series) Series {
			return redated(s, 7, func(r table.Report) bool { return r.Step == 90 && r.Time == 93 })
		},
		"a late release": func(s Series) Series {
			return redated(s, 0.9, func(r table.Report) bool { return r.Time == 99 })
		},
		"a missed report": func(s Series) Series {
			return without(s, func(r table.Report) bool { return r.Time == 99 })
		},
		"a week's silence": func(s Series) Series {
			return without(s, func(r table.Report) bool { return r.Time > 92 })
		},
	} {
		r := rand.New(rand.NewPCG(1, 2))
		for _, all := range [][]Series{{change(steady(r, 100))}, {change(steady(r, 100)), steady(r, 100)}} {
			for series, e := range newest(t, 7, all...) {
				// The chain ladder's sd is 500 / sqrt(150).
				if math.Abs(e.Expected()-500) > 3*41 || e.Step != all[series].Newest.End()-1 {
					t.Errorf("%s: series %d of %d has %g at step %d", name, series, len(all), e.Expected(), e.Step)
				}
			}
		}
	}
}

func TestValuesStayOpenUntilTheBooksAreClosed(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(1, 2))
	for _, steps := range []int{182, 195, 208} {
		s, finals := reported(steps, func(step int) []float64 {
			values := thinned(r, 500, 0.6)
			return append(slices.Repeat(values[:1], 30-step%30), values[1])
		})
		s.Reports = slices.CompactFunc(s.Reports, func(a, b table.Report) bool {
			return a.Step == b.Step && a.Value == b.Value
		})
		got := slices.Clone(s.Newest.Data)
		for _, e := range NewHistory([]Series{s}, 7).Nowcast(math.Inf(1))[0] {
			got[e.Step] = e.Expected()
		}
		for step, final := range finals {
			// The chain ladder's sd is about 18, and a closed step has none.
			if miss := math.Abs(got[step] - final); miss > 4*18 || step < 180 && miss > 0 {
				t.Errorf("after %d steps, step %d has %g for %g", steps, step, got[step], final)
			}
		}
	}
}

func TestTheNowcastFollowsASurgeEvenAfterARefund(t *testing.T) {
	t.Parallel()
	const trials = 100
	r := rand.New(rand.NewPCG(1, 2))
	var ratio float64
	for range trials {
		s, finals := reported(60, func(step int) []float64 {
			if step == 10 {
				return []float64{-5, 500}
			}
			return thinned(r, 500*math.Pow(1.15, max(float64(step-52), 0)), 0.3, 4.0/7, 2.0/3)
		})
		ratio += newest(t, 7, s)[0].Expected() / finals[59] / trials
	}
	if math.Abs(ratio-1) > 0.06 { // The level before it alone would be a fifth too low.
		t.Errorf("the nowcast is %.2f of the truth", ratio)
	}
}

func TestOneRestatementOpensNoValue(t *testing.T) {
	t.Parallel()
	s, _ := reported(40, func(step int) []float64 {
		if step < 30 {
			return append(slices.Repeat([]float64{100}, 30-step), 120)
		}
		return []float64{120}
	})
	if got := NewHistory([]Series{s}, 1).Nowcast(math.Inf(1))[0]; got != nil {
		t.Errorf("there is a nowcast: %v", got)
	}
}
