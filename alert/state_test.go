package alert

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/store"
)

var flood = store.Rule{Above: new(40.0), Chance: 0.5}

func TestAChanceAtTheEdgeDoesNotFlap(t *testing.T) {
	a := store.Alert{Rule: flood, State: store.Quiet}
	var changes []string
	for day, chance := range []float64{0.1, 0.49, 0.5, 0.48, 0.52, 0.25, 0.51, 0.24, 0.3, 0.49, 0.9} {
		f := findingOfRisk(flood, assimilate.Risk{Target: "flow", Chance: chance})
		fired, resolved := advance(&a, []finding{f}, time.Now())
		for range slices.Concat(fired, resolved) {
			changes = append(changes, fmt.Sprint(day, " ", a.State))
		}
	}
	if want := []string{"2 firing", "7 resolved", "10 firing"}; !slices.Equal(changes, want) {
		t.Errorf("got %q", changes)
	}
}

func TestEachSeriesFiresAndResolvesOnItsOwn(t *testing.T) {
	a := store.Alert{State: store.Quiet}
	advance(&a, []finding{{series: "a", level: met}, {series: "b", level: met}, {series: "c", level: far}}, time.Now())
	fired, resolved := advance(&a, []finding{{series: "a", level: far}}, time.Now())
	if fired != nil || len(resolved) != 1 || a.State != store.Firing || len(a.Cases) != 1 || a.Cases[0].Series != "b" {
		t.Errorf("fired %v, resolved %v, and left %+v", fired, resolved, a)
	}
}

func TestASurpriseAmongSeveralNewReadingsIsNotLost(t *testing.T) {
	findings := findingsOfReadings(store.Rule{Surprise: 0.001}, []assimilate.Surprise{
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
	apart := Alerts{}.notices(store.Alert{}, store.Firing, findings[:mostApart], time.Now())
	if len(apart) != mostApart {
		t.Errorf("%d messages", len(apart))
	}
	all := Alerts{}.notices(store.Alert{JobName: "Two\nlines"}, store.Firing, findings, time.Now())
	n := all[0].(Notice)
	if len(all) != 1 || n.Count != 25 || !strings.HasPrefix(n.Text, "[FIRING] Two lines\n") ||
		!strings.HasSuffix(n.Text, "And 15 more.") {
		t.Errorf("got %+v", all)
	}
}

func TestARehearsalCountsFiringsAndMisses(t *testing.T) {
	r := rehearseThreshold(flood, [][]assimilate.PastRisk{{
		{Chance: 0.6}, {Chance: 0.4, CameTrue: true}, {Chance: 0.9, CameTrue: true, Began: true}, // rightly, once
		{Chance: 0.1}, {Chance: 0.7}, {Chance: 0}, // a false alarm
		{Chance: 0.3, CameTrue: true, Began: true}, // a miss
	}})
	r.Text = ""
	if want := (Rehearsal{Forecasts: 7, Fired: 2, Rightly: 1, Crossings: 2, Missed: 1}); r != want {
		t.Errorf("got %+v", r)
	}
}
