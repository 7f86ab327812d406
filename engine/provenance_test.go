package engine

import (
	"testing"

	"github.com/prequel/prequel/engine/kind"
	"github.com/prequel/prequel/engine/parallel"
	. "github.com/prequel/prequel/internal/fixture"
)

func TestProvenanceNamesEveryProgramThatTookAStep(t *testing.T) {
	t.Parallel()
	job := Must(NewJob(Must(ParseSettings(kind.MustParse(`{"preset": "pendulum"}`))), kind.Inputs{},
		parallel.NewPool(1)))
	archive := new(Memory)
	for range 2 {
		Check(archive.Advance(t.Context(), job, func(kind.Event) {}))
	}
	if got := Must(job.provenanceOf(archive)); got != job.Provenance() {
		t.Errorf("%+v", got)
	}
	archive.results[0][programPart] = []byte(`{"version": "~old", "code_path": "` + CodePath() + `"}`)
	if got := Must(job.provenanceOf(archive)); got.Version != Version()+" and ~old" || got.CodePath != CodePath() {
		t.Errorf("%+v", got)
	}
}
