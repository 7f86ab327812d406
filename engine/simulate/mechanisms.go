package simulate

import (
	"context"
	"io"
	"math"
	"math/rand/v2"
	"time"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/prequel/prequel/engine/internal/csv"
	"github.com/prequel/prequel/engine/random"
)

// writeDays writes a row for each day from 1 October 2024, to three decimals.
func writeDays(w io.Writer, columns []string, rows int, row func(day int) []float64) error {
	out := csv.NewWriter(w, append([]string{"date"}, columns...)...)
	for day := range rows {
		out.Plain(time.Date(2024, time.October, 1+day, 0, 0, 0, 0, time.UTC).Format(time.DateOnly))
		for _, v := range row(day) {
			out.Numbers(math.Round(1000*v) / 1000)
		}
		out.EndRow()
	}
	return out.Close()
}

// WriteEpidemicCSV writes the cases of examples/epidemic.model, where beta is 0.38 and gamma 0.16.
func WriteEpidemicCSV(_ context.Context, w io.Writer, rows int, seed random.Key) error {
	const people, beta, gamma = 20_000, 0.38, 0.16
	source := new(seed.Stream())
	susceptible, ill := people-15.0, 15.0
	return writeDays(w, []string{"cases"}, rows, func(int) []float64 {
		infected := distuv.Binomial{N: susceptible, P: -math.Expm1(-beta * ill / people), Src: source}.Rand()
		recovered := distuv.Binomial{N: ill, P: -math.Expm1(-gamma), Src: source}.Rand()
		susceptible -= infected
		ill += infected - recovered
		return []float64{distuv.Poisson{Lambda: 0.6*infected + 0.1, Src: source}.Rand()}
	})
}

// WriteSnowyRiverCSV writes a river like that of examples/bucket.model. Its last week has only the weather.
func WriteSnowyRiverCSV(_ context.Context, w io.Writer, rows int, seed random.Key) error {
	const freezing, melting, capacity, drying, quick, slow, seeping = 0.5, 2.5, 120, 0.2, 0.3, 0.03, 0.4
	r := rand.New(new(seed.Stream()))
	soil, fast, ground := capacity/2.0, 2.0, 25.0
	var snow, anomaly float64
	return writeDays(w, []string{"flow", "rain", "temperature"}, rows, func(day int) []float64 {
		anomaly = 0.7*anomaly + 2.2*r.NormFloat64()
		temperature := 5 - 11*math.Sin(2*math.Pi*float64(day-15)/365) + anomaly
		rain := max(0, 9*r.ExpFloat64()-8)
		snowfall := rain / (1 + math.Exp(temperature-freezing))
		melt := min(snow, melting*max(temperature-freezing, 0))
		water := rain - snowfall + melt
		runoff := water * math.Pow(min(soil/capacity, 1), 2)
		shock := math.Exp(0.08 * r.NormFloat64())
		snow += snowfall - melt
		soil = (soil + water - runoff) * math.Exp(-drying*max(temperature, 0)/capacity)
		fast = ((1-quick)*fast + (1-seeping)*runoff) * shock
		ground = ((1-slow)*ground + seeping*runoff) * math.Sqrt(shock)
		flow := (quick*fast + slow*ground) * math.Exp(0.08*r.NormFloat64())
		if day >= rows-7 {
			flow = math.NaN()
		}
		return []float64{flow, rain, temperature}
	})
}

// WriteReturnsCSV writes returns that are simulated from examples/volatility.model, where level is 0, memory 0.95 and
// shocks 0.3.
func WriteReturnsCSV(_ context.Context, w io.Writer, rows int, seed random.Key) error {
	r := rand.New(new(seed.Stream()))
	var logVariance float64
	return writeDays(w, []string{"returns"}, rows, func(int) []float64 {
		logVariance = 0.95*logVariance + 0.3*r.NormFloat64()
		return []float64{math.Exp(logVariance/2) * r.NormFloat64()}
	})
}

// WriteGlitchesCSV writes readings of 10 with a noise of 1. In the second half, every 25th is 50 too high.
func WriteGlitchesCSV(_ context.Context, w io.Writer, rows int, seed random.Key) error {
	r := rand.New(new(seed.Stream()))
	return writeDays(w, []string{"reading"}, rows, func(day int) []float64 {
		reading := 10 + r.NormFloat64()
		if day >= rows/2 && day%25 == 0 {
			reading += 50
		}
		return []float64{reading}
	})
}
