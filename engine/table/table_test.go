package table

import (
	"fmt"
	"testing"
)

func TestAChangeLengthensItsSeriesAndLeavesTheOldTable(t *testing.T) {
	old, err := New(Numbered(), nil, []string{"flow", "rain"}, Series{Start: 1, Numbers: [][]float64{{1, 2}, {3, 4}}})
	if err != nil {
		t.Fatal(err)
	}
	within := old.With(Change{Column: 0, Values: Values{Start: 1, Data: []float64{7}}})
	beyond := old.With(Change{Column: 1, Values: Values{Start: 2, Data: []float64{8, 9}}})
	got := fmt.Sprint(old.Series[0].Numbers, within.Series[0].Numbers, beyond.Series[0].Numbers, beyond.Steps)
	if want := "[[1 2] [3 4]] [[7 2] [3 4]] [[1 2 NaN] [3 8 9]] 4"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestUnevenSeriesAreRefused(t *testing.T) {
	for _, s := range []Series{
		{Numbers: [][]float64{{1, 2}, {3}}},
		{Numbers: [][]float64{{1}}},
		{Key: []string{"extra"}, Numbers: [][]float64{{1}, {2}}},
		{Start: -1, Numbers: [][]float64{{1}, {2}}},
	} {
		if _, err := New(Numbered(), nil, []string{"flow", "rain"}, s); err == nil {
			t.Errorf("%+v is taken", s)
		}
	}
}
