package sheet

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"math"
	"regexp"
	"strings"
	"time"

	flatbuffers "github.com/google/flatbuffers/go"
	"github.com/parquet-go/parquet-go"

	"github.com/prequel/prequel/engine/ingest/cell"
)

// columnHint is what Arrow and pandas record of a column, since Parquet's own types cannot say it.
type columnHint struct {
	zone         *time.Location
	durationUnit time.Duration
	period       func(ordinal int64) time.Time // its start
}

// hintsOf returns the hints that pandas and Arrow leave, by the columns' names. Other writers leave none.
func hintsOf(f *parquet.File) map[string]columnHint {
	hints := arrowHints(f)
	var described struct {
		Columns []struct {
			Name string `json:"field_name"`
			Type string `json:"numpy_type"`
		}
	}
	text, _ := f.Lookup("pandas")
	_ = json.Unmarshal([]byte(text), &described)
	for _, c := range described.Columns {
		if match := periodType.FindStringSubmatch(c.Type); match != nil {
			hints[c.Name] = columnHint{period: periodStart(match[1], match[2])}
		}
	}
	return hints
}

var periodType = regexp.MustCompile(`^period\[\d*([A-Za-z]+)-?([A-Z]{3})?\]$`)

// periodStart follows pandas' count of periods from 1970. The anchor is the month or the day with which one ends.
func periodStart(frequency, anchor string) func(int64) time.Time {
	epoch := time.Unix(0, 0).UTC()
	lastMonth, _ := cell.Month(cmp.Or(anchor, "DEC"))
	switch frequency {
	case "Y", "A":
		return func(n int64) time.Time { return epoch.AddDate(int(n), lastMonth-12, 0) }
	case "Q":
		return func(n int64) time.Time { return epoch.AddDate(0, 3*int(n)+lastMonth-12, 0) }
	case "M":
		return func(n int64) time.Time { return epoch.AddDate(0, int(n), 0) }
	case "W":
		lastDay := strings.Index("SUNMONTUEWEDTHUFRISAT", anchor) / 3
		return func(n int64) time.Time { return epoch.AddDate(0, 0, 7*int(n)+lastDay-10) }
	case "B": // The epoch was a Thursday.
		return func(n int64) time.Time { return epoch.AddDate(0, 0, int(n)+2*int(math.Floor(float64(n+3)/5))) }
	}
	seconds := map[string]float64{
		"D": 86400, "h": 3600, "H": 3600, "min": 60, "T": 60, "s": 1, "S": 1, "ms": 1e-3, "L": 1e-3, "us": 1e-6,
		"U": 1e-6, "ns": 1e-9, "N": 1e-9,
	}[frequency]
	return func(n int64) time.Time { return time.UnixMicro(int64(math.Round(float64(n) * (seconds * 1e6)))).UTC() }
}

// Places in the tables of Arrow's Message.fbs and Schema.fbs, and the codes of two of its types.
const (
	messageHeader, schemaFields              = 2, 1
	fieldName, fieldTypeCode, fieldType      = 0, 2, 3
	timestampZone, durationUnit              = 1, 0
	timestampCode, durationCode         byte = 10, 18
)

// arrowTable is one table of a FlatBuffer.
type arrowTable struct{ flatbuffers.Table }

func slot(place int) flatbuffers.VOffsetT { return flatbuffers.VOffsetT(4 + 2*place) }

func (t arrowTable) offset(place int) flatbuffers.UOffsetT {
	return flatbuffers.UOffsetT(t.Offset(slot(place)))
}

func (t arrowTable) at(position flatbuffers.UOffsetT) arrowTable {
	return arrowTable{flatbuffers.Table{Bytes: t.Bytes, Pos: t.Indirect(position)}}
}

func (t arrowTable) child(place int) arrowTable { return t.at(t.Pos + t.offset(place)) }

func (t arrowTable) text(place int) string {
	if t.offset(place) == 0 {
		return ""
	}
	return t.String(t.Pos + t.offset(place))
}

// arrowHints reads the copy of its own schema that Arrow keeps in a file. It panics if that is damaged.
func arrowHints(f *parquet.File) map[string]columnHint {
	const framing = 8
	hints := map[string]columnHint{}
	encoded, _ := f.Lookup("ARROW:schema")
	message, _ := base64.StdEncoding.DecodeString(encoded)
	if !bytes.HasPrefix(message, []byte("\xff\xff\xff\xff")) {
		return hints
	}
	schema := arrowTable{flatbuffers.Table{Bytes: message[framing:]}}.at(0).child(messageHeader)
	fields := schema.offset(schemaFields)
	for i := range min(schema.VectorLen(fields), MaxColumns) {
		field := schema.at(schema.Vector(fields) + flatbuffers.UOffsetT(4*i))
		switch field.GetByteSlot(slot(fieldTypeCode), 0) {
		case timestampCode:
			hints[field.text(fieldName)] = columnHint{zone: zoneNamed(field.child(fieldType).text(timestampZone))}
		case durationCode:
			units := []time.Duration{time.Second, time.Millisecond, time.Microsecond, time.Nanosecond}
			duration := field.child(fieldType)
			unit := duration.GetInt16Slot(slot(durationUnit), 1)
			hints[field.text(fieldName)] = columnHint{durationUnit: units[unit]}
		}
	}
	return hints
}

// zoneNamed takes a name or an offset such as +09:00. It gives nil for any other text.
func zoneNamed(name string) *time.Location {
	if at, err := time.Parse("-07:00", name); err == nil {
		_, seconds := at.Zone()
		return time.FixedZone(name, seconds)
	}
	if name == "Local" {
		return nil
	}
	zone, _ := time.LoadLocation(name)
	return zone
}
