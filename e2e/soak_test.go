package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat"

	. "github.com/prequel/prequel/internal/fixture"
	"github.com/prequel/prequel/store"
)

// deployment is a river that a source fetches, and five shops that a program appends. Each has a following job.
type deployment struct {
	cluster
	site         *Site
	river, shops store.Job
}

const firstDays = 200

// salesOn has the shops' rows for some days. Another edition has other values.
func salesOn(from, to, edition int) []byte {
	file := []byte("date,shop,sales\n")
	for day := from; day < to; day++ {
		r := rand.New(rand.NewPCG(uint64(day), uint64(edition)))
		for shop := range 5 {
			file = fmt.Appendf(file, "%s,s%d,%d\n", Day(day), shop, 20+3*(day%7)+r.IntN(10))
		}
	}
	return file
}

func newDeployment(c cluster, site *Site) deployment {
	d := deployment{cluster: c, site: site, river: c.watchRiver(site, "P1D")}
	sales := call[store.Dataset](c, "POST", "/datasets", salesOn(0, firstDays, 0))
	d.shops = call[store.Job](c, "POST", "/jobs", fields{"dataset": sales.ID, "horizon": 7, "follow": true})
	c.await(d.shops.ID, 1<<30)
	for _, rule := range []fields{{"above": 40}, {"surprise": 0.001}} {
		rule["webhook"] = site.URL + "/hooks/all"
		call[store.Alert](c, "POST", "/jobs/"+d.river.ID+"/alerts", rule)
	}
	return d
}

// passDay goes from the day's rows to the readers' answers. Once a month, a sale of ten days before is corrected.
func (d deployment) passDay(day int) {
	d.site.Publish("/open/flow.csv", River(day+1, 1, float64(day%20), 1))
	call[any](d.cluster, "POST", "/datasets/"+d.river.Dataset+"/source/fetch", nil)
	call[any](d.cluster, "POST", "/datasets/"+d.shops.Dataset+"/rows", salesOn(day, day+1, 0))
	if day%30 == 0 {
		call[any](d.cluster, "POST", "/datasets/"+d.shops.Dataset+"/rows?revise=true", salesOn(day-10, day-9, 1))
	}
	Eventually("the day's forecasts", func() bool {
		for _, entry := range call[board](d.cluster, "GET", "/forecasts", nil).Forecasts {
			if !entry.UpToDate || !strings.HasPrefix(entry.Times[0], Day(day+1)) {
				return false
			}
		}
		return true
	})
	Must(d.try("GET", "/api/v1/jobs/"+d.shops.ID+"/files/forecast.csv", nil))
	if day%7 == 0 {
		Must(d.try("GET", "/api/v1/jobs/"+d.shops.ID+"/skill?source=issued", nil))
		Must(d.try("GET", "/api/v1/jobs/"+d.river.ID+"/changes", nil))
	}
}

func (d deployment) storedKiB() (total float64) {
	usage := call[store.Usage](d.cluster, "GET", "/storage", nil)
	for _, dataset := range usage.Datasets {
		total += float64(dataset.Uploads+dataset.Rows) / 1024
	}
	for _, job := range usage.Jobs {
		total += float64(job.Checkpoints+job.Issued+job.Results) / 1024
	}
	return total
}

// The server is killed at the start of each quarter. TEST_POSTGRES chooses the database, as for the tests.
func BenchmarkThreeYears(b *testing.B) {
	const month, months = 30, 37
	c, site := newCluster(b, Database(b)), NewSite(b)
	server := c.serve(allowing(site)...)
	d := newDeployment(c, site)
	for m := range months {
		if m%3 == 0 {
			kill(server)
			server = c.serve(allowing(site)...)
		}
		var milliseconds, memory []float64
		before := d.storedKiB()
		for day := range month {
			start := time.Now()
			d.passDay(firstDays + m*month + day)
			milliseconds = append(milliseconds, time.Since(start).Seconds()*1000)
			memory = append(memory, c.residentMiB())
		}
		if m%12 == 0 {
			b.ReportMetric(stat.Mean(milliseconds, nil), fmt.Sprintf("month%02d-ms/day", m+1))
			b.ReportMetric(slices.Max(memory), fmt.Sprintf("month%02d-MiB", m+1))
			b.ReportMetric((d.storedKiB()-before)/month, fmt.Sprintf("month%02d-KiB/day", m+1))
		}
	}
	b.ReportMetric(d.storedKiB()/1024, "stored-MiB")
}

// BenchmarkRoutes times each page and each route that reads, on some series of 500 days, just after a restart.
func BenchmarkRoutes(b *testing.B) {
	for _, series := range []int{100, 1000} {
		c := newCluster(b, Database(b))
		server := c.serve()
		file := []byte("date,shop,sales\n")
		for i := range series * 500 {
			file = fmt.Appendf(file, "%s,s%d,%d\n", Day(i%500), i/500, 20+3*(i%500%7)+rand.IntN(10))
		}
		dataset := call[store.Dataset](c, "POST", "/datasets", file).ID
		job := c.await(call[store.Job](c, "POST", "/jobs", fields{"dataset": dataset, "follow": true}).ID, 1<<30).ID
		call[any](c, "GET", "/jobs/"+job+"/series", nil)
		kill(server)
		c.serve()
		paths := strings.Fields("/jobs/J /jobs/J/series /datasets/D /board /jobs /datasets /storage /metrics")
		for _, route := range strings.Fields(`forecasts datasets/D/preview?column=sales datasets/D/roles
			datasets/D/sheet datasets/D/holidays?column=sales jobs/J/forecast jobs/J/skill
			jobs/J/skill?series=s1 jobs/J/scores jobs/J/charts
			jobs/J/backtest jobs/J/why jobs/J/future jobs/J/surprises jobs/J/series jobs/J/files jobs/J/events
			jobs/J/files/forecast.csv jobs/J/files/backtest.csv jobs/J/files/issued.csv`) {
			paths = append(paths, "/api/v1/"+route)
		}
		for _, path := range paths {
			start := time.Now()
			Must(c.try("GET", strings.NewReplacer("J", job, "D", dataset).Replace(path), nil))
			fmt.Printf("%5d series %6d ms  %s\n", series, time.Since(start).Milliseconds(), path)
		}
	}
}
