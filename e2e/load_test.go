package e2e

import (
	"bytes"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"github.com/prequel/prequel/engine/simulate"
	. "github.com/prequel/prequel/internal/fixture"
	"github.com/prequel/prequel/store"
)

func (c cluster) listen(job string) *websocket.Conn {
	conn, reply, err := websocket.DefaultDialer.Dial(fmt.Sprintf("ws://%s/api/v1/jobs/%s/stream", c.address, job),
		http.Header{"Authorization": {"Bearer secret"}})
	Check(err)
	Check(reply.Body.Close())
	c.Cleanup(func() { _ = conn.Close() })
	return conn
}

func (c cluster) residentMiB() float64 {
	value := regexp.MustCompile(`\nprocess_resident_memory_bytes (.*)`).
		FindSubmatch(Must(c.try("GET", "/metrics", nil)))[1]
	return Must(strconv.ParseFloat(string(value), 64)) / (1 << 20)
}

// Two jobs keep every core busy for a minute, while 200 clients follow them and one of those never reads.
func BenchmarkTwoHundredListeners(b *testing.B) {
	c := newCluster(b, Database(b))
	c.serve()
	var jobs [2]string
	for i := range jobs {
		jobs[i] = call[store.Job](c, "POST", "/jobs",
			map[string]any{"preset": "lorenz96", "seed": i, "baselines": []string{}}).ID
	}
	c.listen(jobs[0])
	var listeners sync.WaitGroup
	var received atomic.Int64
	for i := range 199 {
		conn := c.listen(jobs[i%2])
		listeners.Go(func() {
			var e struct {
				Seq   int
				State store.State
			}
			for seq := 1; e.State != store.Cancelled; seq++ {
				if err := conn.ReadJSON(&e); err != nil || e.Seq != seq {
					b.Errorf("event %d came as %d, with %v", seq, e.Seq, err)
					return
				}
				received.Add(1)
			}
		})
	}

	var waits, memory []float64
	paths := []string{
		"/jobs", "/jobs/" + jobs[0], "/datasets", "/jobs/" + jobs[1] + "/events?after=100",
		"/jobs/" + jobs[0] + "/files",
	}
	for began := time.Now(); time.Since(began) < time.Minute; time.Sleep(20 * time.Millisecond) {
		start := time.Now()
		Must(c.try("GET", "/api/v1"+paths[len(waits)%len(paths)], nil))
		waits = append(waits, time.Since(start).Seconds()*1000)
		if len(waits)%20 == 0 {
			memory = append(memory, c.residentMiB())
		}
	}
	for _, job := range jobs {
		call[store.Job](c, "POST", "/jobs/"+job+"/cancel", nil)
	}
	listeners.Wait()
	slices.Sort(waits)
	b.ReportMetric(waits[len(waits)/2], "median-ms")
	b.ReportMetric(waits[len(waits)*99/100], "p99-ms")
	b.ReportMetric(slices.Max(memory[:len(memory)/2]), "early-MiB")
	b.ReportMetric(slices.Max(memory[len(memory)/2:]), "late-MiB")
	b.ReportMetric(float64(received.Load()), "events")
}

// Lorenz-96 on 120,000 rows, through the server. The sampler is small, so any growth in the server's work shows.
func BenchmarkLongSeries(b *testing.B) {
	c := newCluster(b, Database(b))
	c.serve()
	var file bytes.Buffer
	Check(simulate.Systems["lorenz96"].WriteCSV(b.Context(), &file, 120_000, 1))
	d := call[store.Dataset](c, "POST", "/datasets", file.Bytes())
	began := time.Now()
	job := call[store.Job](c, "POST", "/jobs", map[string]any{
		"preset": "lorenz96-smc", "dataset": d.ID, "islands": 1, "chains": 1, "chain_length": 8, "thin": 1,
		"max_stages": 3,
	})
	ends, memory, events := []float64{0}, 0.0, 0
	for conn := c.listen(job.ID); len(ends) <= job.Progress.Episodes; events++ {
		var e struct{ Type string }
		Check(conn.ReadJSON(&e))
		if e.Type == "episode" {
			ends, memory = append(ends, time.Since(began).Seconds()), max(memory, c.residentMiB())
		}
	}
	last := len(ends) - 1
	b.ReportMetric(ends[last]/ends[100], "times-the-first-100")
	b.ReportMetric((ends[last/2+100]-ends[last/2-100])/200, "middle-s/episode")
	b.ReportMetric((ends[last]-ends[last-200])/200, "late-s/episode")
	b.ReportMetric(memory, "MiB")
	for name, path := range map[string]string{
		"page-ms": "/jobs/" + job.ID, "charts-ms": "/api/v1/jobs/" + job.ID + "/charts",
	} {
		start := time.Now()
		Must(c.try("GET", path, nil))
		b.ReportMetric(time.Since(start).Seconds()*1000, name)
	}
	start := time.Now()
	for conn := c.listen(job.ID); events > 0; events-- {
		_, _, err := conn.ReadMessage()
		Check(err)
	}
	b.ReportMetric(time.Since(start).Seconds()*1000, "replay-ms")
}
