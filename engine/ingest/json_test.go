package ingest

import (
	"strings"
	"testing"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest/sheet"
	. "github.com/prequel/prequel/internal/fixture"
)

const (
	oneSeries = "2024-01-01 P1D y=1 2.5"
	twoSeries = "2024-01-01 P1D [a b] y=1 2] [3 4"
)

// jsonSamples are files with ' for a quote, D1 and D2 for two days, and their content.
var jsonSamples = map[string][2]string{
	"records":      {`[{'t': D1, 'y': 1}, {'y': '2.5', 't': D2}]`, oneSeries},
	"lines":        {"{'t': D1, 'y': 1}\n{'t': D2, 'y': 2.5}\n", oneSeries},
	"pages":        {"{'next': '?p=2', 'rows': [{'t': D1, 'y': 1}]}\n{'rows': [{'t': D2, 'y': 2.5}]}", oneSeries},
	"lists":        {`{'lat': 52.5, 'units': {'y': 'C'}, 'daily': {'t': [D1, D2], 'y': [1, 2.5]}}`, oneSeries},
	"lists apart":  {`{'r': [{'t': [D1, D2], 'quote': [{'y': [1, 2.5]}]}]}`, oneSeries},
	"named tuples": {`{'columns': ['t', 'y'], 'data': [[D1, 1], [D2, 2.5]]}`, oneSeries},
	"a header":     {`[['t', 'y'], [D1, 1], [D2, 2.5]]`, oneSeries},
	"by time":      {`{'about': {'id': 7}, 'days': {D1: {'y': 1}, D2: {'y': 2.5}}}`, oneSeries},
	"by column":    {`{'y': {D1: 1, D2: 2.5}, 'z': {D2: 7}}`, oneSeries + " z=NaN 7"},
	"nested": {`[{'at': {'day': D1}, 'main': {'y': 1}}, {'at': {'day': D2}, 'main': {'y': null}}]`,
		"P1D main.y=1 NaN"},
	"after a page": {`[{'page': 1}, [{'date': '2023', 'y': 1}, {'date': '2024', 'y': 2}]]`, "2023-01-01 P1Y y=1 2"},
	"pairs": {`{'result': [{'metric': {'job': 'a'}, 'values': [[1704067200, '1'], [1704070800, '2']]},
		{'metric': {'job': 'b'}, 'values': [[1704067200, '3'], [1704070800, '4']]}]}`, "PT1H [a b] value=1 2] [3 4"},
	"by series": {
		`{'a': [{'t': D1, 'y': 1}, {'t': D2, 'y': 2}], 'b': [{'t': D1, 'y': 3}, {'t': D2, 'y': 4}]}`, twoSeries,
	},
	"dated groups": {`[{'t': D1, 'at': [{'id': 'a', 'y': 1}, {'id': 'b', 'y': 3}]},
		{'t': D2, 'at': [{'id': 'a', 'y': 2}, {'id': 'b', 'y': 4}]}]`, twoSeries},
	"with a shape": {`[{'t': D1, 'y': 1, 'xy': [1, 2, 3]}, {'t': D2, 'y': 2.5, 'xy': [4, 5, 6]}]`, oneSeries},
	"a time beside": {`{'r': [{'meta': {'time': 1717000000}, 't': [D1, D2], 'in': {'y': [1, 2.5], 'z': [3, 4]}}]}`,
		oneSeries},
	"an order's total": {`[{'t': D1, 'total': 7, 'lines': [{'id': 'a', 'y': 1, 'z': 1}, {'id': 'b', 'y': 3, 'z': 1}]},
		{'t': D2, 'total': 8, 'lines': [{'id': 'a', 'y': 2, 'z': 1}, {'id': 'b', 'y': 4, 'z': 1}]}]`,
		"total=7 8] [NaN NaN"},
	"numbers": {`[5, 3, 4]`, "1 1 value=5 3 4"},
	"two lists": {
		`{'sales': [{'t': D1, 'y': 1}, {'t': D2, 'y': 2}], 'rain': [{'t': D1, 'mm': 3}, {'t': D2, 'mm': 4}]}`,
		`Set path to one of "/sales", "/rain"`,
	},
	"damaged": {"[{'t': D1, 'y': 1},\n{'t': D2 'y': 2}]", "line 2: the JSON cannot be read"},
	"no rows": {`{'rows': []}`, "no rows"},
}

var asJSON = strings.NewReplacer("'", `"`, "D1", `"2024-01-01"`, "D2", `"2024-01-02"`, "D3", `"2024-01-03"`).Replace

func TestJSONOfEveryShapeGivesItsTable(t *testing.T) {
	t.Parallel()
	for name, sample := range jsonSamples {
		if got := outcome(asJSON(sample[0]), ""); !strings.Contains(got, sample[1]) {
			t.Errorf("%s:\ngot  %s\nwant %s", name, got, sample[1])
		}
	}
}

func TestAPathIsChosenOnceAndBindsAppends(t *testing.T) {
	t.Parallel()
	d := Must(ReadConfig{}.Open(uploadOf(asJSON(jsonSamples["two lists"][0]), "path=/rain")))
	more := asJSON(`{'sales': [{'t': D3, 'y': 9, 'z': 9}], 'rain': [{'t': D3, 'mm': 5}]}`)
	if got := content(Must(d.Append(uploadOf(more, ""), Terms{})).Table); got != "2024-01-01 P1D mm=3 4 5" {
		t.Errorf("got %s", got)
	}
	_, err := d.Append(uploadOf(`{"error": "slow down"}`, ""), Terms{})
	if !strings.Contains(err.Error(), "slow down") {
		t.Errorf("a message gave %v", err)
	}
}

func TestDeepJSONIsRefused(t *testing.T) {
	t.Parallel()
	deep := strings.Repeat("[", sheet.MaxNesting+1) + "1" + strings.Repeat("]", sheet.MaxNesting+1)
	if _, err := Read([]byte(deep), Options{}); fault.KindOf(err) != fault.TooLarge {
		t.Errorf("got %v", err)
	}
}

func FuzzJSON(f *testing.F) {
	for _, sample := range jsonSamples {
		f.Add(asJSON(sample[0]), "")
	}
	f.Fuzz(func(t *testing.T, file, path string) {
		config := ReadConfig{Options: Options{Path: path}}
		if _, err := config.Open(Upload{File: []byte(file)}); err != nil && fault.KindOf(err) == fault.Internal {
			t.Fatal(err)
		}
		_, _ = config.Overlay([]byte(file))
	})
}
