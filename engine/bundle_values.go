package engine

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/engine/table"
)

// A bundle's table is a CSV file with one line for every step of every series, in order. Its header and its
// first two columns are for people, since its layout has the names and the times exactly.

var oneLine = strings.NewReplacer("\r", " ", "\n", " ")

func writeValues(w io.Writer, data *table.Table, names []string) error {
	header := []string{"series", "time"}
	columns := make([]func(series, step int) float64, len(names))
	for i, name := range names {
		header = append(header, oneLine.Replace(name))
		columns[i] = data.Stored(name)
	}
	var rows [][2]int
	for i, series := range data.Series {
		for step := series.Start; step < series.End(); step++ {
			rows = append(rows, [2]int{i, step})
		}
	}
	return report.WriteTable(w, header, len(rows), func(row int) []any {
		series, step := rows[row][0], rows[row][1]
		cells := []any{oneLine.Replace(data.Series[series].Name()), data.Timeline.Label(step)}
		for _, column := range columns {
			cells = append(cells, column(series, step))
		}
		return cells
	})
}

// readValues gives the table the hash of the file.
func readValues(file io.Reader, layout table.Layout) (*table.Table, error) {
	const longestLine = 16 << 20
	hash := sha256.New()
	lines := bufio.NewScanner(io.TeeReader(file, hash))
	lines.Buffer(nil, longestLine)
	lines.Scan() // the header
	data, err := layout.Table(func(row []float64) error {
		if !lines.Scan() {
			return cmp.Or(lines.Err(), errors.New("it has too few lines"))
		}
		return parseValues(lines.Text(), row)
	})
	if err != nil {
		return nil, err
	}
	if lines.Scan() {
		return nil, errors.New("it has too many lines")
	}
	data.SHA256 = hex.EncodeToString(hash.Sum(nil))
	return data, lines.Err()
}

// parseValues fills a row from the end of a line.
func parseValues(line string, row []float64) (err error) {
	cells := strings.Split(line, ",")
	if len(cells) < len(row) {
		return errors.New("a line has too few values")
	}
	for i, cell := range cells[len(cells)-len(row):] {
		row[i] = math.NaN()
		if cell != "" {
			row[i], err = strconv.ParseFloat(cell, 64)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
