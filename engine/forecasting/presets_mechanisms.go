package forecasting

import (
	"github.com/prequel/prequel/engine/kind"
	"github.com/prequel/prequel/engine/settings"
	"github.com/prequel/prequel/engine/simulate"
	"github.com/prequel/prequel/examples"
)

func withFormula(file, others string) settings.Values {
	model := map[string]string{"model": "formula", "formula": examples.Text(file)}
	return settings.Merge(settings.Encode(model), kind.MustParse(others))
}

// mechanismPresets are examples of a user's own model.
var mechanismPresets = []kind.Preset{
	{
		Name: "epidemic", Title: "Your own model: an epidemic",
		Summary: "A stochastic SIR model learns its rates from reported cases, and forecasts the rest of the outbreak.",
		Data:    generated(simulate.WriteEpidemicCSV, 42),
		Values:  withFormula("epidemic.model", `{"horizon": 21}`),
	},
	{
		Name: "regions", Title: "Your own model: regions with late reports",
		Summary: "Four regions' admissions come in over several days. A renewal model follows each one's " +
			"reproduction number, and is combined with the default forecaster.",
		Data: generated(simulate.WriteAdmissionsCSV, 60),
		Values: withFormula("renewal.model", `{"issued": "reported", "horizon": 7, "episode": 10, "combine": true,
			"quantiles": [0.01, 0.025, 0.975, 0.99]}`),
		Rival: kind.MustParse(`{"name": "default", "horizon": 7, "episode": 10}`),
	},
	{
		Name: "bucket", Title: "Your own model: a bucket with snow",
		Summary: "Rain and melted snow fill a store that drains into a river. The snowpack is never measured.",
		Data:    generated(simulate.WriteSnowyRiverCSV, 500),
		Values:  withFormula("bucket.model", `{"horizon": 7}`),
	},
	{
		Name: "volatility", Title: "Your own model: stochastic volatility",
		Summary: "Daily returns whose size follows a hidden process. Under the log score this is ordinary Bayes.",
		Data:    generated(simulate.WriteReturnsCSV, 400),
		Values:  withFormula("volatility.model", `{"horizon": 10, "score": "log", "gamma": 1}`),
	},
	{
		Name: "outliers", Title: "Your own model: robust to outliers",
		Summary: "A gauge starts to glitch halfway through, and the posterior keeps its place. Clone the job with " +
			"score=log to see Bayes' rule dragged away.",
		Data:   generated(simulate.WriteGlitchesCSV, 400),
		Values: withFormula("gauge.model", `{"horizon": 1}`),
	},
}
