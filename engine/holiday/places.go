package holiday

import (
	"archive/zip"
	"bytes"
	"cmp"
	_ "embed" // The table is part of the program.
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/table"
)

// stored is written by generate/table.py, from the Python package holidays (MIT licence).
//
//go:embed table.zip
var stored []byte

type country struct {
	Name      string `json:"name"`
	FirstYear int    `json:"first_year"`
	LastYear  int    `json:"last_year"`
	DaysOff   days   `json:"days_off"`
	Occasions days   `json:"occasions"`
	Regions   map[string]struct {
		Adds  days `json:"adds"`
		Lacks days `json:"lacks"`
	} `json:"regions"`
}

// days has each name's dates, as the days from the one before. The first counts from 1970.
type days map[string][]int

// countries are by their ISO 3166 codes. Each is read when it is first needed.
var countries = sync.OnceValue(func() map[string]func() country {
	archive, err := zip.NewReader(bytes.NewReader(stored), int64(len(stored)))
	if err != nil {
		panic(err)
	}
	all := map[string]func() country{}
	for _, file := range archive.File {
		all[file.Name] = sync.OnceValue(func() (c country) {
			text, err := fs.ReadFile(archive, file.Name)
			if err := cmp.Or(err, json.Unmarshal(text, &c)); err != nil {
				panic(err)
			}
			return c
		})
	}
	return all
})

// Place is the code of a country or a region whose holidays are known. The empty one has none.
type Place string

// Places lists all the codes, in order.
func Places() (codes []string) {
	for _, code := range slices.Sorted(maps.Keys(countries())) {
		codes = append(codes, placesIn(code)...)
	}
	return codes
}

// placesIn lists a country and its regions, or nothing if it is unknown.
func placesIn(code string) []string {
	if countries()[code] == nil {
		return nil
	}
	codes := []string{code}
	for _, region := range slices.Sorted(maps.Keys(countries()[code]().Regions)) {
		codes = append(codes, code+"-"+region)
	}
	return codes
}

// Find reads a code such as US or DE-BY, in any case.
func Find(text string) (Place, error) {
	code := strings.ReplaceAll(strings.ToUpper(strings.TrimSpace(text)), "_", "-")
	if code == "UK" {
		code = "GB"
	}
	country, _, _ := strings.Cut(code, "-")
	known := placesIn(country)
	switch {
	case slices.Contains(known, code):
		return Place(code), nil
	case known == nil:
		return "", fault.Invalidf("no holidays are known for %s; give a country's ISO 3166 code, such as US or CN",
			fault.Quote(text))
	}
	return "", fault.Invalidf("no holidays are known for %s; for that country there are %s",
		fault.Quote(text), strings.Join(known, ", "))
}

func (p Place) split() (c country, region string) {
	code, region, _ := strings.Cut(string(p), "-")
	if read := countries()[code]; read != nil {
		c = read()
	}
	return c, region
}

// Country is its name in English.
func (p Place) Country() string {
	c, _ := p.split()
	return c.Name
}

// Years are the first and the last whose holidays are known.
func (p Place) Years() (first, last int) {
	c, _ := p.split()
	return c.FirstYear, c.LastYear
}

// date is one holiday in one year.
type date struct {
	time.Time
	name       string
	isOccasion bool
	// isExtra is true of a day that is taken off in place of another, and of a feast's days after its first.
	isExtra bool
}

// datesIn returns those of some years, in order.
func (p Place) datesIn(firstYear, lastYear int) (all []date) {
	c, code := p.split()
	listed := func(some days, isOccasion bool) (dates []date) {
		for name, steps := range some {
			var count int64
			for _, step := range steps {
				count += int64(step)
				if t := time.UnixMicro(count * table.Day).UTC(); t.Year() >= firstYear && t.Year() <= lastYear {
					dates = append(dates, date{t, name, isOccasion, strings.HasSuffix(name, "(observed)")})
				}
			}
		}
		return dates
	}
	lacks := listed(c.Regions[code].Lacks, false)
	all = slices.DeleteFunc(listed(c.DaysOff, false), func(d date) bool { return slices.Contains(lacks, d) })
	all = slices.Concat(all, listed(c.Regions[code].Adds, false), listed(c.Occasions, true))
	slices.SortStableFunc(all, func(a, b date) int {
		return cmp.Or(a.Compare(b.Time), cmp.Compare(len(a.name), len(b.name)), cmp.Compare(a.name, b.name))
	})
	numberRuns(all)
	return all
}

// numberRuns gives each later day of a feast that lasts several a name of its own.
func numberRuns(dates []date) {
	type run struct {
		last   time.Time
		length int
	}
	runs := map[string]run{}
	for i, d := range dates {
		r := runs[d.name]
		if d.Sub(r.last) != day {
			r.length = 0
		}
		runs[d.name] = run{d.Time, r.length + 1}
		if r.length > 0 && !d.isExtra {
			dates[i].name = fmt.Sprintf("%s, day %d", d.name, r.length+1)
			dates[i].isExtra = true
		}
	}
}
