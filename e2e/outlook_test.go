package e2e

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/prequel/prequel/engine/settings"
	. "github.com/prequel/prequel/internal/fixture"
	"github.com/prequel/prequel/store"
)

// openRiver shows a finished job that forecasts two days of flow from the rain, and returns its dataset.
func (s *session) openRiver(overrides ...string) string {
	data := s.client.upload(append(Catchment(0, 300), Day(300)+",,0\n"+Day(301)+",,0\n"...))
	s.open("/jobs/" + s.finish(s.start(Quick(append(overrides, data)...))))
	s.await(everyChartIsDrawn)
	return strings.TrimPrefix(data, "dataset=")
}

func TestNoOldAnswerStandsForANewQuestion(t *testing.T) {
	s := newSession(t)
	s.openRiver()
	s.awaitText("#total-range", "This is the median, and the mean is")
	s.typeIn("#threshold", "-1")
	s.awaitText("#chance", "over 99%")
	s.click("#chances summary")
	s.awaitText("#chances", Day(301)+"\tover 99%")

	s.crash()
	s.fill("#threshold", "1000")
	s.awaitText("#page-failure", "does not answer")
	if chance := s.text("#chance"); chance != "–" {
		t.Errorf("with the server away, the chance is %s", chance)
	}
	s.click("#future summary")
	s.typeIn("[data-known]", "9"+kb.Enter)
	s.awaitText("#future-error", "There is no forecast with these values")

	s.serve(s.link.Host)
	s.awaitText("#chance", "under 1%")
	s.awaitText("#forecast-state", "What if")
	s.await(`document.querySelector("#future-error").hidden && document.querySelector("#page-failure").hidden`)
}

func TestAWhatIfOutlastsAReloadAndItsFileHasItsInputs(t *testing.T) {
	s := newSession(t)
	data := s.openRiver()
	s.click("#future summary")
	s.fill("[data-known]", "8.5")
	s.do(chromedp.Reload())
	s.awaitValue("[data-known]", "8.5")
	s.typeIn("#threshold", "7")
	s.click("#future .primary")
	s.awaitText("#forecast-state", "What if")
	total := s.text("#total")

	s.do(chromedp.Reload())
	s.awaitText("#forecast-state", "What if")
	s.awaitText("#total", total)
	s.awaitValue("#threshold", "7")
	s.awaitValue("[data-known]", "8.5")
	rows := Must(csv.NewReader(bytes.NewReader(s.download("#save-forecast", "what-if.csv"))).ReadAll())
	if rain := slices.Index(rows[0], "rain"); rain < 0 || rows[1][rain] != "8.5" || rows[2][rain] != "0" {
		t.Errorf("the file is %q", rows)
	}

	call[any](s.client, "POST", "/datasets/"+data+"/rows", []byte(Header+Day(300)+",3,0\n"+Day(302)+",,1\n"))
	s.awaitText("#forecast-warning", "The times of your what-if have passed")
	if file := s.download("#save-forecast", "forecast.csv"); !bytes.Contains(file, []byte(Day(302))) {
		t.Errorf("the page shows a forecast up to %s, and its file is %s", Day(302), file)
	}
}

func TestAForecastIsShownBeforeAnyEpisodeAndThenWhatThePosteriorAdds(t *testing.T) {
	s := newSession(t)
	file := []byte("date,sales,price\n")
	for day := range 207 {
		switch {
		case day >= 200:
			file = fmt.Appendf(file, "%s,,%d\n", Day(day), day)
		case day%7 != 5: // Closed, as the second day ahead is.
			file = fmt.Appendf(file, "%s,%d,%d\n", Day(day), 50+day*day%11, 200+day%5)
		}
	}
	dataset := settings.Literal(strings.TrimPrefix(s.client.upload(file), "dataset="))
	slow := s.start(settings.Values{"dataset": dataset, "thin": []byte("10000"), "chain_length": []byte("64")})
	s.open("/jobs/" + slow)
	s.awaitText("#total-range", "This is the median, and the mean is")
	s.awaitText("#forecast-state", "Model not up to date")
	s.awaitText("#episode-count", "0 of")
	call[store.Job](s.client, "POST", "/jobs/"+slow+"/cancel", nil)

	s.open("/jobs/" + s.start(settings.Values{"dataset": dataset}))
	s.view("record")
	s.awaitText("main", "learned prior alone")
	s.awaitText(`[data-chart="lead_crps"]`, "Prior alone")
	s.view("forecast")
	s.click("#future summary")
	s.click("#future .primary")
	s.awaitText("#forecast-state", "What if")
	rows := Must(csv.NewReader(bytes.NewReader(s.download("#save-forecast", "what-if.csv"))).ReadAll())
	if len(rows) != 1+6 || rows[2][0] != "3" || rows[2][len(rows[2])-1] != "202" {
		t.Errorf("the file is %q", rows)
	}
}

