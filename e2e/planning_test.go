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
	// Five days are Poisson with a mean of 100, whose 95% point is 117. The level is known only to about 4%, which
	// raises that to 120, and moves it by 3.5 from sample to sample.
	if quantity := Must(strconv.ParseFloat(strings.TrimSpace(s.text("#quantity")), 64)); math.Abs(quantity-90) > 14 {
		t.Errorf("the order is of %g", quantity)
	}
	if totals := string(s.download(`#order [data-file="totals.csv"]`, "totals.csv")); !strings.Contains(totals,
		Day(124)) {
		t.Errorf("the totals are %s", totals)
	}
}

// germanTill has dates with no clock times. In each store, tea sells 12 a day and caviar one in three days.
func germanTill() []byte {
	r := rand.New(rand.NewPCG(1, 2))
	file := []byte("Datum;Bon;Zahlart;Filiale;Artikel;Menge;Einzelpreis;Aktion;Ausverkauft\n")
	for day := range 200 {
		for _, store := range []string{"Nord", "Süd"} {
			for item, name := range []string{"Tee", "Kaviar"} {
				for range int(distuv.Poisson{Lambda: []float64{12, 1.0 / 3}[item], Src: r}.Rand()) {
					file = fmt.Appendf(file, "%s;%d;%s;%s;%s;1;%d,99;%s;nein\n", Day(day), len(file),
						[]string{"bar", "Karte"}[r.IntN(2)], store, name, 4+50*item+day/120,
						[]string{"", "Prospekt"}[day/7%5/4])
				}
			}
		}
	}
	return file
}

func TestTheFirstAnswersOrderASlowItemRightly(t *testing.T) {
	s := newSession(t)
	s.upload("kasse.csv", germanTill())
	s.awaitText("#choices button", "4 series of 200 steps")
	s.click("#choices button")
	for column, role := range map[string]string{
		"Menge": "targets", "Einzelpreis": "past", "Aktion": "past", "Ausverkauft": "censored",
	} {
		s.awaitValue(fmt.Sprintf("[data-column=%q]", column), role)
	}
	s.fill(`[name="horizon"]`, "14")
	s.click("#start .primary")
	s.awaitText("h1 .badge", "Succeeded")
	s.pick("#series", "Nord / Kaviar")
	s.unfold("#order")
	s.fill("#stock", "0")
	s.awaitText("#quantity-detail", Day(213))
	// A fortnight is Poisson with a mean of 4.7, whose 95% point is 8. Without its zeros it would be about 19.
	if quantity := Must(strconv.ParseFloat(strings.TrimSpace(s.text("#quantity")), 64)); math.Abs(quantity-9) > 3 {
		t.Errorf("the order is of %g", quantity)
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
	s.await(`document.querySelector("#why tbody tr:nth-child(3)").cells[[...document.querySelectorAll("#why thead th")]
		.findIndex((heading) => heading.innerText === "promotion")].innerText.match(/^\+(4|5)\d/)`)

	s.open("/jobs/" + job + "/series")
	s.click(`[data-sort="total"] button`)
	s.awaitText("tbody th a", "total")
	s.await(`document.querySelectorAll("tbody .spark polygon").length === 9`)
	s.do(chromedp.Reload())
	s.click(`[data-sort="series"] button`)
	s.awaitText("tbody th a", "north / =cocoa")
}

func TestThePlanningPageKeepsEachNumberToItsOwnQuestion(t *testing.T) {
	s := newSession(t)
	s.open("/jobs/" + s.finish(s.start(ShopSettings(s.client.upload(Shop(0, 140, 7))))) + "?series=north+/+tea")
	s.unfold("#order")
	s.fill("#stock", "9000")
	s.awaitText("#quantity", "0")
	s.pick("#series", "north / cake")
	s.awaitValue("#stock", "")
	s.await(`Number(document.querySelector("#quantity").innerText) > 300`)
	s.pick("#series", "north / tea")
	s.awaitValue("#stock", "9000")

	s.unfold("#why")
	s.awaitText("#why tbody", Day(146))
	s.fill("#lead-time", "3")
	s.await(`document.querySelectorAll("#why tbody tr").length === 1 + 3`)
	s.await(`Math.abs(document.querySelector("#why tbody td:last-child").innerText -
		document.querySelector("#total-range").innerText.match(/mean is (\d+)/)[1]) <= 2`)

	s.reach("#order-files")
	s.unfold("#future")
	s.fill("[data-known]", "flyer")
	s.click("#future .primary")
	s.reach("#order-what-if")
	s.await(`document.querySelector("#order-files").hidden`)
}

// pricedSales has two stores of two items, and no price for the days ahead. Cake in the south has had no row for
// the last ten days.
func pricedSales() []byte {
	r := rand.New(rand.NewPCG(1, 2))
	file := []byte("date,store,item,sales,price\n")
	for day := range 120 {
		for _, series := range []string{"north,tea", "north,cake", "south,tea", "south,cake"} {
			if series != "south,cake" || day < 110 {
				file = fmt.Appendf(file, "%s,%s,%d,%d\n", Day(day), series, 40+r.IntN(21), 2+day%2)
			}
		}
	}
	return file
}

func TestAGroupLeadsToWhatItLacksAndToItsFlaggedItems(t *testing.T) {
	s := newSession(t)
	s.expectInConsole("status of 422", "status of 404")
	data := s.client.upload(pricedSales())
	start := func(known string) string {
		return "/jobs/" + s.finish(s.start(ShopSettings(data, known, "static=[]", "censored=")))
	}
	job := start("known=price")
	s.open(job + "?series=total")
	s.awaitText(`[data-chart="forecast"]`, "Add rows that give them for each series in this group")
	s.click("#all-series")
	s.clickOn("a", "Download workbook")
	s.awaitText("h1", "That is not available")
	s.awaitText("main", `uture values of "price" are lacking`)

	s.open(start("known=[]") + "/series")
	s.clickOn("#groups a", "total")
	s.awaitText("#count", "here or further down")
	s.awaitText("tbody tr", "store=south")
	s.awaitText("tbody tr", "1 needs attention within it")
	s.click("tbody small a")
	s.clickOn("tbody th a", "south / cake")
	s.awaitText("#attention", "no recent value. Its newest value is of "+Day(109))
	s.pick("#series", "north / tea")
	s.await(`document.querySelector("#attention").hidden`)
}
