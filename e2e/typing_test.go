package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	. "github.com/prequel/prequel/internal/fixture"
)

// controls are all that a person can work on a page as it stands.
const controls = `[...document.querySelectorAll("main :is(input, select, textarea, button, summary)")]
	.filter((control) => control.checkVisibility() && !control.matches(":disabled, .visually-hidden"))`

// expectNothingCovered looks at each control on a desktop and on a phone.
func (s *session) expectNothingCovered() {
	s.Helper()
	for _, width := range []int64{360, 1300} {
		s.do(chromedp.EmulateViewport(width, 800))
		s.expectNoSidewaysScrolling()
		covered := evaluate[[]string](s, controls+`.map((control) => [control, (`+placeOf+`)(control).obstacle])
			.filter(([, obstacle]) => obstacle).map(([control, obstacle]) => control.outerHTML + ": " + obstacle)`)
		if len(covered) > 0 {
			s.Errorf("%d controls cannot be reached, such as %s", len(covered), covered[0])
		}
	}
}

// mistypeEverywhere opens every section, and types a slip into each field that has no twin above it.
func (s *session) mistypeEverywhere() {
	s.Helper()
	mark := func(candidates string) bool {
		return evaluate[bool](s, `((next) => {
			document.querySelector("[data-next]")?.removeAttribute("data-next");
			next?.toggleAttribute("data-done");
			return Boolean(next?.toggleAttribute("data-next"));
		})(`+controls+`.find((control) => control.matches(`+fmt.Sprintf("%q", candidates)+`)))`)
	}
	for mark("details:not([open]) > summary:not([data-done])") {
		s.click("[data-next]")
	}
	const typed = `:is(textarea, input:not([type=checkbox], [type=file], [type=range])):not([readonly], [data-done])`
	for mark(typed + ":not(.setting ~ .setting *, tr ~ tr *)") {
		s.typeIn("[data-next]", "-9(")
	}
	time.Sleep(2 * pauseAfterTyping)
}

func TestWhateverIsTypedIntoAFormNothingCoversItsControls(t *testing.T) {
	site := NewSite(t)
	s := newSession(t, "--allow-source", site.URL, "--allow-webhook", site.URL)
	s.expectInConsole("status of 422", "status of 409")
	river := s.client.upload(River(100, 1, 1, 1))
	dataset := strings.TrimPrefix(river, "dataset=")
	following := s.finish(s.start(RiverSettings(dataset)))
	for _, visit := range [][2]string{
		{"/start", ".gallery"}, {"/inference", ".uplot"}, {"/datasets/" + dataset, ".uplot"},
		{"/datasets/" + dataset + "?own", "#own-model"}, {"/jobs/" + following, "#total"},
		{"/jobs/" + following + "?view=alerts", "#grant"},
		{"/jobs/" + following + "/series", "tbody tr"}, {"/jobs/" + s.finish(s.start(QuickInference())), "#sets td"},
		{"/experiments", "form"}, {"/tokens", "form"}, {"/board", ".board .card"},
	} {
		t.Log(visit[0])
		s.open(visit[0])
		s.reach(visit[1])
		if visit[1] == "#own-model" {
			s.click(visit[1])
		}
		s.mistypeEverywhere()
		s.expectNothingCovered()
	}
}

func TestAHalfTypedFormulaAndEveryTemplateLeaveTheInferencePageUsable(t *testing.T) {
	s := newSession(t)
	s.expectInConsole("status of 422")
	s.open("/inference")
	s.await(everyChartIsDrawn)
	for _, template := range []string{"Groups that share a prior", "Priors for my own simulations"} {
		s.pick("#template", template)
		s.reach("#prior-refusal")
		s.expectNothingCovered()
	}
	s.fill("#formula", "mu ~ normal(0, 2)")
	s.reach("#prior-refusal")
	s.do(chromedp.Reload())
	s.reach("#prior-refusal")
	s.typeIn("#formula", "\nobserve `New cases` ~ normal(nu, 1)")
	s.awaitText("#prior-refusal", `"nu" is not defined`)
	s.expectNothingCovered()
	s.fill("#formula", "mu ~ normal(0, 2)\nobserve `New cases` ~ normal(mu, 1)")
	s.await(`document.querySelector("#prior-refusal").hidden && ` + everyChartIsDrawn)

	// What was typed here is no model of a series, and does not show on a dataset's page.
	s.open("/start")
	s.upload("cases.csv", []byte(strings.Replace(string(Catchment(0, 40)), "flow", "New cases", 1)))
	s.click("#own-model")
	s.await(`document.querySelector("#prior canvas")`)
	if formula := s.value("#formula"); !strings.Contains(formula, "observe `New cases` ~ normal(level") {
		t.Errorf("the dataset's page starts from %s", formula)
	}
	s.fill("#formula", "")
	s.awaitText("#formula-error", "needs a formula")
	if advice := s.text("#start"); strings.Contains(advice, "--") {
		t.Errorf("the form names a flag: %s", advice)
	}
}

func TestTheInferenceFormTakesWordsAndBlanksAndHasTheFieldsThatItsAdviceNames(t *testing.T) {
	s := newSession(t)
	s.expectInConsole("status of 422")
	const observed = `[data-for="dataset"]`
	s.open("/inference")
	s.fill("#formula", "w ~ lognormal(0, 1)\nobserve mood ~ categorical(w, 1)\nlevels mood = [\"glad\", \"sad\"]")
	s.choose(observed, "moods.csv", []byte("dataset,mood\nann,glad\nann,sad\nbo,sad\nbo,sad\n"))
	s.awaitText("#prior-check", "Observed")
	s.awaitText("#estimate", "should take")

	s.fill("#formula", "m ~ normal(0, 1)\nobserve y ~ normal(m, 1)")
	s.choose(observed, "plates.csv", []byte("dataset,y\nann,\nann,\nbo,1\nbo,2\n"))
	s.awaitText("#dataset option:checked", "plates.csv")
	s.awaitText("#estimate", "should take")
	s.await(`document.querySelector("#prior-refusal").hidden && ` + everyChartIsDrawn)

	s.fill("#formula", "m ~ normal(0, 1)\nrows 2\nobserve y ~ normal(m, 1)")
	s.choose(observed, "ovens.csv", []byte("oven,y\n7,1\n7,2\n9,0\n9,1\n"))
	s.awaitText("#estimate", "set series")
	s.unfold("#reading")
	s.fill(`[name="series"]`, "oven")
	s.awaitText("#estimate", "should take")
	s.unfold("#advanced")
	s.pick(`[name="method"]`, "smc")
	s.click("#start .primary")
	s.awaitText("#sets tbody tr:nth-child(2)", "9")

	s.upload("more.csv", []byte("batch,y\n1,1\n2,2\n3,1\n"))
	s.awaitText("#upload-error", "pool_rows")
	s.unfold("#further-settings")
	s.pick(`[name="pool_rows"]`, "true")
	s.upload("more.csv", []byte("batch,y\n1,1\n2,2\n3,1\n"))
	s.awaitText("h1", "more.csv")
}
