package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"testing"

	. "github.com/prequel/prequel/internal/fixture"
	"github.com/prequel/prequel/store"
)

// cluster is some real processes on one database, and a client of the server among them.
type cluster struct {
	testing.TB
	database, address string
}

func newCluster(t testing.TB, database string) cluster {
	listener := Must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))
	Check(listener.Close())
	return cluster{t, database, listener.Addr().String()}
}

func (c cluster) start(args ...string) *exec.Cmd {
	process := exec.CommandContext(c.Context(), binary(),
		append(args, "--database", c.database, "--log-level", "error")...)
	process.Stderr = c.Output()
	Check(process.Start())
	c.Cleanup(func() { kill(process) })
	return process
}

func kill(process *exec.Cmd) {
	_ = process.Process.Kill()
	_ = process.Wait()
}

func (c cluster) launchServer(flags ...string) *exec.Cmd {
	return c.start(append([]string{"serve", "--addr", c.address, "--token", "secret"}, flags...)...)
}

// serve returns once the server answers.
func (c cluster) serve(flags ...string) *exec.Cmd {
	server := c.launchServer(flags...)
	Eventually("the server to start", func() bool {
		_, err := c.try("GET", "/healthz", nil)
		return err == nil
	})
	return server
}

func (c cluster) try(method, path string, body []byte) ([]byte, error) {
	request := Must(http.NewRequestWithContext(context.Background(), method, "http://"+c.address+path,
		bytes.NewReader(body)))
	request.Header.Set("Authorization", "Bearer secret")
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = reply.Body.Close() }()
	content, err := io.ReadAll(reply.Body)
	if reply.StatusCode >= 300 {
		err = fmt.Errorf("%s %s: %s", method, path, content)
	}
	return content, err
}

// call sends bytes as they are, and any other body as JSON.
func call[T any](c cluster, method, path string, body any) (value T) {
	data, isBytes := body.([]byte)
	if !isBytes && body != nil {
		data = Must(json.Marshal(body))
	}
	Check(json.Unmarshal(Must(c.try(method, "/api/v1"+path, data)), &value))
	return value
}

// upload returns the setting that names the new dataset.
func (c cluster) upload(file []byte) string {
	return "dataset=" + call[store.Dataset](c, "POST", "/datasets", file).ID
}

func (c cluster) job(id string) store.Job { return call[store.Job](c, "GET", "/jobs/"+id, nil) }

// await returns a job once it has finished an episode, or has ended.
func (c cluster) await(id string, episode int) (job store.Job) {
	Eventually("job "+id, func() bool {
		job = c.job(id)
		return job.Progress.Episode >= episode || !job.State.Active()
	})
	return job
}

// results waits for a job to succeed, checks its events, and returns its tables.
func (c cluster) results(id string) (tables string) {
	c.Helper()
	job := c.await(id, 1<<30)
	if job.State != store.Succeeded {
		c.Fatalf("%+v", job)
	}
	seq, episodes := 0, 0
	for more := true; more; {
		page := call[struct{ Events []event }](c, "GET", fmt.Sprintf("/jobs/%s/events?after=%d", id, seq), nil).Events
		for _, e := range page {
			seq++
			if e.Seq != seq {
				c.Fatalf("event %d has the number %d", seq, e.Seq)
			} else if e.Type == "episode" {
				episodes++
			}
		}
		more = len(page) > 0
	}
	if episodes != job.Progress.Episodes {
		c.Errorf("%d events for %d episodes", episodes, job.Progress.Episodes)
	}
	for _, name := range []string{"posterior.csv", "metrics.csv", "stages.csv", "backtest.csv", "forecast.csv"} {
		tables += string(Must(c.try("GET", "/api/v1/jobs/"+id+"/files/"+name, nil)))
	}
	return tables
}

type event struct {
	Seq  int
	Type string
}
