package alert

import (
	"context"
	"fmt"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/forecasting"
	"github.com/prequel/prequel/engine/forecasting/query"
	"github.com/prequel/prequel/store"
)

// Rehearsal is what a rule would have done in the backtest. Its counts are over all of the rule's series and targets.
type Rehearsal struct {
	Forecasts int `json:"forecasts" doc:"How many were judged: the newest, as far back as is quick."`
	Fired     int `json:"fired"`
	Rightly   int `json:"rightly" doc:"For a threshold: the firings during which it was passed, by a reading or within a horizon."`
	Crossings int `json:"crossings" doc:"For a threshold: how often the readings went past it."`
	Missed    int `json:"missed" doc:"For a threshold: the crossings that came while it was not firing."`

	ByChance float64 `json:"by_chance" doc:"For a surprise: how often a calibrated forecast fires with nothing amiss."`
	Text     string  `json:"text" doc:"The same in words."`
}

// Rehearse tries a rule on a job's past, with the forecasts as they would have been made then.
func (as Alerts) Rehearse(ctx context.Context, job string, rule store.Rule) (r Rehearsal, err error) {
	rule, err = completed(rule)
	if err != nil {
		return r, err
	}
	if !isThreshold(rule) && rule.Surprise == 0 {
		return r, fault.Invalidf("only a rule with above, below or surprise can be tried on the past")
	}
	err = as.Catalog.ReadNewest(ctx, job, func(work *forecasting.Work, archive store.Archive) error {
		if err := checkWork(work, rule); err != nil {
			return err
		}
		selection, _ := work.Select(rule.Series, rule.Target) // It has been checked.
		if isThreshold(rule) {
			lists, err := work.Results(archive).PastRisks(ctx, selection, meets(rule))
			r = rehearseThreshold(rule, lists)
			r.Text += work.BacktestBasis(work.Length - r.Forecasts/max(len(lists), 1))
			return err
		}
		readings, err := work.Results(archive).Readings(ctx, selection, query.From(work.Episode))
		r = rehearseSurprise(rule, readings)
		return err
	})
	return r, err
}

func rehearseThreshold(rule store.Rule, lists [][]query.PastRisk) (r Rehearsal) {
	for _, risks := range lists {
		var wasFiring, wasRight bool
		for _, risk := range risks {
			r.Forecasts++
			byReading := risk.WasMet && !rule.ForecastOnly
			isFiring := byReading || levelOfChance(rule, risk.Chance).fires(wasFiring)
			if isFiring && !wasFiring {
				r.Fired++
				wasRight = false
			}
			if isFiring && (risk.CameTrue || byReading) && !wasRight {
				r.Rightly++
				wasRight = true
			}
			if risk.Began {
				r.Crossings++
			}
			if risk.Began && !isFiring {
				r.Missed++
			}
			wasFiring = isFiring
		}
	}
	r.Text = fmt.Sprintf("Over the last %s it would have fired %s",
		fault.Count(r.Forecasts, "forecast"), times(r.Fired))
	if r.Fired > 0 {
		r.Text += fmt.Sprintf(", %d of them rightly", r.Rightly)
	}
	r.Text += fmt.Sprintf(". The readings had %s of the threshold", fault.Count(r.Crossings, "crossing"))
	if r.Crossings > 0 {
		r.Text += fmt.Sprintf(", and it would have warned of %d beforehand", r.Crossings-r.Missed)
	}
	r.Text += "."
	return r
}

func rehearseSurprise(rule store.Rule, readings []query.Surprise) Rehearsal {
	r := Rehearsal{Forecasts: len(readings), ByChance: 2 * rule.Surprise * float64(len(readings))}
	isFiring := map[[2]string]bool{}
	for _, reading := range readings {
		key := [2]string{reading.Series, reading.Target}
		wasFiring := isFiring[key]
		isFiring[key] = levelOfReading(rule, reading.TailChance).fires(wasFiring)
		if isFiring[key] && !wasFiring {
			r.Fired++
		}
	}
	r.Text = fmt.Sprintf("Over the last %s it would have fired %s. Chance alone would give %.1f.",
		fault.Count(r.Forecasts, "reading"), times(r.Fired), r.ByChance)
	return r
}

func times(n int) string { return fault.Count(n, "time") }
