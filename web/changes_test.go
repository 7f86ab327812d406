package web

import (
	"math"
	"testing"

	"github.com/prequel/prequel/handlers"
	"github.com/prequel/prequel/internal/catalog"
	. "github.com/prequel/prequel/internal/fixture"
)

func TestAChangeIsPutDownToItsCause(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	job := s.river()
	path := "/jobs/" + job.ID + "/changes"
	s.expect(s.send("GET", handlers.APIPrefix+path, nil), 409, "nothing_earlier")
	meanOf := func(lead int) float64 { return numberOf(recordsOf(s.download(job, "forecast.csv"))[lead]["mean"]) }
	before := meanOf(2)
	s.feed(job, River(201, 1, 11, 1))
	c := call[catalog.Changes](s, "GET", path, nil).Changes[0]
	if len(c.Times) != 2 || c.Times[1] != midnight(202) {
		t.Fatalf("got %+v", c)
	}
	// Ten more of rain bring twenty more of flow. The tolerance is the error of a slope learned from 200 days.
	if math.Abs(c.Inputs[1]-20) > 2 || c.Inputs[0] != 0 || math.Abs(c.Observations[1])+math.Abs(c.Learning[1]) > 1 {
		t.Errorf("got %+v", c)
	}
	if sum := c.Observations[1] + c.Inputs[1] + c.Learning[1]; math.Abs(before+sum-meanOf(1)) > 1e-3 {
		t.Errorf("%g and %g do not make %g", before, sum, meanOf(1))
	}
	entry := call[board](s, "GET", "/forecasts", nil).Forecasts[0]
	if !entry.UpToDate || math.Abs(float64(entry.Mean[1])-meanOf(1)) > 0.5 {
		t.Errorf("the board has %+v", entry)
	}
}

func TestAChangeIsNotHiddenByASecondFileAnUndoOrALongAppend(t *testing.T) {
	t.Parallel()
	Slow(t)
	s := newServer(t)
	job := s.river()
	changes := func() catalog.Changes { return call[catalog.Changes](s, "GET", "/jobs/"+job.ID+"/changes", nil) }
	s.feed(job, River(200, 1, 11, 1))
	s.feed(job, River(200, 1, 11, 2))
	c := changes()
	if c.Since != 1 || c.Changes[0].Inputs[1] < 15 || len(c.Versions) != 2 ||
		!c.SinceTime.Equal(c.Versions[1].CreatedAt) {
		t.Errorf("after a second file: %+v", c)
	}

	call[any](s, "POST", "/datasets/"+job.Dataset+"/rollback?version=1", nil)
	s.finish(job)
	if c := changes(); c.Since != 3 || c.Changes[0].After[1]-c.Changes[0].Before[1] > -15 {
		t.Errorf("after an undo: %+v", c)
	}

	s.feed(job, River(210, 1, 1, 1))
	c = changes()
	if c.Since != 4 || len(c.Changes) != 0 || len(c.Apart) != 1 {
		t.Fatalf("after ten days at once: %+v", c)
	}
	apart := c.Apart[0]
	if len(apart.Times) != 6 || apart.Times[2] != midnight(202) || apart.Times[3] != midnight(210) ||
		!(apart.Before[2] > 0 && apart.Observed[2] > 0 && apart.After[3] > 0) {
		t.Errorf("got %+v", apart)
	}
	s.feed(job, River(211, 1, 1, 1))
	if c := changes(); c.Since != 5 || len(c.Changes) != 1 {
		t.Errorf("a day after that: %+v", c)
	}
}

func TestAChangeIsNotMeasuredFromAFileThatWasUndoneEarlier(t *testing.T) {
	t.Parallel()
	Slow(t)
	s := newServer(t)
	job := s.river()
	s.feed(job, River(200, 1, 11, 1))
	s.feed(job, River(200, 1, 30, 1))
	call[any](s, "POST", "/datasets/"+job.Dataset+"/rollback", nil)
	s.finish(job)
	s.feed(job, River(200, 1, 11, 2))
	if c := call[catalog.Changes](s, "GET", "/jobs/"+job.ID+"/changes", nil); c.Since != 1 {
		t.Errorf("it starts from version %d", c.Since)
	}
}
