package e2e

import (
	"bytes"
	"database/sql"
	"net/http"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	. "github.com/prequel/prequel/internal/fixture"
	"github.com/prequel/prequel/store"
)

func TestOldDataIsDroppedOnlyAfterADryRun(t *testing.T) {
	s := newSession(t)
	d := call[store.Dataset](s.client, "POST", "/datasets?name=Weir", River(200))
	call[any](s.client, "POST", "/datasets/"+d.ID+"/rows?name=monday.csv", River(201))
	db := Must(sql.Open("sqlite3", filepath.Join(s.folder, "prequel.db")+"?_busy_timeout=10000"))
	Must(db.ExecContext(t.Context(), `UPDATE uploads SET created_at = created_at - 100 * 86400000`))
	Check(db.Close())

	s.open("/datasets")
	s.click(`.title [href="/storage"]`)
	s.awaitText("main", "Weir")
	s.click(`[value="uploads"]`)
	s.click("#count")
	s.awaitText("#pruned", "Nothing of that age")
	s.replace("#days", "90")
	s.click("#count")
	s.awaitText("#pruned", "This would drop 1 uploaded file")
	Must(s.client.try("GET", "/api/v1/datasets/"+d.ID+"/uploads/2", nil))
	s.click("#drop")
	s.awaitText("#pruned", "Dropped 1 uploaded file")
	s.clickOn("table a", "Weir")
	s.awaitText(".history", "monday.csv (pruned)")
	s.awaitText("main", "201 rows")
}

func TestAFullDiskShowsEverywhereAndStopsTheHeartbeat(t *testing.T) {
	t.Parallel()
	limit := Program(t, "prlimit")
	c, site := newCluster(t, filepath.Join(t.TempDir(), "prequel.db")), NewSite(t)
	server := c.serve(append(allowing(site), "--heartbeat", site.URL+"/beat", "--heartbeat-every", "100ms")...)
	d := call[store.Dataset](c, "POST", "/datasets", River(200, 1, 1, 1))
	job := c.await(call[store.Job](c, "POST", "/jobs", RiverSettings(d.ID)).ID, 1<<30)
	for _, level := range []int{400, 500} {
		call[any](c, "POST", "/jobs/"+job.ID+"/alerts", fields{"above": level, "webhook": site.URL + "/hooks/all"})
	}
	site.AwaitVisits("/beat", http.StatusOK, 2)

	Execute(t, ".", limit, "--pid", strconv.Itoa(server.Process.Pid), "--fsize=1:")
	if _, err := c.try("POST", "/api/v1/datasets/"+d.ID+"/rows", River(201, 1, 1, 1)); err == nil {
		t.Fatal("rows were taken in")
	}
	told := site.AwaitVisits("/hooks/all", http.StatusOK, 1)
	beats := len(site.Visits("/beat", http.StatusOK))
	_, health := c.try("GET", "/healthz", nil)
	if !bytes.Contains(told[0].Body, []byte(`"disk.full"`)) || health == nil ||
		!strings.Contains(call[struct{ Trouble string }](c, "GET", "/forecasts", nil).Trouble, "full") ||
		!bytes.Contains(Must(c.try("GET", "/metrics", nil)), []byte(`prequel_disk_state{state="full"} 1`)) {
		t.Errorf("the message is %s, and the health %v", told[0].Body, health)
	}
	time.Sleep(time.Second)
	if more := len(site.Visits("/beat", http.StatusOK)) - beats; more > 1 {
		t.Errorf("%d more heartbeats came", more)
	}

	Execute(t, ".", limit, "--pid", strconv.Itoa(server.Process.Pid), "--fsize=unlimited:")
	if told = site.AwaitVisits("/hooks/all", http.StatusOK, 2); !bytes.Contains(told[1].Body, []byte(`"disk.ok"`)) {
		t.Errorf("the next message is %s", told[1].Body)
	}
	site.AwaitVisits("/beat", http.StatusOK, beats+2)
	call[any](c, "POST", "/datasets/"+d.ID+"/rows", River(201, 1, 1, 1))
}
