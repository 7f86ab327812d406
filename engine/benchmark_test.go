package engine

import (
	"testing"

	"github.com/prequel/prequel/engine/dataset"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/settings"
)

// One operation is the sixth episode of the lorenz96 preset, with all its scoring, on every core.
func BenchmarkLorenzEpisode(b *testing.B) {
	must := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	s, err := ParseSettings(settings.Values{"preset": settings.Literal("lorenz96")})
	must(err)
	file, err := PresetData(b.Context(), s.Preset)
	must(err)
	table, err := dataset.Read(file, s.Options)
	must(err)
	job, err := NewJob(s, table, parallel.NewPool(0))
	must(err)
	var archive Memory
	for range 5 {
		must(archive.Advance(b.Context(), job, func(Event) {}))
	}
	for b.Loop() {
		_, err := job.Step(b.Context(), archive.checkpoint, func(Event) {})
		must(err)
	}
}
