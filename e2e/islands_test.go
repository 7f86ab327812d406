//go:build unix

package e2e

import (
	"database/sql"
	"fmt"
	"os/exec"
	"syscall"
	"testing"
	"time"

	. "github.com/prequel/prequel/internal/fixture"
	"github.com/prequel/prequel/store"
)

// count returns the number that a query of the cluster's PostgreSQL gives.
func (c cluster) count(query string) (number int) {
	db := Must(sql.Open("pgx", c.database))
	defer func() { Check(db.Close()) }()
	Check(db.QueryRowContext(c.Context(), query).Scan(&number))
	return number
}

// addHelper starts a worker, and returns once it is idle. No other may be.
func (c cluster) addHelper() *exec.Cmd {
	const idle = `SELECT count(*) FROM helpers WHERE idle_until > extract(epoch FROM now()) * 1000`
	Eventually("the other helpers to go", func() bool { return c.count(idle) == 0 })
	worker := c.start("worker", "--threads=1", "--lease=1s")
	Eventually("a helper", func() bool { return c.count(idle) == 1 })
	return worker
}

func TestWorkersShareIslandsToTheSameBytesThoughOneDiesAndOneFreezes(t *testing.T) {
	// The helper takes the first offer, and the job's own worker the last.
	const firstOffer = `SELECT count(*) FROM subtasks WHERE ticket = (SELECT min(ticket) FROM subtasks) AND `
	submit := func(c cluster) string {
		request := Quick(c.upload(Catchment(0, 1500)), "islands=4", "chains=1", "thin=30", "hidden=16")
		return call[store.Job](c, "POST", "/jobs", request).ID
	}
	shared, single := newCluster(t, Postgres(t)), newCluster(t, SQLite(t))
	shared.serve("--threads=1", "--share-after=0s")
	job := submit(shared)
	awaitOffer := func(state string) {
		Eventually("an island for which "+state, func() bool { return shared.count(firstOffer+state) > 0 })
	}
	shared.await(job, 1)

	helper := shared.addHelper()
	awaitOffer("outcome IS NOT NULL")
	awaitOffer("is_taken AND outcome IS NULL")
	kill(helper)
	helper = shared.addHelper()
	awaitOffer("is_taken AND outcome IS NULL")
	Check(helper.Process.Signal(syscall.SIGSTOP))
	shared.await(job, shared.job(job).Progress.Episode+1)
	Check(helper.Process.Signal(syscall.SIGCONT))

	single.serve()
	if shared.results(job) != single.results(submit(single)) {
		t.Error("the results differ from those of one process")
	}
	if left := shared.count(`SELECT count(*) FROM subtasks`); left > 1 { // The frozen one may have held its own.
		t.Errorf("%d subtasks are left", left)
	}
}

func TestWorkersLeaveShortEpisodesInOneProcess(t *testing.T) {
	c := newCluster(t, Postgres(t))
	c.serve("--no-jobs")
	for range 2 {
		c.start("worker", "--threads=1", "--share-after=1h")
	}
	Eventually("two helpers", func() bool { return c.count(`SELECT count(*) FROM helpers`) == 2 })
	c.results(call[store.Job](c, "POST", "/jobs", Quick(c.upload(Catchment(0, 600)), "islands=4")).ID)
	if size := c.count(`SELECT pg_relation_size('subtasks')`); size > 0 {
		t.Error("an island has been offered")
	}
}

// BenchmarkTwoWorkers needs PostgreSQL. Each worker has one thread.
func BenchmarkTwoWorkers(b *testing.B) {
	for workers := 1; workers <= 2; workers++ {
		c := newCluster(b, Postgres(b))
		processes := []*exec.Cmd{c.serve("--no-jobs")}
		for range workers {
			processes = append(processes, c.start("worker", "--threads=1"))
		}
		request := Quick(c.upload(Catchment(0, 1000)), "islands=4", "hidden=32", "chain_length=16", "thin=40")
		start := time.Now()
		c.await(call[store.Job](c, "POST", "/jobs", request).ID, 1<<30)
		b.ReportMetric(time.Since(start).Seconds(), fmt.Sprintf("s/%d-workers", workers))
		for _, process := range processes {
			kill(process)
		}
	}
}
