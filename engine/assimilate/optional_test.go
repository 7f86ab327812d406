package assimilate_test

import (
	"strings"
	"testing"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/ingest"
	. "github.com/prequel/prequel/internal/fixture"
)

func meets[Optional any](f forecast.Forecaster) bool {
	_, ok := f.(Optional)
	return ok
}

// A method with a wrong name or type would still compile, and only drop out of its interface.
func TestEachModelMeetsItsOptionalInterfaces(t *testing.T) {
	t.Parallel()
	optional := map[string]func(forecast.Forecaster) bool{
		"Differentiable": meets[forecast.Differentiable], "Pretrained": meets[forecast.Pretrained],
		"Readable": meets[forecast.Readable], "Weighted": meets[forecast.Weighted], "Steep": meets[forecast.Steep],
		"Persistent": meets[forecast.Persistent], "Preparer": meets[forecast.Preparer],
		"Foresighted": meets[forecast.Foresighted], "Doubter": meets[forecast.Doubter],
		"Mechanism": meets[forecast.Mechanism], "Pooled": meets[forecast.Pooled],
		"Interpreter": meets[forecast.Interpreter],
	}
	const network = "Differentiable Weighted Preparer Foresighted Doubter"
	series, grid := tableOf(t, autoregression(60, 1)), Must(ingest.Read(Drift(0, 60), ingest.Options{}))
	formula := formulaSettings("a ~ normal(0, 1); observe y ~ normal(a, 1)", `"horizon": 1`)
	for _, c := range []struct {
		forecast.Forecaster
		want string
	}{
		{makeJob(t, series, 1, `{}`).Forecaster,
			"Differentiable Pooled Pretrained Persistent Doubter Foresighted Interpreter"},
		{makeJob(t, series, 1, `{"model": "gru"}`).Forecaster, network},
		{makeJob(t, series, 1, `{"model": "linear"}`).Forecaster, network + " Readable"},
		{makeJob(t, grid, 1, `{"horizon": 1}`).Forecaster, network + " Steep"},
		{makeJob(t, grid, 1, `{"horizon": 2}`).Forecaster, network + " Steep"},
		{makeJob(t, series, 1, formula).Forecaster, "Mechanism Foresighted"},
		{simulatedJob(t, autoregression(60, 1), "b").Forecaster, "Readable"},
	} {
		for name, isMet := range optional {
			if got := isMet(c.Forecaster); got != strings.Contains(c.want, name) {
				t.Errorf("%s meets %s: %t", c.Traits().Name, name, got)
			}
		}
	}
}
