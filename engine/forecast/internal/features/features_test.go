package features

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	. "github.com/prequel/prequel/internal/fixture"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/forecast/internal/network"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/internal/simd"
	"github.com/prequel/prequel/engine/table"
)

func column(seed uint64, steps int, value func(step, noise float64) float64) []float64 {
	r, values := rand.New(rand.NewPCG(seed, 2)), make([]float64, steps)
	for step := range values {
		values[step] = value(float64(step), r.NormFloat64())
		if r.Float64() < 0.05 {
			values[step] = math.NaN()
		}
	}
	return values
}

func seasonal(step, noise float64) float64 { return step/10 + 5*math.Sin(2*math.Pi*step/7) + noise }

// encode returns an example in matrices that start as NaN, so that anything left unwritten shows.
func encode(e network.Encoder, at forecast.Origin) *network.Batch {
	shape := e.Shape()
	matrix := func(rows, cols int) simd.Matrix {
		return simd.Matrix{Rows: rows, Cols: cols, Data: slices.Repeat([]float32{float32(math.NaN())}, rows*cols)}
	}
	b := &network.Batch{
		Size: 1, Sequence: matrix(shape.Window, len(shape.Step)), Lead: matrix(shape.Horizon, len(shape.Lead)),
		Observed: matrix(shape.Horizon, len(shape.Targets)),
	}
	b.Origin = matrix(1, 0)
	if shape.Origin != nil {
		b.Origin = matrix(1, shape.Origin.Size())
	}
	e.Encode(b, 0, at)
	return b
}

// taskOf takes a column for each of the roles, in their order.
func taskOf(roles forecast.Roles, horizon int, periods []float64, columns ...[]float64) *forecast.Task {
	names := slices.Concat(roles.Targets, roles.Known, roles.Past)
	task := Must(forecast.NewTask(Must(table.New(table.Numbered(), nil, names, table.Series{Numbers: columns})), roles))
	task.Horizon = horizon
	task.Episode = 30
	task.Periods = periods
	return task
}

func TestEncodersSeeNothingAfterTheOriginAndDecodeWhatTheyEncode(t *testing.T) {
	t.Parallel()
	const steps, horizon = 150, 9
	roles := forecast.Roles{Targets: []string{"a", "b"}, Known: []string{"k"}, Past: []string{"p"}}
	cutAt := func(seed uint64, end int) []float64 {
		return append(column(seed, steps, seasonal)[:end], slices.Repeat([]float64{-1e6}, steps-end)...)
	}
	for _, name := range []string{"auto", "levels", "none"} {
		for _, recurrent := range []bool{true, false} {
			upTo := func(end, knownEnd int) network.Encoder {
				task := taskOf(roles, horizon, []float64{7, 30.5}, cutAt(1, end), cutAt(2, end), cutAt(4, knownEnd),
					cutAt(3, end))
				return Must((&Settings{Features: name, Window: 4}).NewEncoder(task, recurrent))
			}
			e := upTo(steps, steps)
			for origin := 30; origin < steps-horizon; origin += 7 {
				at, blind := forecast.Origin{Step: origin}, upTo(origin, origin+horizon)
				b, other := encode(e, at), encode(blind, at)
				inputs := slices.Concat(b.Sequence.Data, b.Origin.Data, b.Lead.Data)
				if !slices.Equal(inputs, slices.Concat(other.Sequence.Data, other.Origin.Data, other.Lead.Data)) {
					t.Fatalf("%s at %d: the inputs depend on the future, or are not all written: %v",
						name, origin, inputs)
				}
				for lead := range horizon {
					u, want := e.Units(at, lead, 1), cutAt(2, steps)[origin+lead]
					got := u.Centre + u.Scale*float64(b.Observed.Row(lead)[1])
					if u != blind.Units(at, lead, 1) || math.IsNaN(got) != math.IsNaN(want) ||
						math.Abs(got-want) > 1e-4 {
						t.Fatalf("%s at %d, lead %d: decoded %g from %g, in %v", name, origin, lead, got, want, u)
					}
				}
			}
		}
	}
}

func TestLevelsTakesEnoughValuesToStandardise(t *testing.T) {
	t.Parallel()
	values := append(slices.Repeat([]float64{-1, 1}, 10), 100)
	if u := firstEpisodeUnits(values, 1); u.Centre != 0 || u.Scale != 1 {
		t.Errorf("units %+v", u)
	}
}

func TestADayEarlierIsFoundOnTheClockWhateverTheStep(t *testing.T) {
	t.Parallel()
	const inAnHour = 360 // steps of ten seconds
	const inADay, change, steps = 24 * inAnHour, 30 * inAnHour, 40 * inAnHour
	for _, shift := range []int{inAnHour, -inAnHour} {
		start := time.Date(2024, 3, 1, 0, 0, 0, 0, time.UTC)
		file := []byte("time,a\n")
		for step := range steps {
			zone := time.FixedZone("", 10*shift*min(1, step/change))
			file = fmt.Appendf(file, "%s,1\n",
				start.Add(time.Duration(10*step)*time.Second).In(zone).Format(time.RFC3339))
		}
		task := Must(forecast.NewTask(Must(ingest.Read(file, ingest.Options{})),
			forecast.Roles{Targets: []string{"a"}}))
		got := (config{Task: task}).newCalendar().clock.back(change+5, inADay)
		want := change + 5 + shift - inADay
		if got != want {
			t.Errorf("after a change of %d steps, a day earlier is step %d, want %d", shift, got, want)
		}
	}
}
