package engine

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/kind"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/engine/settings"
	"github.com/prequel/prequel/engine/simulate"
	"github.com/prequel/prequel/engine/table"
	. "github.com/prequel/prequel/internal/fixture"
)

func lorenzJob(b *testing.B, rows, threads int, overrides string) *Job {
	s := Must(ParseSettings(settings.Values{"preset": settings.Literal("lorenz96")},
		Must(settings.Parse([]byte(overrides)))))
	var file bytes.Buffer
	Check(simulate.Systems["lorenz96"].WriteCSV(b.Context(), &file, rows, 1))
	return Must(NewJob(s, kind.Inputs{Table: Must(ingest.Read(file.Bytes(), s.Options))}, parallel.NewPool(threads)))
}

// The same episode on one thread and on two, in turn, so that both meet the same machine. Beside it
// is how much two threads gain on separate copies of the work, which is the most that they could.
func BenchmarkTwoThreads(b *testing.B) {
	jobs := []*Job{
		lorenzJob(b, 3000, 1, `{"baselines": []}`), lorenzJob(b, 3000, 2, `{"baselines": []}`),
		lorenzJob(b, 3000, 1, `{"baselines": []}`),
	}
	var archive Memory
	for range 3 {
		Check(archive.Advance(b.Context(), jobs[1], func(kind.Event) {}))
	}
	var seconds [3]float64
	for b.Loop() {
		var checkpoints [3][]byte
		for i, together := range [][]int{{0}, {1}, {0, 2}} {
			start := time.Now()
			Check(parallel.Concurrently(b.Context(), len(together), func(ctx context.Context, k int) error {
				checkpoints[together[k]] = Must(jobs[together[k]].Step(ctx, archive.checkpoint,
					func(kind.Event) {})).Checkpoint
				return nil
			}))
			seconds[i] += time.Since(start).Seconds()
		}
		if !bytes.Equal(checkpoints[0], checkpoints[1]) {
			b.Fatal("the results differ")
		}
	}
	b.ReportMetric(seconds[0]/seconds[1], "speed-up")
	b.ReportMetric(2*seconds[0]/seconds[2], "best-possible")
}

// The lorenz96 preset, from its first episode, with the offline fit.
func BenchmarkLorenz(b *testing.B) {
	job := lorenzJob(b, 12_000, 0, `{}`)
	for b.Loop() {
		var archive Memory
		for start, reached := time.Now(), false; archive.Episode() < job.Episodes(); {
			Check(archive.Advance(b.Context(), job, func(kind.Event) {}))
			if !reached && Must(Must(job.Forecasts()).Results(&archive).Headline(report.Selection{})).R2 >= 0.98 {
				reached = true
				b.ReportMetric(time.Since(start).Seconds(), "s-to-0.98")
			}
		}
	}
}

func hourlyJob(rows int) *Job {
	r, file := rand.New(rand.NewPCG(1, 2)), []byte("time,load,temperature\n")
	var weather float64
	for hour := range rows + 24 {
		weather = 0.98*weather + r.NormFloat64()
		daily, load := math.Sin(2*math.Pi*float64(hour)/24), ""
		if hour < rows {
			load = fmt.Sprint((100+2*weather)*(2+daily*float64(min(1+hour/24%7, 3))/3) + 8*r.NormFloat64())
		}
		file = fmt.Appendf(file, "%s,%s,%f\n",
			time.Unix(int64(3600*hour), 0).UTC().Format(time.DateTime), load, weather)
	}
	s := Must(ParseSettings(kind.MustParse(`{"known": "temperature", "follow": true}`)))
	return Must(NewJob(s, kind.Inputs{Table: Must(ingest.Read(file, s.Options))}, parallel.NewPool(0)))
}

// Hourly rows with a known covariate and a horizon of 24, under default settings. An append is all
// that a worker computes for it: reading the data, redoing the last episode, and the forecast.
func BenchmarkHourly(b *testing.B) {
	var archive Memory
	b.Run("6000 rows", func(b *testing.B) {
		for b.Loop() {
			archive = Memory{}
			for job := hourlyJob(6000); archive.Episode() < job.Episodes(); {
				Check(archive.Advance(b.Context(), job, func(kind.Event) {}))
			}
		}
	})
	for _, rows := range []int{6001, 6099} {
		b.Run(fmt.Sprint("append row ", rows), func(b *testing.B) {
			for b.Loop() {
				job := hourlyJob(rows)
				Must(job.Issue(b.Context(),
					Must(job.Step(b.Context(), archive.checkpoint, func(kind.Event) {})).Checkpoint))
			}
		})
	}
}

// panelJob has 1,000 daily series, each with a week of its own.
func panelJob(days int) *Job {
	var all []table.Series
	for series := range 1000 {
		r, values := rand.New(rand.NewPCG(1, uint64(series))), make([]float64, days)
		for day := range values {
			values[day] = 50 + 10*math.Sin(float64(day%7+series)) + 2*r.NormFloat64()
		}
		all = append(all, table.Series{Key: []string{fmt.Sprint(series)}, Numbers: [][]float64{values}})
	}
	data := Must(table.New(table.Every(24*time.Hour, time.Unix(0, 0).UTC()), []string{"store"}, []string{"y"}, all...))
	s := Must(ParseSettings(kind.MustParse(`{"follow": true, "example_share": 0.03, "backtest_every": 71}`)))
	return Must(NewJob(s, kind.Inputs{Table: data}, parallel.NewPool(0)))
}

// A day is appended to each series of a panel. The settings that are set are those that its first 1,000 days get.
func BenchmarkPanel(b *testing.B) {
	var archive Memory
	for job := panelJob(1000); archive.Episode() < job.Episodes(); {
		Check(archive.Advance(b.Context(), job, func(kind.Event) {}))
	}
	for _, days := range []int{1001, 1099} {
		b.Run(fmt.Sprint("append day ", days), func(b *testing.B) {
			for b.Loop() {
				job := panelJob(days)
				Must(job.Issue(b.Context(),
					Must(job.Step(b.Context(), archive.checkpoint, func(kind.Event) {})).Checkpoint))
			}
		})
	}
}

// Three years of a shop's series, with 50 cutoffs and with none, in turn.
func BenchmarkCutoffs(b *testing.B) {
	data := Must(ingest.Read(Shop(0, 1100, 7), ingest.Options{}))
	var seconds [2]float64
	for b.Loop() {
		for i, windows := range []string{"windows=0", "windows=50"} {
			start := time.Now()
			s := Must(ParseSettings(ShopSettings(windows)))
			job := Must(NewJob(s, kind.Inputs{Table: data}, parallel.NewPool(0)))
			for archive := new(Memory); archive.Episode() < job.Episodes(); {
				Check(archive.Advance(b.Context(), job, func(kind.Event) {}))
			}
			seconds[i] += time.Since(start).Seconds()
		}
	}
	b.ReportMetric(seconds[1]/seconds[0], "times-one-fit")
}
