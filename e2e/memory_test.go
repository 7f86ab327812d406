package e2e

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"testing"

	"github.com/dustin/go-humanize"

	"github.com/prequel/prequel/internal/catalog"
	. "github.com/prequel/prequel/internal/fixture"
	"github.com/prequel/prequel/store"
)

// peakBytes is the most that a process has had in memory.
func peakBytes(t testing.TB, process *exec.Cmd) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", process.Process.Pid))
	if err != nil {
		t.Skip("only Linux tells a process's peak memory")
	}
	kibibytes := regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]
	return humanize.KiByte * Must(strconv.ParseFloat(string(kibibytes), 64))
}

// A panel's features take far more than the program does, so the estimate has to be right about them.
func TestTheEstimateOfMemoryIsNearWhatAServerTakes(t *testing.T) {
	file := []byte("store,date,y\n")
	for series := range 150 {
		for day := range 600 {
			file = fmt.Appendf(file, "s%d,%s,%.2f\n", series, Day(day), 50+10*math.Sin(float64(day*day+series)))
		}
	}
	c := newCluster(t, Database(t))
	server := c.serve()
	request := Quick(c.upload(file), "model=gru", "horizon=7", "episode=300", "chains=1", "chain_length=2",
		"backtest_every=50")
	estimate := float64(call[catalog.Estimate](c, "POST", "/jobs/estimate", request).MemoryBytes)
	if before := peakBytes(t, server); before > estimate/2 {
		t.Errorf("estimating %.0f MiB took %.0f", estimate/humanize.MiByte, before/humanize.MiByte)
	}
	c.results(call[store.Job](c, "POST", "/jobs", request).ID)
	if peak := peakBytes(t, server); peak > 1.25*estimate || peak < estimate/2 {
		t.Errorf("it took %.0f MiB, and the estimate is %.0f", peak/humanize.MiByte, estimate/humanize.MiByte)
	}
}
