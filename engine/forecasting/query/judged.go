package query

import (
	"slices"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/report"
)

// episodeRange runs from its first episode to its last, both included.
type episodeRange struct{ first, last int }

// judgedEpisodes returns the episodes on which a series is judged: the later half of the episodes up to its own end.
// The earlier ones show a model that was still learning, and not the one that forecasts now.
func judgedEpisodes(r Results, series int) episodeRange {
	const mostEpisodes = 30
	last := min(r.Archive.Episode(), (r.Job.Series[series].End+r.Job.Episode-1)/r.Job.Episode)
	return episodeRange{max(2, last/2+1, last-mostEpisodes+1), last}
}

// eachJudged visits the backtest's forecasts of some series, each from its own judgedEpisodes. forecastsOf takes them
// out of one episode's part of the results.
func eachJudged[T any](
	r Results, part report.Part[T], series []int, forecastsOf func(T) []forecast.Summary, visit func(forecast.Summary),
) error {
	ranges := make([]episodeRange, len(r.Job.Series))
	isWanted := make([]bool, r.Archive.Episode()+2)
	for _, s := range series {
		ranges[s] = judgedEpisodes(r, s)
		for episode := ranges[s].first; episode <= ranges[s].last; episode++ {
			isWanted[episode] = true
		}
	}
	visitOwn := func(stored T) error {
		for _, f := range forecastsOf(stored) {
			episode := f.Origin/r.Job.Episode + 1
			// A series is missing if its rows have been undone since.
			if f.Series < len(ranges) && episode >= ranges[f.Series].first && episode <= ranges[f.Series].last {
				visit(f)
			}
		}
		return nil
	}
	for first := 0; first < len(isWanted); first++ {
		count := slices.Index(isWanted[first:], false)
		if count == 0 {
			continue
		}
		if err := part.Each(r.Archive, first, first+count-1, visitOwn); err != nil {
			return err
		}
		first += count
	}
	return nil
}

func eachJudgedForecast(r Results, series []int, visit func(forecast.Summary)) error {
	all := func(forecasts []forecast.Summary) []forecast.Summary { return forecasts }
	return eachJudged(r, assimilate.BacktestPart, series, all, visit)
}

// eachJudgedPrior visits the same forecasts by the learned prior alone.
func eachJudgedPrior(r Results, series []int, visit func(forecast.Summary)) error {
	priors := func(backtests []assimilate.BaselineBacktest) []forecast.Summary {
		for _, b := range backtests {
			if b.Method == assimilate.PriorMethod {
				return b.Forecasts
			}
		}
		return nil
	}
	return eachJudged(r, assimilate.BaselinesPart, series, priors, visit)
}
