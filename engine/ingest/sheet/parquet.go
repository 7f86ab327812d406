package sheet

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/prequel/prequel/engine/fault"
)

// readParquet writes a Parquet file's values as text, which loses nothing and lets one reader serve all formats.
func readParquet(file []byte) (s *Sheet, err error) {
	defer survive("Parquet", &err)
	f, err := parquet.OpenFile(bytes.NewReader(file), int64(len(file)), parquet.SkipPageIndex(true),
		parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, err
	}
	paths := f.Schema().Columns()
	var expanded int64
	for _, group := range f.Metadata().RowGroups {
		expanded += group.TotalByteSize
	}
	if expanded > MaxBytes {
		return nil, ErrTooManyBytes
	}
	if err := checkSize(f.NumRows(), int64(len(paths)), f.NumRows()*int64(len(paths))); err != nil {
		return nil, err
	}

	s = &Sheet{}
	zone, periods := arrowZone(f), pandasPeriods(f)
	var writers []func(parquet.Value) string
	for _, path := range paths {
		leaf, _ := f.Schema().Lookup(path...)
		if leaf.MaxRepetitionLevel > 0 {
			return nil, fault.Invalidf("column %s holds lists; save the table with one value in each cell",
				fault.Quote(path[0]))
		}
		s.Names = append(s.Names, strings.TrimSpace(strings.Join(path, ".")))
		writers = append(writers, writerOf(leaf.Node.Type(), zone, periods[path[0]]))
	}
	for _, group := range f.RowGroups() {
		if err := s.addRowGroup(group, writers); err != nil {
			return nil, err
		}
	}
	if len(s.records) == 0 {
		return nil, fault.Invalidf("the file has no rows of data")
	}
	return s, s.fitNames(layout{width: len(paths)})
}

func (s *Sheet) addRowGroup(group parquet.RowGroup, writers []func(parquet.Value) string) error {
	rows, buffer := group.Rows(), make([]parquet.Row, 256)
	defer func() { _ = rows.Close() }() // It reads from memory.
	for size := 0; ; {
		n, err := rows.ReadRows(buffer)
		for _, row := range buffer[:n] {
			fields := make([]string, len(writers))
			for _, v := range row {
				if !v.IsNull() {
					fields[v.Column()] = strings.TrimSpace(writers[v.Column()](v))
				}
				// A dictionary lets a small file repeat one long text many times.
				size += len(fields[v.Column()])
				if size > 4*MaxBytes {
					return ErrTooManyBytes
				}
			}
			s.records = append(s.records, record{len(s.records) + 1, fields})
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		err = errors.Join(err, checkSize(int64(len(s.records)), 0, int64(len(s.records)*len(writers))))
		if err != nil {
			return err
		}
	}
}

var zoneName = regexp.MustCompile(`[A-Z][a-z]+(/[A-Z][A-Za-z_-]+)+`)

// arrowZone is the zone that the file's timestamps are meant in. Parquet itself knows only UTC,
// and writers keep the zone's name in a binary copy of their own schema.
func arrowZone(f *parquet.File) *time.Location {
	encoded, _ := f.Lookup("ARROW:schema")
	schema, _ := base64.StdEncoding.DecodeString(encoded)
	for _, name := range zoneName.FindAll(schema, 20) {
		if zone, err := time.LoadLocation(string(name)); err == nil {
			return zone
		}
	}
	return time.UTC
}

// pandasPeriods gives, for each column that counts periods from 1970, a period's months and days.
func pandasPeriods(f *parquet.File) map[string][2]int {
	var described struct {
		Columns []struct {
			Name string `json:"field_name"`
			Type string `json:"numpy_type"`
		}
	}
	text, _ := f.Lookup("pandas")
	_ = json.Unmarshal([]byte(text), &described) // Other writers leave none.
	periods := map[string][2]int{}
	for _, c := range described.Columns {
		periods[c.Name] = map[string][2]int{
			"period[D]": {0, 1}, "period[M]": {1, 0}, "period[Q-DEC]": {3, 0}, "period[Y-DEC]": {12, 0},
			"period[A-DEC]": {12, 0},
		}[c.Type]
	}
	return periods
}

func writerOf(t parquet.Type, zone *time.Location, period [2]int) func(parquet.Value) string {
	const naive = "2006-01-02 15:04:05.999999"
	if period != [2]int{} {
		return func(v parquet.Value) string {
			return time.Unix(0, 0).UTC().AddDate(0, period[0]*int(v.Int64()), period[1]*int(v.Int64())).
				Format(time.DateOnly)
		}
	}
	var meaning format.LogicalTypeValue
	if t.LogicalType() != nil {
		meaning = t.LogicalType().Value
	}
	switch logical := meaning.(type) {
	case *format.DateType:
		return func(v parquet.Value) string { return time.Unix(86400*int64(v.Int32()), 0).UTC().Format(time.DateOnly) }
	case *format.TimestampType:
		layout, unit := naive, logical.Unit.Value.Duration()
		perSecond := int64(time.Second / unit)
		if logical.IsAdjustedToUTC {
			layout += "Z07:00"
		} else {
			zone = time.UTC
		}
		return func(v parquet.Value) string {
			return time.Unix(v.Int64()/perSecond, v.Int64()%perSecond*int64(unit)).In(zone).Format(layout)
		}
	case *format.IntType:
		if !logical.IsSigned {
			return func(v parquet.Value) string { return strconv.FormatUint(v.Uint64()&(1<<logical.BitWidth-1), 10) }
		}
	case *format.DecimalType:
		return func(v parquet.Value) string { return unscaled(v).String() + "e" + strconv.Itoa(-int(logical.Scale)) }
	}
	switch t.Kind() {
	case parquet.Int96: // Spark's timestamp: nanoseconds of the day, and a Julian day.
		return func(v parquet.Value) string {
			const julianEpoch = 2440588
			n := v.Int96()
			return time.Unix(86400*(int64(n[2])-julianEpoch), int64(n[1])<<32|int64(n[0])).UTC().Format(naive)
		}
	case parquet.Double:
		return func(v parquet.Value) string { return strconv.FormatFloat(v.Double(), 'f', -1, 64) }
	case parquet.Float:
		return func(v parquet.Value) string { return strconv.FormatFloat(float64(v.Float()), 'f', -1, 32) }
	}
	return parquet.Value.String
}

// unscaled reads a decimal's integer, which may be big-endian bytes in two's complement.
func unscaled(v parquet.Value) *big.Int {
	switch v.Kind() {
	case parquet.Int32:
		return big.NewInt(int64(v.Int32()))
	case parquet.Int64:
		return big.NewInt(v.Int64())
	}
	digits := v.ByteArray()
	n := new(big.Int).SetBytes(digits)
	if len(digits) > 0 && digits[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(digits))))
	}
	return n
}
