package ingest

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/prequel/prequel/engine/table"
	. "github.com/prequel/prequel/internal/fixture"
)

// whole writes all that a table holds.
func whole(t *table.Table) string {
	summary := Must(json.Marshal(t.Summary))
	return fmt.Sprint(t.Timeline.Label(t.Steps), t.Series, t.Keys, t.Columns, t.Categories, t.Attributes, t.SHA256,
		string(summary))
}

// restored takes a dataset through the form in which it is stored.
func restored(d *Dataset) *Dataset {
	var parts []*Part
	for _, part := range d.Parts() {
		parts = append(parts, Must(DecodePart(Must(part.Encode()))))
	}
	return Must(d.config.Assemble(parts))
}

func TestAStoredPartReadsLikeItsFileAndBindsTheNext(t *testing.T) {
	t.Parallel()
	for name, sample := range samples {
		config := ReadConfig{Options: optionsOf(sample[1])}
		upload := Upload{File: []byte(strings.ReplaceAll(sample[0], "|", "\n"))}
		d := Must(config.Open(upload))
		again := restored(d)
		if whole(again.Table) != whole(d.Table) || !reflect.DeepEqual(again.Schema(), d.Schema()) {
			t.Errorf("%s was\n%s\n%+v\nand is\n%s\n%+v",
				name, whole(d.Table), d.Schema(), whole(again.Table), again.Schema())
		}
	}
}

func TestAppendingFileByFileGivesTheTableOfReadingThemAll(t *testing.T) {
	t.Parallel()
	Slow(t)
	rapid.Check(t, func(t *rapid.T) {
		config := ReadConfig{Options: Options{
			Series: []string{"shop"}, Duplicates: "last",
			Gaps: rapid.SampledFrom([]string{"missing", "zero"}).Draw(t, "gaps"),
		}}
		pick := func(cells ...string) string { return rapid.SampledFrom(cells).Draw(t, "cell") }
		uploads := []Upload{{File: []byte("shop,date,sales,offer\na,2020-01-01,1,low\na,2020-01-02,2,high\n")}}
		d := Must(config.Open(uploads...))
		for range rapid.IntRange(1, 4).Draw(t, "files") {
			file := []byte("shop,date,sales,offer\n")
			for range rapid.IntRange(1, 8).Draw(t, "rows") {
				day := Day(rapid.IntRange(0, 5).Draw(t, "day"))
				file = fmt.Appendf(file, "%s,%s,%s,%s\n",
					pick("a", "b", "c"), day, pick("", "0", "1"), pick("", "low", "high"))
			}
			uploads = append(uploads, Upload{File: file})
			d = Must(restored(d).Append(Upload{File: file}, Terms{Revise: true, Confirm: true})).Dataset
		}
		if all := Must(config.Read(uploads...)); whole(all) != whole(d.Table) {
			t.Fatalf("read together:\n%s\nappended:\n%s", whole(all), whole(d.Table))
		}
	})
}

func TestAWholeExportAddsOnlyItsNewRows(t *testing.T) {
	t.Parallel()
	first, second := Catchment(0, 500), Catchment(0, 502)
	d := Must(Must(ReadConfig{}.Open(Upload{File: first})).Append(Upload{File: second}, Terms{}))
	if rows := len(d.Parts()[1].timeOf); rows != 2 || d.Summary.Rows != 502 {
		t.Errorf("the second part has %d rows, and the table %d", rows, d.Summary.Rows)
	}
	if want := fmt.Sprintf("%x", sha256.Sum256(slices.Concat(first, second))); d.SHA256 != want {
		t.Errorf("the hash is %s, and that of both files %s", d.SHA256, want)
	}
}

func TestSeriesKeepTheirOwnStepsKeysAttributesAndCategories(t *testing.T) {
	t.Parallel()
	const file = "store,item,t,sales,region,offer\n" +
		"north,tea,1,5,coast,none\nnorth,tea,2,6,coast,half\nnorth,tea,3,7,coast,none\n" +
		"south,tea,3,8,hills,\nsouth,tea,4,9,hills,half\n"
	read := Must(Read([]byte(file), Options{Time: []string{"t"}, Series: []string{"store", "item"}}))
	got := fmt.Sprint(read.Keys, read.Attributes, read.Categories, read.Series)
	want := "[store item] [region] [{offer [none half]}] " +
		"[{[north tea] 0 [[5 6 7]] [[0 1 0]] [coast] map[] map[]} {[south tea] 2 [[8 9]] [[-1 1]] [hills] map[] map[]}]"
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if texts := read.Text(1, "region", 0) + " " + read.Text(1, "offer", 3); texts != "hills half" {
		t.Errorf("the texts are %s", texts)
	}
}
