package e2e

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/prequel/prequel/engine/experiment"
	"github.com/prequel/prequel/engine/settings"
	"github.com/prequel/prequel/store"
)

func TestAHierarchyGoesFromItsPriorsToItsGroups(t *testing.T) {
	s := newSession(t)
	s.open("/inference")
	s.await(everyChartIsDrawn)
	s.pick("#template", "Groups that share a prior")
	s.awaitText("#prior-refusal", `"school"`)

	s.choose(`[data-for="dataset"]`, "schools.csv", []byte("school,y,se\n<b>A,28,15\nB,8,10\nC,-3,16\n"))
	s.awaitText("#prior-check", "Observed")
	s.await(everyChartIsDrawn)
	s.click("#start .primary")
	s.awaitText("#sets", "Good")
	s.await(`document.querySelector('[data-figure="groups"]').naturalWidth`)
	if columns := evaluate[int](s, `document.querySelectorAll("#sets th").length`); columns != 6 {
		t.Errorf("the table is %s", s.text("#sets"))
	}
	if figure := s.download(`[data-file="groups.svg"]`, "groups.svg"); !bytes.Contains(figure, []byte("&lt;b&gt;A")) {
		t.Error("the figure does not name the first school")
	}
	s.do(chromedp.EmulateViewport(360, 740))
	s.expectNoSidewaysScrolling()
}

// countEvidence is the evidence of Poisson counts whose mean has the prior gamma(shape, rate).
func countEvidence(shape, rate float64, counts []float64) float64 {
	logGamma := func(x float64) float64 {
		log, _ := math.Lgamma(x)
		return log
	}
	log := shape*math.Log(rate) - logGamma(shape)
	for _, count := range counts {
		log -= logGamma(count + 1)
		shape += count
		rate++
	}
	return log + logGamma(shape) - shape*math.Log(rate)
}

func TestAMisfitIsShownAndModelsAreRankedByTheirEvidence(t *testing.T) {
	s := newSession(t)
	r := rand.New(rand.NewPCG(1, 2))
	calm := []float64{18, 23, 20, 15, 26, 21}
	file := []byte("dataset,y\n")
	for _, count := range calm {
		file = fmt.Appendf(file, "calm,%g\n", count)
	}
	for range 50 {
		file = fmt.Appendf(file, "wild,%.0f\n", 20*r.ExpFloat64())
	}
	file = append(file, "huge,900\nhuge,950\n"...)
	data := call[store.Dataset](s.client, "POST", "/datasets?time=none&series=none", file)
	var jobs []string
	query := "/comparison?"
	for _, formula := range []string{
		"m ~ gamma(2, 0.1)\nobserve y ~ poisson(m)",
		"m ~ gamma(20, 1)\nobserve y ~ poisson(m)",
		"m ~ gamma(2, 0.1)\nk ~ lognormal(0, 1)\nobserve y ~ negbinomial(m, k)",
	} {
		request := settings.Encode(map[string]string{"dataset": data.ID, "formula": formula})
		jobs = append(jobs, s.finish(s.start(request)))
		query += "&job=" + jobs[len(jobs)-1]
	}

	s.open("/jobs/" + jobs[0])
	s.awaitText("#sets tbody tr:nth-child(2)", "Poor")
	s.click("#sets tbody tr:nth-child(2) button")
	s.awaitText("#chosen", `The standard deviation of "y"`)
	s.click("#sets tbody tr:nth-child(3) button")
	s.awaitText("#chosen", "pulls m far into the upper tail")

	scores := call[experiment.Comparison](s.client, "GET", query, nil).Models
	wide, narrow := scores[0], scores[1]
	exact := countEvidence(2, 0.1, calm) - countEvidence(20, 1, calm)
	odds := math.Log(float64(wide.Probability / narrow.Probability))
	if math.Abs(float64(wide.LogBayesFactor)-exact) > 4*float64(wide.FactorError) || wide.FactorError > 0.1 ||
		math.Abs(odds-float64(wide.LogBayesFactor)) > 1e-9 {
		t.Errorf("%+v against %+v, want a log Bayes factor of %v", wide, narrow, exact)
	}

	s.open(query)
	s.awaitText("#models-over-all tbody tr:last-child", "over 99.9%")
	s.awaitText("#models-by-set", "huge")
	s.await(`document.querySelector("#scored").hidden`)
	if table := s.download(`[data-file="models.csv"]`, "models.csv"); bytes.Count(table, []byte("\n")) != 1+3+9 {
		t.Errorf("%s", table)
	}
	s.do(chromedp.EmulateViewport(360, 740))
	s.expectNoSidewaysScrolling()
}
