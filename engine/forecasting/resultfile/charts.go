package resultfile

import (
	"slices"

	"github.com/prequel/prequel/engine/report"
)

// The charts that are not Lines.
var (
	forecastChart = report.Chart{
		Name: "forecast", Data: "forecast.csv", Title: "Forecast",
		Caption: "Half of the time the outcome should fall in the inner band, and nine times in ten in the outer " +
			"one. A band over values that have been reported says what they will become.",
	}
	leadErrorChart = report.Chart{
		Name: "lead_crps", Data: "skill.csv", Title: "Error by lead time",
		Caption: "CRPS, in the data's units. The model earns its keep where it is below the best simple " +
			"rule: the last value, the mean, the value a cycle before, or exponential smoothing.",
	}
	leadCoverageChart = report.Chart{
		Name: "lead_coverage", Data: "skill.csv", Title: "Coverage by lead time",
		Caption: "The share of observations inside the 90% interval. Below the dashed line, the intervals " +
			"are too narrow.",
	}
	pitChart = report.Chart{
		Name: "pit", Data: "pit.csv", Title: "PIT histogram",
		Caption: "Where observations fell within their forecasts. Flat is honest, a U is overconfident, a hump is " +
			"too cautious, and a slope is bias.",
	}
	coefficientsChart = report.Chart{
		Name: "coefficients", Data: "coefficients.csv", Title: "Coefficients",
		Caption: "Posterior means with 90% intervals, for the 20 furthest from zero, in the features' own scaled " +
			"units.",
	}
	backtestChart = report.Chart{
		Name: "backtest", Data: "backtest.csv", Title: "Forecasts against observations",
		Caption: "Each stretch of band is one forecast, made at its left end. Nine dots in ten should fall in the " +
			"outer band, and half in the inner one.",
	}
	concentrationChart = report.Chart{
		Name: "concentration", Data: "asymptotics.csv", Title: "Concentration on the loss minimizer",
		Caption: "Each weight's root mean squared distance from the minimizer. It falls as 1/√T, and meets the " +
			"dashed sd of the Bernstein-von Mises limit.",
	}
	normalityChart = report.Chart{
		Name: "normality", Data: "posterior.csv", Title: "The posterior and its normal limit",
		Caption: "The ellipses hold 50%, 90% and 99% of the Bernstein-von Mises limit. Early on, the particles are " +
			"skewed and off its centre; later they fill it.",
	}
)

// Charts are all the charts that a job can have.
var Charts = slices.Concat(ScoreCharts, Health, ExpertCharts, []report.Chart{
	forecastChart, leadErrorChart, leadCoverageChart, pitChart, coefficientsChart, backtestChart, concentrationChart,
	normalityChart, mapsChart, holdoutScoresChart, nextScoresChart, report.ESSChart, report.TemperingChart,
	parametersChart, pairsChart, statesChart, smoothedChart, rivalsChart, componentsChart,
})