func TestThePageSaysWhatIsMeasuredWhatAPriceDoesAndWhichExpertIsBelieved(t *testing.T) {
	s := newSession(t)
	file, total := []byte("date,sold,price\n"), 0
	for day := range 207 {
		total += 20 + day*day%11
		sold := fmt.Sprint(total)
		if day >= 200 {
			sold = ""
		}
		file = fmt.Appendf(file, "%s,%s,%g\n", Day(day), sold, 2.5+float64(day/150)/10)
	}
	dataset := settings.Literal(strings.TrimPrefix(s.client.upload(file), "dataset="))
	s.open("/jobs/" + s.finish(s.start(settings.Values{"dataset": dataset, "quantity": []byte(`"running_total"`)})))
	s.awaitText("#forecast-meaning", "is forecast as a running total")
	s.click("#future summary")
	s.awaitText("#future-levers", "cannot tell which way it acts")
	s.click("#why summary")
	s.awaitText("#why", "A rise of 10% in")
	s.view("learning")
	for _, chart := range []string{"weights", "expert_errors"} {
		s.awaitText(`[data-chart="`+chart+`"]`, "Gaussian process")
	}
}

func TestTheHeadlineWeighsEveryStepAlike(t *testing.T) {
	s := newSession(t)
	job := s.finish(s.start(Quick(s.client.upload(Catchment(0, 303)), "targets=flow")))
	s.open("/jobs/" + job)
	s.awaitText("#score-basis", Day(302))
	scores := call[struct{ Coverage90 float64 }](s.client, "GET", "/jobs/"+job+"/scores", nil)
	s.awaitText(`[data-score="coverage90"]`, fmt.Sprintf("%.0f%%", 100*scores.Coverage90))
}

func TestNumbersKeepTheDigitsThatTellThemApart(t *testing.T) {
	s := newSession(t)
	got := evaluate[[]string](s, `import("/static/js/format.js").then(({ number }) =>
		[number(3.0012e-7, 1e-11), number(3e-7, 1e-8), number(1.23456e-9), number(4e-17, 0.01), number(250000.1234,
			1e-4)])`)
	if want := []string{"3.0012e-7", "3e-7", "1.23e-9", "0", "250,000.1234"}; !slices.Equal(got, want) {
		t.Errorf("they are %q", got)
	}
}

func TestAWhatIfOutlastsNewRowsWhileItsTimeIsAhead(t *testing.T) {
	s := newSession(t)
	data := s.openRiver("follow=true")
	s.unfold("#future")
	const second = "#future tbody tr:last-child input"
	s.fill(second, "12.")
	call[any](s.client, "POST", "/datasets/"+data+"/rows", []byte(Header+Day(300)+",3,0\n"+Day(302)+",,1\n"))
	s.awaitText("#future tbody", Day(302))
	s.do(chromedp.KeyEvent("5" + kb.Enter))
	s.awaitText("#forecast-state", "What if")
	call[any](s.client, "POST", "/datasets/"+data+"/rows", []byte(Header+Day(302)+",,2\n"))
	s.awaitValue(second, "2")
	s.await(`document.querySelector("#forecast-state").innerText === "What if"`)
	Eventually("the file of the newest what-if", func() bool {
		rows := Must(csv.NewReader(bytes.NewReader(s.download("#save-forecast", "what-if.csv"))).ReadAll())
		rain := slices.Index(rows[0], "rain")
		return rows[1][rain] == "12.5" && rows[2][rain] == "2"
	})
}

func TestTheDemoWaitsForAWhatIf(t *testing.T) {
	const twoDays = 9 * time.Second
	s := newSession(t, "--demo")
	s.awaitText("#total-range", "This is the median")
	s.unfold("#future")
	s.fill("[data-known]", "")
	time.Sleep(2 * time.Second) // A day that was under way has come by now.
	s.fill("[data-known]", "31")
	s.click("#future .primary")
	first := s.text("#future tbody th")
	time.Sleep(twoDays)
	s.awaitText("#forecast-state", "What if")
	if value := s.value("[data-known]"); value != "31" {
		t.Errorf("the what-if now has %q", value)
	}
	s.click("#future summary")
	s.await(fmt.Sprintf(`document.querySelector("#future tbody th").textContent !== %q`, first))
}

func TestWhyItChangedNamesItsStartAndOffersOthers(t *testing.T) {
	s := newSession(t)
	dataset := strings.TrimPrefix(s.client.upload(River(200, 1, 1, 1)), "dataset=")
	job := s.finish(s.start(RiverSettings(dataset)))
	feed := func(name string, file []byte) {
		call[any](s.client, "POST", "/datasets/"+dataset+"/rows?name="+name, file)
		s.finish(job)
	}
	feed("storm.csv", River(200, 1, 20, 1))
	feed("drizzle.csv", River(200, 1, 20, 2))
	s.open("/jobs/" + job)
	s.unfold("#changes")
	s.awaitText("#changes", "This compares with the forecast from")
	s.awaitText("#changes", "moved most for "+Day(201))
	s.pick("#since", s.text(`#since [value="2"]`))
	s.awaitText("#changes", "moved most for "+Day(202))

	feed("week.csv", River(210, 1, 1, 1))
	s.awaitText("#changes", "no time in common")
	s.awaitText("#changes", "for "+Day(202)+", and the reading was")
	s.await(everyChartIsDrawn)
}
