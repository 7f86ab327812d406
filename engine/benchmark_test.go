package engine

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/prequel/prequel/engine/dataset"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/settings"
	. "github.com/prequel/prequel/internal/fixture"
)

// One operation is the sixth episode of the lorenz96 preset, with all its scoring, on every core.
func BenchmarkLorenzEpisode(b *testing.B) {
	s := Must(ParseSettings(settings.Values{"preset": settings.Literal("lorenz96")}))
	job := Must(NewJob(s, Inputs{Table: Must(dataset.Read(Must(OwnData(b.Context(), s, Attachment{})), s.Options))}, parallel.NewPool(0)))
	var archive Memory
	for range 5 {
		Check(archive.Advance(b.Context(), job, func(Event) {}))
	}
	for b.Loop() {
		Must(job.Step(b.Context(), archive.checkpoint, func(Event) {}))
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
		file = fmt.Appendf(file, "%s,%s,%f\n", time.Unix(int64(3600*hour), 0).UTC().Format(time.DateTime), load, weather)
	}
	s := Must(ParseSettings(settings.Values{"known": settings.Literal("temperature")}))
	return Must(NewJob(s, Inputs{Table: Must(dataset.Read(file, s.Options))}, parallel.NewPool(0)))
}

// Hourly rows with a known covariate and a horizon of 24, under default settings. An append is all
// that a worker computes for it: reading the data, redoing the last episode, and the forecast.
func BenchmarkHourly(b *testing.B) {
	var archive Memory
	b.Run("6000 rows", func(b *testing.B) {
		for b.Loop() {
			archive = Memory{}
			for job := hourlyJob(6000); archive.Episode() < job.Episodes(); {
				Check(archive.Advance(b.Context(), job, func(Event) {}))
			}
		}
	})
	for _, rows := range []int{6001, 6099} {
		b.Run(fmt.Sprint("append row ", rows), func(b *testing.B) {
			for b.Loop() {
				job := hourlyJob(rows)
				Must(job.Issue(b.Context(), Must(job.Step(b.Context(), archive.checkpoint, func(Event) {})).Checkpoint))
			}
		})
	}
}
