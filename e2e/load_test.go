package e2e

import (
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

	. "github.com/prequel/prequel/internal/fixture"
	"github.com/prequel/prequel/store"
)

func (c cluster) listen(job string) *websocket.Conn {
	conn, reply, err := websocket.DefaultDialer.Dial(fmt.Sprintf("ws://%s/api/v1/jobs/%s/stream", c.address, job), http.Header{"Authorization": {"Bearer secret"}})
	Check(err)
	Check(reply.Body.Close())
	c.Cleanup(func() { _ = conn.Close() })
	return conn
}

func (c cluster) residentMiB() float64 {
	value := regexp.MustCompile(`\nprocess_resident_memory_bytes (.*)`).FindSubmatch(Must(c.try("GET", "/metrics", nil)))[1]
	return Must(strconv.ParseFloat(string(value), 64)) / (1 << 20)
}

// Two jobs keep every core busy for a minute, while 200 clients follow them and one of those never reads.
func BenchmarkTwoHundredListeners(b *testing.B) {
	c := newCluster(b, Database(b))
	c.serve()
	var jobs [2]string
	for i := range jobs {
		jobs[i] = call[store.Job](c, "POST", "/jobs", map[string]any{"preset": "lorenz96", "seed": i, "baselines": []string{}}).ID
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
	paths := []string{"/jobs", "/jobs/" + jobs[0], "/datasets", "/jobs/" + jobs[1] + "/events?after=100", "/jobs/" + jobs[0] + "/files"}
	for began := time.Now(); time.Since(began) < time.Minute; time.Sleep(20 * time.Millisecond) {
		start := time.Now()
		Must(c.try("GET", "/api/v1"+paths[len(waits)%len(paths)], nil))
		if waits = append(waits, time.Since(start).Seconds()*1000); len(waits)%20 == 0 {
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
