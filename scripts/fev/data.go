package main

import (
	"bytes"
	"compress/gzip"
	"encoding/csv"
	"math"
	"os"
	"slices"
	"sort"
	"strconv"
)

// data is a long table whose first columns are id and time, with each series' rows in the order of time.
type data struct {
	header []string
	series [][][]string
}

func readData(path string) (*data, error) {
	file, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	text, err := gzip.NewReader(bytes.NewReader(file))
	if err != nil {
		return nil, err
	}
	rows, err := csv.NewReader(text).ReadAll()
	if err != nil {
		return nil, err
	}
	d, places := &data{header: rows[0]}, map[string]int{}
	for _, row := range rows[1:] {
		if _, isKnown := places[row[0]]; !isKnown {
			places[row[0]] = len(d.series)
			d.series = append(d.series, nil)
		}
		d.series[places[row[0]]] = append(d.series[places[row[0]]], row)
	}
	return d, nil
}

// numbers returns a column of some rows, with NaN for a blank.
func (d *data) numbers(rows [][]string, name string) []float64 {
	column, values := slices.Index(d.header, name), make([]float64, len(rows))
	for i, row := range rows {
		v, err := strconv.ParseFloat(row[column], 64)
		if err != nil {
			v = math.NaN()
		}
		values[i] = v
	}
	return values
}

// window is one series' rows up to a cutoff, and those of the horizon after it.
type window struct{ past, future [][]string }

// windows leaves out the series that are too short on either side. A cutoff is a time, or counts back from the end.
func (d *data) windows(t task, cutoff any) (all []window) {
	for _, rows := range d.series {
		var end int
		switch cutoff := cutoff.(type) {
		case float64:
			end = len(rows) + int(cutoff)
		case string:
			end = sort.Search(len(rows), func(i int) bool { return rows[i][1] > cutoff })
		}
		if end >= t.LeastPast && end+t.Horizon <= len(rows) {
			all = append(all, window{rows[:end], rows[end : end+t.Horizon]})
		}
	}
	return all
}

// upload is the file that a user would have at a cutoff.
func (d *data) upload(t task, windows []window) ([]byte, error) {
	ahead := slices.Concat(d.header[:2], t.Known, t.Static)
	rows := [][]string{d.header}
	for _, w := range windows {
		rows = append(rows, w.past...)
		for i := 0; i < len(w.future) && len(t.Known) > 0; i++ {
			row := slices.Clone(w.future[i])
			for column, name := range d.header {
				if !slices.Contains(ahead, name) {
					row[column] = ""
				}
			}
			rows = append(rows, row)
		}
	}
	var file bytes.Buffer
	err := csv.NewWriter(&file).WriteAll(rows)
	return file.Bytes(), err
}
