package amortize

import (
	"fmt"
	"slices"
	"strings"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/skill"
)

// findingsOf sums up how far a job's posteriors can be trusted.
func findingsOf(v InferenceView) []skill.Finding {
	findings := []skill.Finding{}
	add := func(topic string, good bool, format string, args ...any) {
		finding := skill.Finding{Topic: topic, Tone: "warn", Text: fmt.Sprintf(format, args...)}
		if good {
			finding.Tone = "good"
		}
		findings = append(findings, finding)
	}
	counts := map[string]int{}
	for _, a := range v.Answers {
		counts[a.Verdict]++
	}
	var parts []string
	for _, verdict := range [][2]string{
		{Amortized, "answered by the network alone"}, {Reweighted, "corrected by importance sampling"},
		{Sampled, "sampled by SMC"}, {Unreliable, "unreliable"},
	} {
		if n := counts[verdict[0]]; n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", verdict[1]))
		}
	}
	if parts != nil {
		add("verdicts", counts[Unreliable] == 0, "Of %s: %s.",
			fault.Count(len(v.Answers), "data set"), strings.Join(parts, "; "))
	}
	poor := slices.DeleteFunc(slices.Clone(v.Answers), func(a Posterior) bool { return a.Grade != PoorFit })
	good := slices.DeleteFunc(slices.Clone(v.Answers), func(a Posterior) bool { return a.Grade != GoodFit })
	conflicts := slices.DeleteFunc(slices.Clone(v.Answers), func(a Posterior) bool { return a.Conflict == "" })
	switch checked := fault.Count(len(good)+len(poor), "data set"); {
	case len(poor) > 0:
		add("fit", false, "The model fits %d of %s poorly. In %s: %s",
			len(poor), checked, fault.Quote(poor[0].Dataset), poor[0].Failure)
	case len(good) > 0:
		add("fit", true, "Predictive checks find no misfit in %s.", checked)
	}
	if len(conflicts) > 0 {
		add("conflict", false, "The priors are at odds with %s. In %s: %s",
			fault.Count(len(conflicts), "data set"), fault.Quote(conflicts[0].Dataset), conflicts[0].Conflict)
	}
	d := v.Diagnostics
	if d == nil {
		return findings
	}
	var outside []string
	for _, q := range d.Calibration {
		if !q.WithinBand {
			outside = append(outside, q.Name)
		}
	}
	if outside == nil {
		add("calibration", true, "The network is calibrated, as far as %d held-out simulations can tell.", d.HeldOut)
	} else if len(v.Answers) > 0 && counts[Amortized] == 0 {
		add("calibration", false, "The network alone is not calibrated in %s. Draws that were corrected, or sampled "+
			"by SMC, do not rest on that.", fault.List(outside))
	} else {
		cure := "simulations"
		if v.isFresh {
			cure = "epochs"
		}
		add("calibration", false, "The network is not calibrated in %s, so its posteriors are approximate. "+
			"Raising %s helps most.", fault.List(outside), cure)
	}
	if d.Failed > 0 {
		add("simulations", false, "%d of the simulations failed and were dropped, so the posteriors leave out the "+
			"parameters at which that happens.", d.Failed)
	}
	return findings
}
