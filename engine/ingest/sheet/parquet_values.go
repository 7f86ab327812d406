package sheet

import (
	"cmp"
	"encoding/binary"
	"math/big"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
	"github.com/x448/float16"
)

// writerOf returns what writes a column's values as text.
func writerOf(t parquet.Type, h columnHint) func(parquet.Value) string {
	const naive = "2006-01-02 15:04:05.999999"
	if h.period != nil {
		return func(v parquet.Value) string { return h.period(v.Int64()).Format(naive) }
	}
	if h.durationUnit > 0 {
		return func(v parquet.Value) string {
			return strconv.FormatFloat(float64(v.Int64())/float64(time.Second/h.durationUnit), 'f', -1, 64)
		}
	}
	var declared format.LogicalTypeValue
	if t.LogicalType() != nil {
		declared = t.LogicalType().Value
	}
	switch logical := declared.(type) {
	case *format.DateType:
		return func(v parquet.Value) string { return time.Unix(86400*int64(v.Int32()), 0).UTC().Format(time.DateOnly) }
	case *format.TimestampType:
		layout, unit := naive, logical.Unit.Value.Duration()
		perSecond := int64(time.Second / unit)
		zone := time.UTC
		if logical.IsAdjustedToUTC {
			layout += "Z07:00"
			zone = cmp.Or(h.zone, zone)
		}
		return func(v parquet.Value) string {
			return time.Unix(v.Int64()/perSecond, v.Int64()%perSecond*int64(unit)).In(zone).Format(layout)
		}
	case *format.TimeType:
		return func(v parquet.Value) string {
			return time.Time{}.Add(time.Duration(v.Int64()) * logical.Unit.Value.Duration()).Format("15:04:05.999999")
		}
	case *format.Float16Type:
		return func(v parquet.Value) string {
			half := float16.Frombits(binary.LittleEndian.Uint16(v.ByteArray()))
			return strconv.FormatFloat(float64(half.Float32()), 'f', -1, 64)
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
