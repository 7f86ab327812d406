package alert

import (
	"context"
	"fmt"
	"strconv"

	"github.com/prequel/prequel/engine/forecasting/query"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/engine/table"
	"github.com/prequel/prequel/store"
)

// levelOfReading is far once a reading is ten times as likely as the rule asks.
func levelOfReading(rule store.Rule, tailChance float64) level {
	const ordinary = 0.2
	switch {
	case tailChance < rule.Surprise:
		return met
	case tailChance >= min(10*rule.Surprise, ordinary):
		return far
	}
	return near
}

func (j *judgement) judgeSurprise(ctx context.Context, r query.Results, selection report.Selection) error {
	earlier, err := j.lastJudged(ctx, r.Job)
	if err != nil {
		return err
	}
	readings, err := r.Readings(ctx, selection, r.Job.NewSince(earlier))
	if err == nil {
		j.findings = append(j.findings, findingsOfReadings(j.alert.Rule, readings)...)
	}
	return err
}

// findingsOfReadings has one for each series and target: its most surprising reading if that fires, or else its newest.
func findingsOfReadings(rule store.Rule, readings []query.Surprise) (findings []finding) {
	places := map[subject]int{}
	for _, reading := range readings {
		f := findingOfReading(rule, reading)
		place, isPresent := places[f.subject]
		switch {
		case !isPresent:
			places[f.subject] = len(findings)
			findings = append(findings, f)
		case findings[place].level != met || *f.chance < *findings[place].chance:
			findings[place] = f
		}
	}
	return findings
}

func findingOfReading(rule store.Rule, r query.Surprise) finding {
	f := finding{subject: subject{series: r.Series, target: r.Target}, chance: &r.TailChance}
	f.level = levelOfReading(rule, r.TailChance)
	mean, _ := strconv.ParseFloat(fmt.Sprintf("%.3g", r.Mean), 64) // It was just written.
	f.text = fmt.Sprintf("At %s, %s was %s, where about %s was expected.", table.ShortLabel(r.Time),
		f.inWords(), numberInWords(r.Observed), numberInWords(mean))
	if r.IsStuck {
		f.text = fmt.Sprintf("At %s, %s was still %s, so its feed may be stuck.", table.ShortLabel(r.Time),
			f.inWords(), numberInWords(r.Observed))
	}
	return f
}
