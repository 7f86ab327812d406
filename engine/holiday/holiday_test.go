package holiday

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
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
		{"DE", "2025-05-30", "Ascension", 1, true},
		{"DE", "2025-06-19", "", 0, false},
		{"de_by", "2025-06-19", "Corpus Christi", 0, false},
		{"UK", "2024-03-29", "Good Friday", 0, false},
		{"GB", "2025-08-25", "Late Summer Bank Holiday", 0, false},
		{"US", "2025-04-20", "Easter Sunday", 0, false},
		{"US", "2025-11-28", "Black Friday", 0, false},
		{"AU", "2025-04-25", "ANZAC Day", 0, false},
		{"MX", "2025-03-17", "Juárez", 0, false},
		{"AR", "2024-02-13", "Carnival Tuesday", 0, false},
		{"CN", "2024-02-11", "Chinese New Year (Spring Festival), day 2", 0, false},
		{"IN", "2024-10-31", "Diwali", 0, false},
		{"IN", "2024-03-25", "Holi", 0, false},
		{"TR", "2024-06-16", "Eid al-Adha", 0, false},
		{"ID", "2024-04-10", "Eid al-Fitr", 0, false},
		{"SA", "2024-04-10", "Eid al-Fitr", 0, false},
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
	want := []Mark{{}, {}, {Holiday: "Labor Day", Offset: -1}, {Holiday: "Labor Day"},
		{Holiday: "Labor Day", Offset: 1}}
	if !slices.Equal(weeks, want) {
		t.Errorf("the weeks are %v", weeks)
	}
}

func TestAWeekIsMarkedByTheMainDayOfItsFeastOnAnyWeekday(t *testing.T) {
	for start := range 7 {
		weeks := Place("DE").Marks(table.Every(7*day, dateOf("2023-12-19").AddDate(0, 0, start)), 0, 2)
		if !slices.Equal(weeks, []Mark{{Holiday: "Christmas Day"}, {Holiday: "New Year's Day"}}) {
			t.Errorf("the weeks from %d December are %v", 19+start, weeks)
		}
	}
}

func TestMonthsAreMarkedWhereAFeastHasLeftItsUsualOne(t *testing.T) {
	file := "date,y\n2024-01-01,1\n2024-02-01,2\n2024-03-01,3\n"
	timeline := Must(ingest.Read([]byte(file), ingest.Options{})).Timeline
	easter, away := Mark{Holiday: "Easter Sunday"}, Mark{Holiday: "Easter Sunday", IsAway: true}
	for place, want := range map[Place]map[int]Mark{
		"US": {2: easter, 3: away, 14: {}, 15: {}},
		"GR": {3: away, 4: easter, 15: {}},
		"CN": {1: {}, 12: {Holiday: "Chinese New Year (Spring Festival)"}},
		"TR": {3: {Holiday: "Eid al-Fitr"}, 14: {Holiday: "Eid al-Fitr"}, 15: {}},
	} {
		marks := place.Marks(timeline, 0, 24)
		for month, mark := range want {
			if marks[month] != mark {
				t.Errorf("%s: month %d is %+v", place, month, marks[month])
			}
		}
	}
}

func TestTheCodesOfEarlierReleasesAreKnown(t *testing.T) {
	for code := range strings.FieldsSeq(`AR AT AU BE BG BJ BR CA CH CY CZ DE DK EE ES FI FR GB GR HR HU IE IS IT JP KE
		LT LU LV MT MW MX NC NL NO NZ PL PT RO RS RU SE SI SK TH UA US ZA AU-ACT AU-NSW AU-NT AU-QLD AU-SA AU-TAS AU-VIC
		AU-WA CH-ZH CH-BE CH-LU CH-UR CH-SZ CH-OW CH-NW CH-GL CH-ZG CH-FR CH-SO CH-BS CH-BL CH-SH CH-AR CH-AI CH-SG
		CH-GR
		CH-AG CH-TG CH-VD CH-TI CH-VS CH-NE CH-GE CH-JU DE-BW DE-BY DE-BE DE-BB DE-HB DE-HH DE-HE DE-MV DE-NI DE-NW
		DE-RP
		DE-SL DE-SN DE-ST DE-SH DE-TH`) {
		if _, err := Find(code); err != nil {
			t.Error(err)
		}
	}
}

func TestTheTableIsWhatThePackageHolidaysGives(t *testing.T) {
	codes, path := []string{"CN", "DE", "IN", "TR"}, filepath.Join(t.TempDir(), "table.zip")
	arguments := append([]string{"-B", "generate/table.py", path}, codes...)
	if out, err := exec.CommandContext(t.Context(), Python(t), arguments...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	fresh, shipped := Must(zip.OpenReader(path)), Must(zip.NewReader(bytes.NewReader(stored), int64(len(stored))))
	defer func() { Check(fresh.Close()) }()
	for _, code := range codes {
		if !bytes.Equal(Must(fs.ReadFile(fresh, code)), Must(fs.ReadFile(shipped, code))) {
			t.Errorf("%s differs; run go generate -tags holidays ./engine/holiday", code)
		}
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
	for code, hint := range map[string]string{"Atlantis": "ISO 3166", "DE-XX": "DE-BY"} {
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
