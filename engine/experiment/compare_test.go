package experiment

import (
	"testing"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/settings"
)

func TestNoMethodIsHiddenByTheSplitOrByASeedThatHasNotBegun(t *testing.T) {
	seed := func(crps ...metric.Value) Result {
		r := Result{Settings: settings.Values{"kind": settings.Literal("assimilate"), "holdout": settings.Literal("10")}}
		for _, value := range crps {
			scores := metric.Scores{CRPS: value}
			r.Records = append(r.Records, assimilate.Record{Metrics: []assimilate.Metric{
				{Method: "posterior", Split: "holdout", Scores: scores}, {Method: "posterior", Split: "next", Scores: scores}, {Method: "enkf", Split: "next", Scores: scores},
			}})
		}
		return r
	}
	results := []Result{seed(5, 1), seed(6, 3, 9), seed()}
	if c := Compare(results, ""); c.Split != "next" || len(c.Rows) != 2 || len(c.Rows[1].Jobs) != 2 || c.Rows[1].Scores["crps"].Mean != 2 {
		t.Errorf("%+v", c.Rows)
	}
	if c := Compare(results, "holdout"); c.Split != "holdout" || len(c.Rows) != 1 {
		t.Errorf("%+v", c.Rows)
	}
}
