package alert

import (
	"fmt"
	"strconv"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/table"
	"github.com/prequel/prequel/store"
)

// meets is a threshold rule's condition on one value.
func meets(rule store.Rule) func(float64) bool {
	if rule.Above != nil {
		return func(value float64) bool { return value > *rule.Above }
	}
	return func(value float64) bool { return value < *rule.Below }
}

// levelOfChance is far once the chance has fallen to half of the rule's.
func levelOfChance(rule store.Rule, chance float64) level {
	switch {
	case chance >= rule.Chance:
		return met
	case chance < rule.Chance/2:
		return far
	}
	return near
}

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

func findingOfRisk(rule store.Rule, risk assimilate.Risk) finding {
	f := finding{series: risk.Series, target: risk.Target, chance: &risk.Chance}
	f.level = levelOfChance(rule, risk.Chance)
	f.text = fmt.Sprintf("The chance that %s goes %s is %s", subjectOf(f.series, f.target), thresholdInWords(rule),
		chanceInWords(risk.Chance))
	if f.level != far {
		f.text += ", and is highest at " + table.ShortLabel(risk.Time)
	}
	f.text += "."
	return f
}

// findingsOfReadings has one for each series and target: its most surprising reading if that fires, or else its newest.
func findingsOfReadings(rule store.Rule, readings []assimilate.Surprise) (findings []finding) {
	places := map[[2]string]int{}
	for _, reading := range readings {
		f := findingOfReading(rule, reading)
		key := [2]string{f.series, f.target}
		place, isPresent := places[key]
		switch {
		case !isPresent:
			places[key] = len(findings)
			findings = append(findings, f)
		case findings[place].level != met || *f.chance < *findings[place].chance:
			findings[place] = f
		}
	}
	return findings
}

func findingOfReading(rule store.Rule, r assimilate.Surprise) finding {
	f := finding{series: r.Series, target: r.Target, level: levelOfReading(rule, r.TailChance), chance: &r.TailChance}
	mean, _ := strconv.ParseFloat(fmt.Sprintf("%.3g", r.Mean), 64) // It was just written.
	f.text = fmt.Sprintf("At %s, %s was %s, where about %s was expected.", table.ShortLabel(r.Time),
		subjectOf(r.Series, r.Target), numberInWords(r.Observed), numberInWords(mean))
	return f
}

func subjectOf(series, target string) string {
	if series == "" {
		return target
	}
	return target + " in " + series
}

func thresholdInWords(rule store.Rule) string {
	if rule.Above != nil {
		return "above " + numberInWords(*rule.Above)
	}
	return "below " + numberInWords(*rule.Below)
}

func numberInWords(value float64) string { return strconv.FormatFloat(value, 'g', 12, 64) }

// chanceInWords never says 0% or 100%, which a finite sample cannot know.
func chanceInWords(chance float64) string {
	switch {
	case chance < 0.005:
		return "under 1%"
	case chance >= 0.995:
		return "over 99%"
	}
	return fmt.Sprintf("%.0f%%", 100*chance)
}
