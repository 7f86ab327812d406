package holiday

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/table"
	. "github.com/prequel/prequel/internal/fixture"
)

func dateOf(text string) time.Time { return Must(time.Parse(time.DateOnly, text)) }

func TestDaysAreMarkedAsTheCalendarHasThem(t *testing.T) {
	for _, c := range []struct {
		place, date, name string
		offset            int
		isBridge          bool
	}{
		{"us", "2025-11-27", "Thanksgiving", 0, false},
		{"US", "2025-11-25", "Thanksgiving", -2, false},
		{"US", "2021-07-05", "Independence Day (observed)", 0, false},
		{"US", "2025-03-12", "", 0, false},
		{"DE", "2025-05-30", "Himmelfahrt", 1, true},
		{"DE", "2025-06-19", "", 0, false},
		{"de_by", "2025-06-19", "Fronleichnam", 0, false},
		{"UK", "2024-03-29", "Good Friday", 0, false},
		{"GB", "2029-12-24", "Christmas", -1, false},
	} {
		got := Must(Find(c.place)).Marks(table.Every(day, dateOf(c.date)), 0, 1)[0]
		isNamed := strings.Contains(got.Holiday, c.name) && (got.Holiday == "") == (c.name == "")
		if !isNamed || got.Offset != c.offset || got.IsBridge != c.isBridge {
			t.Errorf("%s in %s is %+v", c.date, c.place, got)
		}
	}
}

func TestEveryHourOfAHolidayAndItsWholeWeekAreMarked(t *testing.T) {
	hours := Place("US").Marks(table.Every(time.Hour, dateOf("2025-07-04")), 0, 25)
	if hours[0].Offset != 0 || hours[23] != hours[0] || hours[24].Offset != 1 {
		t.Errorf("the hours are %v", hours)
	}
	weeks := Place("US").Marks(table.Every(7*day, dateOf("2025-08-11")), 0, 5)
	want := []Mark{{}, {}, {"Labor Day", -1, false}, {"Labor Day", 0, false}, {"Labor Day", 1, false}}
	if !slices.Equal(weeks, want) {
		t.Errorf("the weeks are %v", weeks)
	}
}

func TestEveryPlaceHasHolidaysInAYear(t *testing.T) {
	for _, code := range Places() {
		marks := Place(code).Marks(table.Every(day, dateOf("2025-01-01")), 0, 365)
		count := len(slices.DeleteFunc(marks, func(m Mark) bool { return m.Holiday == "" || m.Offset != 0 }))
		if count < 4 {
			t.Errorf("%s has %d", code, count)
		}
	}
}

func TestAnUnknownPlaceIsRefusedWithTheKnownOnes(t *testing.T) {
	for code, hint := range map[string]string{"Atlantis": "AR, AT", "DE-XX": "DE-BY"} {
		_, err := Find(code)
		if err == nil || !strings.Contains(err.Error(), code) || !strings.Contains(err.Error(), hint) {
			t.Errorf("%s: %v", code, err)
		}
	}
}

func TestAPlaceIsSuggestedOnlyIfItsHolidaysStandOut(t *testing.T) {
	const days = 1100
	marks := Place("FR").Marks(table.Every(day, dateOf(Day(0))), 0, days)
	for drop, want := range map[float64][]string{0: nil, 40: {"FR"}} {
		r := rand.New(rand.NewPCG(1, 2))
		file := []byte("date,y\n")
		for row, mark := range marks {
			y := 100 + 10*float64(row%7) + 5*r.NormFloat64()
			if mark.Holiday != "" && mark.Offset == 0 {
				y -= drop
			}
			file = fmt.Appendf(file, "%s,%g\n", Day(row), y)
		}
		got := Suggest(Must(ingest.Read(file, ingest.Options{})), 0)
		if !slices.Equal(got[:min(1, len(got))], want) {
			t.Errorf("a drop of %g suggests %v", drop, got)
		}
	}
}
