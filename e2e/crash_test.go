//go:build unix

package e2e

import (
	"errors"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	. "github.com/prequel/prequel/internal/fixture"
	"github.com/prequel/prequel/store"
)

func TestManyKillsLoseNothing(t *testing.T) {
	c, moments := newCluster(t, Database(t)), rand.New(rand.NewPCG(1, 2))
	server := c.serve("--lease=1s")
	request := Quick(c.upload(Catchment(0, 3000)))
	submit := func() store.Job { return call[store.Job](c, "POST", "/jobs", request) }
	want, jobs := c.results(submit().ID), []store.Job{submit()}
	wanted := 15
	if store.IsShared(c.database) { // There each kill costs a wait for the lease.
		wanted = 9
	}
	for kills := 0; kills < wanted; {
		job := &jobs[len(jobs)-1]
		*job = c.await(job.ID, c.job(job.ID).Progress.Episode+1)
		time.Sleep(time.Duration(moments.Float64() * float64(60*time.Millisecond)))
		*job = c.job(job.ID)
		if !job.State.Active() {
			jobs = append(jobs, submit())
			continue
		}
		kill(server)
		kills++
		if kills%3 == 0 { // Also while it starts.
			server = c.launchServer()
			time.Sleep(time.Duration(moments.Float64() * float64(80*time.Millisecond)))
			kill(server)
		}
		server = c.serve("--lease=1s")
		if c.job(job.ID).Progress.Episode < job.Progress.Episode {
			t.Fatalf("episode %d was lost", job.Progress.Episode)
		}
	}
	for _, job := range jobs {
		if c.results(job.ID) != want {
			t.Errorf("job %s differs from one that ran undisturbed", job.ID)
		}
	}
}

func TestCtrlCHandsAJobBackInTheMiddleOfAStage(t *testing.T) {
	c := newCluster(t, Database(t))
	server := c.serve("--lease=1h")
	job := call[store.Job](c, "POST", "/jobs", Quick(c.upload(Catchment(0, 150)), "thin=10000", "chain_length=400"))
	Eventually("the job to start", func() bool { return c.job(job.ID).State == store.Running })
	Check(server.Process.Signal(os.Interrupt))
	Check(server.Wait())
	db := Must(store.Open(t.Context(), c.database))
	defer func() { Check(db.Close()) }()
	if census := Must(db.Census(t.Context())); census.Leased != 0 || !Must(db.AnyWaiting(t.Context(), store.LongLane)) {
		t.Errorf("%+v", census)
	}
}

func TestWorkersFinishASweepThoughOneDiesAndOneFreezes(t *testing.T) {
	sweep := func(c cluster) []store.Job {
		return call[store.Experiment](c, "POST", "/experiments", map[string]any{
			"settings": Quick(c.upload(Catchment(0, 1500))), "grid": map[string]any{"hidden": []int{3, 4}},
			"seeds": []int{1, 2},
		}).Jobs
	}
	shared, single := newCluster(t, Postgres(t)), newCluster(t, SQLite(t))
	shared.serve("--no-jobs")
	jobs := sweep(shared)
	// Each worker is alone when it is struck, so it surely holds a job.
	startWorker := func() *exec.Cmd {
		progress := func() (episodes int) {
			for _, job := range jobs {
				episodes += shared.job(job.ID).Progress.Episode
			}
			return episodes
		}
		before, worker := progress(), shared.start("worker", "--threads=1", "--lease=2s")
		Eventually("the worker to get on", func() bool { return progress() > before+3 })
		return worker
	}
	frozen := startWorker()
	Check(frozen.Process.Signal(syscall.SIGSTOP))
	held := slices.IndexFunc(jobs, func(job store.Job) bool { return shared.job(job.ID).State == store.Running })
	reached := shared.job(jobs[held].ID).Progress.Episode
	kill(startWorker())
	startWorker()
	shared.await(jobs[held].ID, reached+3)
	Check(frozen.Process.Signal(syscall.SIGCONT))

	single.serve()
	for i, job := range sweep(single) {
		if shared.results(jobs[i].ID) != single.results(job.ID) {
			t.Errorf("%s differs between the databases", job.Name)
		}
	}
}

// Root may write anywhere, so it restores as nobody.
func TestABackupRestoresFromAReadOnlyFolder(t *testing.T) {
	database, folder := Database(t), Must(os.MkdirTemp("", "prequel-backup"))
	backups, writable := filepath.Join(folder, "backups"), filepath.Join(folder, "writable")
	Check(errors.Join(os.Mkdir(backups, 0o700), os.Mkdir(writable, 0o700)))
	t.Cleanup(func() { Check(errors.Join(os.Chmod(backups, 0o700), os.RemoveAll(folder))) })
	// A stopped server's own file is in WAL mode, as earlier backups of PostgreSQL are.
	for _, address := range []string{database, filepath.Join(backups, "server.db")} {
		Check(Must(store.Open(t.Context(), address)).Close())
	}
	Check(store.Backup(t.Context(), database, filepath.Join(backups, "backup.db")))
	if header := Must(os.ReadFile(filepath.Join(backups, "backup.db"))); header[18] != 1 || header[19] != 1 {
		t.Error("the backup is in WAL mode")
	}

	program := filepath.Join(folder, "prequel")
	Check(os.WriteFile(program, Must(os.ReadFile(binary())), 0o700))
	Check(errors.Join(os.Chmod(program, 0o755), os.Chmod(folder, 0o755), os.Chmod(writable, 0o777),
		os.Chmod(backups, 0o555)))
	for _, name := range []string{"backup.db", "server.db"} {
		Check(os.Chmod(filepath.Join(backups, name), 0o444))
		restore := exec.CommandContext(t.Context(), program, "restore", filepath.Join(backups, name),
			"--database", name)
		restore.Dir = writable
		if os.Geteuid() == 0 {
			restore.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
		}
		if said, err := restore.CombinedOutput(); err != nil {
			t.Errorf("%s: %s", name, said)
		}
	}
}
