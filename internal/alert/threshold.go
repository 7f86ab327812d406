package alert

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/forecasting/query"
	"github.com/prequel/prequel/engine/report"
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

// levelOfChance is far once the chance has fallen to half of the rule's chance.
func levelOfChance(rule store.Rule, chance float64) level {
	switch {
	case chance >= rule.Chance:
		return met
	case chance < rule.Chance/2:
		return far
	}
	return near
}

// judgeThreshold sets the forecast and the new readings of each series and target against the rule.
func (j *judgement) judgeThreshold(ctx context.Context, r query.Results, selection report.Selection) error {
	rule := j.alert.Rule
	risks, err := r.Risks(ctx, selection, meets(rule))
	if err != nil {
		return err
	}
	riskOf := map[subject]*query.Risk{}
	for i, risk := range risks {
		riskOf[subject{series: risk.Series, target: risk.Target}] = &risks[i]
	}
	surprising, err := j.surprisingNewest(ctx, r, selection)
	if err != nil {
		return err
	}
	earlier, err := j.lastJudged(ctx, r.Job)
	if err != nil {
		return err
	}
	// The lack of a forecast is no further news where the whole job has none, or the series is silent.
	hasAnyForecast := r.Job.Forecastable() != nil
	isSilent := map[subject]bool{}
	for _, f := range j.obstacles {
		if f.cause == store.ReadingsCause && f.level == met {
			isSilent[subject{series: f.series, target: f.target}] = true
		}
	}
	for _, recent := range r.Job.Recents(selection, earlier, meets(rule)) {
		s := subject{series: recent.Series, target: recent.Target}
		recent.IsDoubted = recent.IsDoubted || surprising[s]
		findings := findingsOfThreshold(rule, recent, riskOf[s])
		j.holdUnseen(&findings[len(findings)-1], riskOf[s], r.Job)
		j.findings = append(j.findings, findings...)
		if hasAnyForecast && !isSilent[s] {
			j.obstacles = append(j.obstacles, findingOfForecast(s, riskOf[s], r.Job.Horizon))
		}
	}
	return nil
}

// surprisingNewest marks the subjects whose newest reading was not expected. They matter only to an alert that fires.
func (j *judgement) surprisingNewest(
	ctx context.Context, r query.Results, selection report.Selection,
) (map[subject]bool, error) {
	if len(j.alert.Cases) == 0 {
		return nil, nil
	}
	readings, err := r.Readings(ctx, selection, query.From(r.Job.Length))
	surprising := map[subject]bool{}
	for _, reading := range readings {
		surprising[subject{series: reading.Series, target: reading.Target}] = reading.IsNotable()
	}
	return surprising, err
}

// holdUnseen keeps a case from ending because the forecast stops short of the step that it warned of.
func (j *judgement) holdUnseen(now *finding, risk *query.Risk, job *query.Job) {
	if now.level != far || risk.Leads == job.Horizon {
		return
	}
	for _, c := range j.alert.Cases {
		if subjectOf(c) == now.subject && c.Step >= risk.Origin+risk.Leads {
			now.level = near
			now.text += " But the forecast no longer reaches " + table.ShortLabel(job.Timeline.Label(c.Step)) + "."
		}
	}
}

// findingOfForecast is met if there is none, or one of under a third of the horizon. It is far from a half on.
func findingOfForecast(s subject, risk *query.Risk, horizon int) finding {
	s.cause = store.ForecastCause
	switch {
	case risk == nil:
		return finding{subject: s, level: met, text: "There is no forecast of " + s.inWords() + "."}
	case 2*risk.Leads >= horizon:
		return finding{subject: s, level: far, text: "There is a forecast of " + s.inWords() + " again."}
	}
	f := finding{subject: s, text: fmt.Sprintf("The forecast of %s has only %d of its %d time steps, since the known "+
		"covariates end there.", s.inWords(), risk.Leads, horizon)}
	if 3*risk.Leads < horizon {
		f.level = met
	}
	return f
}

// findingsOfThreshold ends with how one series and target stands now. Before that comes the worst reading that has
// passed the threshold since the last judgement. The risk is nil if there is no forecast.
func findingsOfThreshold(rule store.Rule, recent query.Recent, risk *query.Risk) (findings []finding) {
	now := finding{subject: subject{series: recent.Series, target: recent.Target}}
	if risk != nil {
		now.level = levelOfChance(rule, risk.Chance)
		now.chance = &risk.Chance
		if now.level == met {
			now.step = risk.Step
		}
		now.text = riskInWords(rule, now.subject, *risk)
	}
	if recent.Crossings != nil && !rule.ForecastOnly {
		crossing := findingOfCrossing(rule, now, worstOf(rule, recent.Crossings))
		crossing.isAgain = risk == nil && recent.WasBack // With no forecast, the last crossing could not resolve.
		findings = append(findings, crossing)
	}
	if recent.Newest.Meets && !rule.ForecastOnly {
		return append(findings, findingOfCrossing(rule, now, recent.Newest))
	}
	newest := fmt.Sprintf("The newest reading, at %s, was %s", table.ShortLabel(recent.Newest.Time),
		numberInWords(recent.Newest.Value))
	switch {
	case risk == nil:
		now.text = newest + ", but there is no forecast of " + now.inWords() + "."
	case now.level == far && recent.IsDoubted:
		now.level = near
		now.text += " " + newest + ", and is in doubt until a later one confirms it." + silentInWords(recent.Newest)
	case now.level == far:
		now.text += " " + newest + "." + silentInWords(recent.Newest)
	}
	return append(findings, now)
}

// findingOfCrossing puts a reading that has passed the threshold before what the forecast says.
func findingOfCrossing(rule store.Rule, byForecast finding, reading query.Reading) finding {
	f := byForecast
	f.level = met
	f.reading = &reading.Value
	f.text = fmt.Sprintf("The reading of %s at %s was %s, which is %s.%s", f.inWords(), table.ShortLabel(reading.Time),
		numberInWords(reading.Value), thresholdInWords(rule), silentInWords(reading))
	f.text = strings.TrimSpace(f.text + " " + byForecast.text)
	return f
}

func worstOf(rule store.Rule, readings []query.Reading) query.Reading {
	byValue := func(a, b query.Reading) int { return cmp.Compare(a.Value, b.Value) }
	if rule.Above != nil {
		return slices.MaxFunc(readings, byValue)
	}
	return slices.MinFunc(readings, byValue)
}

func silentInWords(sum query.Reading) string {
	if sum.Silent == nil {
		return ""
	}
	return " That sum lacks the reading of " + fault.List(sum.Silent) + "."
}

func riskInWords(rule store.Rule, s subject, risk query.Risk) string {
	text := fmt.Sprintf("The forecast's chance that %s goes %s is %s", s.inWords(), thresholdInWords(rule),
		chanceInWords(risk.Chance))
	if levelOfChance(rule, risk.Chance) != far {
		text += ", and is highest at " + table.ShortLabel(risk.Time)
	}
	return text + "."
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
