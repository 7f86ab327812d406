package events

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/table"
	. "github.com/prequel/prequel/internal/fixture"
)

// Each of the items has a flyer every tenth day. Its value has a level of 100 and normal noise.
const items, flyerEvery, usualLevel, noiseSD = 4, 10, 100, 5

// recordOf learns from some days, on which a flyer changes a value in some way. The next day has a flyer.
func recordOf(days int, isSigned bool, withFlyer func(v float64) float64) *Record {
	r, file := rand.New(rand.NewPCG(1, 2)), []byte("date,item,sales,promotion\n")
	for day := range days + 2 {
		for item := range items {
			v, promotion := usualLevel+noiseSD*r.NormFloat64(), ""
			if day%flyerEvery == 0 && day > 0 {
				v = withFlyer(v)
				promotion = "flyer"
			}
			sales := fmt.Sprintf("%.3f", v)
			if day >= days {
				sales = ""
			}
			file = fmt.Appendf(file, "%s,%c,%s,%s\n", Day(day), 'a'+item, sales, promotion)
		}
	}
	data := Must(ingest.Read(file, ingest.Options{}))
	roles := forecast.Roles{
		Targets: []string{"sales"}, Known: []string{"promotion"}, Levels: [][]string{{"promotion", "", "flyer"}},
	}
	task := Must(forecast.NewTask(data, roles))
	task.Horizon = 2
	task.AllowNegative = isSigned
	Check(task.AddTexts(data, roles, roles.Known))
	return New(task, 0, nil)
}

func doubled(v float64) float64 { return 2 * v }

func TestAnEffectIsLearnedTakenOutAndPutBack(t *testing.T) {
	t.Parallel()
	const days, flyers, draws = 300, 300/flyerEvery - 1, 4000
	for name, c := range map[string]struct {
		isSigned  bool
		withFlyer func(float64) float64
	}{
		"a factor": {false, doubled},
		"a shift":  {true, func(v float64) float64 { return v + usualLevel/2 }},
	} {
		record := recordOf(days, c.isSigned, c.withFlyer)
		var plain []float64
		for item := range items {
			for day := days / 2; day < days; day += flyerEvery {
				plain = append(plain, record.Plain[item].At(day))
			}
		}
		// A plain value has its own noise, and the error of the effect, which is about as large.
		if mean := stat.Mean(plain, nil); !(math.Abs(mean-usualLevel) < 4*noiseSD*math.Sqrt(2/float64(len(plain)))) {
			t.Errorf("%s: on days with a flyer the plain values average %.2f", name, mean)
		}

		lifts := record.Lifts(forecast.Origin{Step: days}, nil)
		values := slices.Repeat([]float64{usualLevel / 2}, draws)
		lifts[0].Apply(values, false, 1, 2)
		// At worst the item's effect rests on its own flyers alone, each set against a baseline as noisy as itself.
		standardError := noiseSD * math.Sqrt(2.0/flyers)
		mean, want := stat.Mean(values, nil), c.withFlyer(usualLevel/2)
		if !(math.Abs(mean-want) < 4*standardError) || !lifts[1].IsNone() {
			t.Errorf("%s: a flyer makes %.2f of half the usual level, not %.2f", name, mean, want)
		}
	}
}

func TestNothingAtAnOriginRestsOnALaterValue(t *testing.T) {
	t.Parallel()
	const days = 100
	short, long := recordOf(days, false, doubled), recordOf(2*days, false, doubled)
	for item := range items {
		at := forecast.Origin{Series: item, Step: days}
		then, now := short.Lifts(at, nil)[0].without(part{}), long.Lifts(at, nil)[0].without(part{})
		if then != now || !floats.Same(short.Plain[item].Between(0, days), long.Plain[item].Between(0, days)) {
			t.Errorf("later days change item %d, whose factor goes from %+v to %+v", item, then, now)
		}
	}
}

func TestTheFactorsOfALiftHaveTheMeanAndTheVarianceOfItsEstimate(t *testing.T) {
	t.Parallel()
	const draws, factor, variance = 40_000, 1.5, 0.06
	e := estimate{effect: factor - 1, lasting: 0.01, passing: 0.02, own: 0.03}
	for _, isSigned := range []bool{false, true} {
		lift := Lift{parts: []part{{estimate: e, event: new(event)}}, isSigned: isSigned}
		mean, got := stat.MeanVariance(lift.drawFactors(draws, 1, 2), nil)
		const kurtosis = 3.5 // of the lognormal, which has the heavier tails
		if math.Abs(mean-factor) > 4*math.Sqrt(variance/draws) ||
			math.Abs(got/variance-1) > 4*math.Sqrt((kurtosis-1)/draws) {
			t.Errorf("signed %t: the mean is %.4f and the variance %.4f", isSigned, mean, got)
		}
	}
}

// The draws leave out the top hundredth of the tail.
func TestACensoredValueIsFilledInFromATruncatedNormal(t *testing.T) {
	t.Parallel()
	const draws, low = 20_000, 0.5 // The bound is in sds.
	source, values := rand.New(rand.NewPCG(1, 2)), make([]float64, draws)
	series, expected := track{hasFractions: true}, belief{usualLevel, noiseSD * noiseSD}
	for i := range values {
		values[i] = (series.fillIn(usualLevel+low*noiseSD, expected, source) - usualLevel) / noiseSD
	}
	normal := distuv.UnitNormal
	high := normal.Quantile(1 - normal.Survival(low)/100)
	want := (normal.Prob(low) - normal.Prob(high)) / (normal.CDF(high) - normal.CDF(low))
	mean, sd := stat.MeanStdDev(values, nil)
	if !(math.Abs(mean-want) < 4*sd/math.Sqrt(draws)) || slices.Min(values) < low {
		t.Errorf("the values average %.3f sds, not %.3f, and the least is %.3f", mean, want, slices.Min(values))
	}
	if v := series.fillIn(usualLevel-3*noiseSD, expected, source); !math.IsNaN(v) {
		t.Errorf("a bound that says next to nothing gives %g", v)
	}
}

func TestALoneWildPriceIsPassedOver(t *testing.T) {
	t.Parallel()
	var got []float64
	for _, position := range (Lever{}).positionsOf(table.Values{Data: []float64{8, 800, 8, 10, 1, 1, 1}}).Data {
		got = append(got, math.Round(math.Exp(position)))
	}
	if !slices.Equal(got, []float64{8, 8, 8, 10, 10, 1, 1}) {
		t.Errorf("the prices are taken as %v", got)
	}
}
