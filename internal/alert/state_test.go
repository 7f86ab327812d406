package alert

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prequel/prequel/engine/forecasting/query"
	"github.com/prequel/prequel/store"
)

var flood = store.Rule{Above: new(40.0), Chance: 0.5}

func TestAChanceAtTheEdgeDoesNotFlap(t *testing.T) {
	a := store.Alert{Rule: flood, State: store.Quiet}
	var changes []string
	for day, chance := range []float64{0.1, 0.49, 0.5, 0.48, 0.52, 0.25, 0.51, 0.24, 0.3, 0.49, 0.9} {
		findings := findingsOfThreshold(flood, query.Recent{Target: "flow"}, &query.Risk{Chance: chance})
		fired, resolved := apply(&a, findings, time.Now())
		for range slices.Concat(fired, resolved) {
			changes = append(changes, fmt.Sprint(day, " ", a.State))
		}
	}
	if want := []string{"2 firing", "7 resolved", "10 firing"}; !slices.Equal(changes, want) {
		t.Errorf("got %q", changes)
	}
}

func TestAThresholdGoesByTheReadingsToo(t *testing.T) {
	low, high := query.Reading{Value: 10}, query.Reading{Value: 80, Meets: true}
	crossed := []query.Reading{high}
	again := query.Recent{Newest: high, Crossings: crossed, WasBack: true}
	calm := &query.Risk{Chance: 0.01}
	forecastOnly := flood
	forecastOnly.ForecastOnly = true
	for _, c := range []struct {
		name   string
		rule   store.Rule
		before store.AlertState
		recent query.Recent
		risk   *query.Risk
		want   string
	}{
		{"a reading that the forecast doubts", flood, store.Quiet, query.Recent{Newest: high}, calm, "1 0 firing"},
		{"a reading with no forecast", flood, store.Quiet, query.Recent{Newest: high}, nil, "1 0 firing"},
		{"a reading that stays high", flood, store.Firing, query.Recent{Newest: high}, calm, "0 0 firing"},
		{"a past peak", flood, store.Quiet, query.Recent{Newest: low, Crossings: crossed}, calm, "1 1 resolved"},
		{"a second flood with no forecast", flood, store.Firing, again, nil, "1 0 firing"},
		{"a flood that was forecast", flood, store.Firing, again, calm, "0 0 firing"},
		{"a doubted fall", flood, store.Firing, query.Recent{Newest: low, IsDoubted: true}, calm, "0 0 firing"},
		{"a fall with no forecast", flood, store.Firing, query.Recent{Newest: low}, nil, "0 0 firing"},
		{"a fall", flood, store.Firing, query.Recent{Newest: low}, calm, "0 1 resolved"},
		{"the forecast alone", forecastOnly, store.Quiet, query.Recent{Newest: high}, calm, "0 0 quiet"},
	} {
		a := store.Alert{State: c.before}
		if c.before == store.Firing {
			a.Cases = []store.Case{{}}
		}
		fired, resolved := apply(&a, findingsOfThreshold(c.rule, c.recent, c.risk), time.Now())
		if got := fmt.Sprint(len(fired), len(resolved), " ", a.State); got != c.want {
			t.Errorf("%s gives %s, not %s", c.name, got, c.want)
		}
	}
}

func TestAnEndingIsNoAllClearWhileAnotherCauseLasts(t *testing.T) {
	job, source := subject{cause: store.JobCause}, subject{cause: store.SourceCause}
	for _, c := range []struct {
		rule store.Rule
		want string
	}{{flood, ""}, {store.Rule{Failure: true}, "Mended. The alert still fires for another cause. Down."}} {
		j := judgement{alert: &store.Alert{Rule: c.rule}}
		j.addStoppage(finding{subject: job, level: met})
		j.addStoppage(finding{subject: source, level: met, text: "Down."})
		if notices := j.conclude(time.Now()); len(notices) != 2 {
			t.Errorf("two causes give %+v", notices)
		}
		j.findings, j.obstacles = nil, nil
		j.addStoppage(finding{subject: job, level: far, text: "Mended."})
		var got string
		for _, n := range j.conclude(time.Now()) {
			_, got, _ = strings.Cut(n.(Notice).Text, "\n")
		}
		if got != c.want {
			t.Errorf("%+v says %q", c.rule, got)
		}
	}
}

func TestEachSeriesFiresAndResolvesOnItsOwn(t *testing.T) {
	a := store.Alert{State: store.Quiet}
	of := func(series string, l level) finding { return finding{subject: subject{series: series}, level: l} }
	apply(&a, []finding{of("a", met), of("b", met), of("c", far)}, time.Now())
	fired, resolved := apply(&a, []finding{of("a", far)}, time.Now())
	if fired != nil || len(resolved) != 1 || a.State != store.Firing || len(a.Cases) != 1 || a.Cases[0].Series != "b" {
		t.Errorf("fired %v, resolved %v, and left %+v", fired, resolved, a)
	}
}

func TestASurpriseAmongSeveralNewReadingsIsNotLost(t *testing.T) {
	findings := findingsOfReadings(store.Rule{Surprise: 0.001}, []query.Surprise{
		{Target: "flow", Time: "1", TailChance: 0.4},
		{Target: "flow", Time: "2", TailChance: 1e-5, Observed: 90, Mean: 12.345},
		{Target: "flow", Time: "3", TailChance: 0.4},
	})
	const want = "At 2, flow was 90, where about 12.3 was expected."
	if len(findings) != 1 || findings[0].level != met || findings[0].text != want {
		t.Errorf("got %+v", findings)
	}
}

func TestManyChangesAtOnceShareAMessage(t *testing.T) {
	findings := make([]finding, 25)
	apart := Alerts{}.notices(store.Alert{}, "firing", findings[:mostApart], time.Now())
	if len(apart) != mostApart {
		t.Errorf("%d messages", len(apart))
	}
	all := Alerts{}.notices(store.Alert{JobName: "Two\nlines"}, "firing", findings, time.Now())
	n := all[0].(Notice)
	if len(all) != 1 || n.Count != 25 || !strings.HasPrefix(n.Text, "[FIRING] Two lines\n") ||
		!strings.HasSuffix(n.Text, "And 15 more.") {
		t.Errorf("got %+v", all)
	}
}

func TestARehearsalCountsFiringsAndMisses(t *testing.T) {
	r := rehearseThreshold(flood, [][]query.PastRisk{{
		{Chance: 0.6}, {Chance: 0.4, CameTrue: true}, {Chance: 0.9, CameTrue: true, Began: true}, // rightly, once
		{Chance: 0.1}, {Chance: 0.7}, {Chance: 0}, // a false alarm
		{Chance: 0.3, CameTrue: true, Began: true}, // a miss
		{Chance: 0.1, WasMet: true},                // which the reading then tells of
	}})
	r.Text = ""
	if want := (Rehearsal{Forecasts: 8, Fired: 3, Rightly: 2, Crossings: 2, Missed: 1}); r != want {
		t.Errorf("got %+v", r)
	}
}
