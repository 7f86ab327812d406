package e2e

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"gonum.org/v1/gonum/stat/distuv"

	. "github.com/prequel/prequel/internal/fixture"
)

// tillExport has a row for each sale of 120 days. Each of two stores sells 20 teas and 4 cakes a day.
func tillExport() []byte {
	r := rand.New(rand.NewPCG(1, 2))
	file := []byte("time,store,item,quantity\n")
	for day := range 120 {
		for _, store := range []string{"North", "South"} {
			for i, item := range []string{"Tea", "Cake"} {
				for range int(distuv.Poisson{Lambda: []float64{20, 4}[i], Src: r}.Rand()) {
					clock := fmt.Sprintf("%02d:%02d:%02d", 8+r.IntN(10), r.IntN(60), r.IntN(60))
					file = fmt.Appendf(file, "%s %s,%s,%s,1\n", Day(day), clock, store, item)
				}
			}
		}
	}
	return file
}

func TestATillsExportBecomesAnOrderQuantity(t *testing.T) {
	s := newSession(t)
	s.upload("till.csv", tillExport())
	s.clickOn("#choices button", "for each day and store and item")
	s.click(`#planning [name="group"]`)
	s.click(`#planning [name="group store"]`)
	s.click("#suggest")
	s.awaitText("#suggestion", "does not stand out")
	s.click("#start .primary")
	s.awaitText("h1 .badge", "Succeeded")

	s.click("#all-series")
	s.awaitText("#count", "7 series")
	s.click("#groups a")
	s.awaitText("#count", "2 series")
	s.click(`tbody a[href*="within=store%3DSouth"]`)
	s.awaitText("#groups", "store=South")
	s.typeIn("#search", "tea")
	s.awaitText("#count", "1 series")
	s.do(chromedp.EmulateViewport(380, 800))
	s.expectNoSidewaysScrolling()
	s.click("tbody th a")

	s.awaitValue("#series", "South / Tea")
	s.fill("#lead-time", "5")
	s.click("#order summary")
	s.typeIn("#stock", "30")
	s.awaitText("#quantity-detail", Day(124))
	s.await(`parseInt(document.querySelector("#quantity-detail").innerText) - 30 ===
		Number(document.querySelector("#quantity").innerText)`)
	// Five days are Poisson with a mean of 100, whose 95% point is 117. The level is known to about 4%.
	if quantity := Must(strconv.ParseFloat(strings.TrimSpace(s.text("#quantity")), 64)); math.Abs(quantity-87) > 12 {
		t.Errorf("the order is of %g", quantity)
	}
	if totals := string(s.download(`#order [data-file="totals.csv"]`, "totals.csv")); !strings.Contains(totals,
		Day(124)) {
		t.Errorf("the totals are %s", totals)
	}
}

func TestAShopsPageExplainsItsNumberAndSortsItsSeries(t *testing.T) {
	s := newSession(t)
	data := s.client.upload(Shop(0, 140, 7))
	s.open("/datasets/" + strings.TrimPrefix(data, "dataset="))
	for column, role := range map[string]string{"promotion": "known", "kind": "static", "sold_out": "censored"} {
		s.awaitValue(fmt.Sprintf("[data-column=%q]", column), role)
	}
	job := s.finish(s.start(ShopSettings(data)))
	s.open("/jobs/" + job + "?series=north+/+tea")
	s.click("#why summary")
	s.awaitText("#why thead", "promotion")
	s.awaitText("#why thead", "Memorial Day")
	s.await(`document.querySelector("#why tbody tr:nth-child(3) td:nth-child(3)").innerText.match(/^\+(4|5)\d/)`)

	s.open("/jobs/" + job + "/series")
	s.click(`[data-sort="total"] button`)
	s.awaitText("tbody th a", "total")
	s.await(`document.querySelectorAll("tbody .spark polygon").length === 9`)
	s.do(chromedp.Reload())
	s.click(`[data-sort="series"] button`)
	s.awaitText("tbody th a", "north / =cocoa")
}
