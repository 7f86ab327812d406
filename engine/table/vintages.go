package table

import (
	"math"
	"strconv"
	"strings"
)

// Vintage is one forecast of a column of one series, as it was issued.
type Vintage struct {
	// From is the first step that lies after its issue, and so the first origin that may use it.
	From int
	// Members are the forecasts of an ensemble, or the one forecast.
	Members []Values
}

// Mean returns the mean of the members which have a value at a step, or NaN.
func (v Vintage) Mean(step int) float64 {
	var sum, count float64
	for _, member := range v.Members {
		if value := member.At(step); Observed(value) {
			sum += value
			count++
		}
	}
	return sum / count
}

// Span returns the steps [first, end) within which it has values.
func (v Vintage) Span() (first, end int) {
	first = math.MaxInt
	for _, member := range v.Members {
		first = min(first, member.Start)
		end = max(end, member.End())
	}
	return first, end
}

// HasVintages reports whether any series has some of a column.
func (t *Table) HasVintages(column string) bool {
	for _, s := range t.Series {
		if s.Vintages[column] != nil {
			return true
		}
	}
	return false
}

func (s *Series) vintageBytes() (bytes int) {
	const listBytes, reportBytes = 32, 24
	for _, reports := range s.Reports {
		bytes += reportBytes * len(reports)
	}
	for _, vintages := range s.Vintages {
		for _, v := range vintages {
			for _, member := range v.Members {
				bytes += listBytes + 8*len(member.Data)
			}
		}
	}
	return bytes
}

// storedVintage has each member as its first step and then its values, with spaces between them.
type storedVintage struct {
	From    int      `json:"from"`
	Members []string `json:"members"`
}

func (s *Series) storedVintages(columns []string) map[string][]storedVintage {
	stored := map[string][]storedVintage{}
	for _, column := range columns {
		for _, v := range s.Vintages[column] {
			var members []string
			for _, member := range v.Members {
				text := strconv.AppendInt(nil, int64(member.Start), 10)
				for _, value := range member.Data {
					text = strconv.AppendFloat(append(text, ' '), value, 'g', -1, 64)
				}
				members = append(members, string(text))
			}
			stored[column] = append(stored[column], storedVintage{v.From, members})
		}
	}
	return stored
}

func restoreVintages(stored map[string][]storedVintage) (map[string][]Vintage, error) {
	all := map[string][]Vintage{}
	for column, vintages := range stored {
		for _, s := range vintages {
			v := Vintage{From: s.From}
			for _, text := range s.Members {
				member, err := restoreMember(text)
				if err != nil {
					return nil, err
				}
				v.Members = append(v.Members, member)
			}
			all[column] = append(all[column], v)
		}
	}
	return all, nil
}

func restoreMember(text string) (member Values, err error) {
	start, values, _ := strings.Cut(text, " ")
	member.Start, err = strconv.Atoi(start)
	for word := range strings.FieldsSeq(values) {
		var value float64
		if err == nil {
			value, err = strconv.ParseFloat(word, 64)
		}
		member.Data = append(member.Data, value)
	}
	return member, err
}
