package features

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/prequel/prequel/engine/internal/simd"
	"github.com/prequel/prequel/engine/model"
)

func column(seed uint64, steps int, value func(step, noise float64) float64) []float64 {
	r, values := rand.New(rand.NewPCG(seed, 2)), make([]float64, steps)
	for step := range values {
		if values[step] = value(float64(step), r.NormFloat64()); r.Float64() < 0.05 {
			values[step] = math.NaN()
		}
	}
	return values
}

func seasonal(step, noise float64) float64 { return step/10 + 5*math.Sin(2*math.Pi*step/7) + noise }

// encode returns an example in matrices that start as NaN, so that anything left unwritten shows.
func encode(e Encoder, at Origin) *model.Batch {
	shape := e.Shape()
	matrix := func(rows, cols int) simd.Matrix {
		return simd.Matrix{Rows: rows, Cols: cols, Data: slices.Repeat([]float32{float32(math.NaN())}, rows*cols)}
	}
	b := &model.Batch{Size: 1, Sequence: matrix(shape.Window, len(shape.Step)), Lead: matrix(shape.Horizon, len(shape.Lead)), Observed: matrix(shape.Horizon, len(shape.Targets))}
	if b.Origin = matrix(1, 0); shape.Origin != nil {
		b.Origin = matrix(1, shape.Origin.Size())
	}
	e.Encode(b, 0, at)
	return b
}

func TestEncodersSeeNothingAfterTheOriginAndDecodeWhatTheyEncode(t *testing.T) {
	const steps, horizon = 150, 9
	whole := Series{Targets: [][]float64{column(1, steps, seasonal), column(2, steps, seasonal)}, Past: [][]float64{column(3, steps, seasonal)}, Known: [][]float64{column(4, steps, seasonal)}}
	cutAt := func(columns [][]float64, end int) (cut [][]float64) {
		for _, c := range columns {
			cut = append(cut, append(slices.Clone(c[:end]), slices.Repeat([]float64{-1e6}, steps-end)...))
		}
		return cut
	}
	for name, newEncoder := range map[string]func(Config, []Series) Encoder{"auto": NewAuto, "levels": NewLevels, "none": NewRaw} {
		for _, recurrent := range []bool{true, false} {
			c := Config{
				Window: 4, Horizon: horizon, FirstEpisode: 30, Recurrent: recurrent, Targets: []string{"a", "b"}, Past: []string{"p"}, Known: []string{"k"},
				Periods: []float64{7, 30.5}, ClockStep: func(step int) float64 { return float64(step) },
			}
			e := newEncoder(c, []Series{whole})
			for origin := 30; origin < steps-horizon; origin += 7 {
				at := Origin{0, origin}
				blind := newEncoder(c, []Series{{cutAt(whole.Targets, origin), cutAt(whole.Known, origin+horizon), cutAt(whole.Past, origin)}})
				b, other := encode(e, at), encode(blind, at)
				if inputs := slices.Concat(b.Sequence.Data, b.Origin.Data, b.Lead.Data); !slices.Equal(inputs, slices.Concat(other.Sequence.Data, other.Origin.Data, other.Lead.Data)) {
					t.Fatalf("%s at %d: the inputs depend on the future, or are not all written: %v", name, origin, inputs)
				}
				for lead := range horizon {
					u, want := e.Units(at, lead, 1), whole.Targets[1][origin+lead]
					if got := u.Centre + u.Scale*float64(b.Observed.Row(lead)[1]); u != blind.Units(at, lead, 1) || Observed(got) != Observed(want) || math.Abs(got-want) > 1e-4 {
						t.Fatalf("%s at %d, lead %d: decoded %g from %g, in %v", name, origin, lead, got, want, u)
					}
				}
			}
		}
	}
}

func TestLevelsTakesEnoughValuesToStandardise(t *testing.T) {
	values := append(slices.Repeat([]float64{-1, 1}, 10), 100)
	if u := firstEpisodeUnits(values, 1); u.Centre != 0 || u.Scale != 1 {
		t.Errorf("units %+v", u)
	}
}

func TestFindPeriod(t *testing.T) {
	var walk float64
	for want, value := range map[float64]func(step, noise float64) float64{
		7:  seasonal,
		24: func(step, noise float64) float64 { return 10*math.Cos(2*math.Pi*step/24) + noise/2 },
		0:  func(_, noise float64) float64 { walk += noise; return walk },
	} {
		if got := FindPeriod(column(1, 600, value)); got != want {
			t.Errorf("found %g, want %g", got, want)
		}
	}
}

func TestADayEarlierIsFoundOnTheClockWhateverTheStep(t *testing.T) {
	const inAnHour = 360 // steps of ten seconds
	const inADay, change, steps = 24 * inAnHour, 30 * inAnHour, 40 * inAnHour
	for _, shift := range []int{inAnHour, -inAnHour} {
		c := Config{Window: 1, Horizon: 1, FirstEpisode: 30, Targets: []string{"a"}, Periods: []float64{inADay}}
		c.ClockStep = func(step int) float64 { return float64(step + shift*min(1, step/change)) }
		encoder := NewAuto(c, []Series{{Targets: [][]float64{column(1, steps, seasonal)}}}).(*auto)
		if got, want := encoder.clock.back(change+5, inADay), change+5+shift-inADay; got != want {
			t.Errorf("after a change of %d steps, a day earlier is step %d, want %d", shift, got, want)
		}
	}
}
