package assimilate

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/internal/blob"
)

// issueFormat follows summariesFormat, in which the first two releases stored what they issued.
var issueFormat = blob.Format[[]storedIssued]{Version: 2}

// storedIssued is the issued forecasts of one series, so that a reader can pass over the others.
type storedIssued struct {
	Series int
	// Name is given in a job with groups, where a correction to a static column can give a series another place.
	Name   string
	Packed []byte
}

// EncodeIssue returns an issued forecast as it is stored. It rounds the quantiles, as decimalsFor says.
func (p Plan) EncodeIssue(all []forecast.Summary) ([]byte, error) {
	var stored []storedIssued
	for i, f := range all {
		if i == 0 || f.Series != all[i-1].Series {
			stored = append(stored, storedIssued{Series: f.Series})
		}
		own := &stored[len(stored)-1]
		if p.Groupings != nil {
			own.Name = p.Series[f.Series].Name
		}
		own.Packed = appendSummary(own.Packed, f)
	}
	return issueFormat.Encode(stored)
}

// DecodeIssue is the inverse of EncodeIssue. It takes the places of the series by their names, and leaves out a group
// that is no more.
func (p Plan) DecodeIssue(data []byte) ([]forecast.Summary, error) {
	return p.IssueDecoder(func(int) bool { return true })(data)
}

// IssueDecoder returns a DecodeIssue that gives only some series. Each call reuses the memory of the last.
func (p Plan) IssueDecoder(isWanted func(series int) bool) func([]byte) ([]forecast.Summary, error) {
	places := p.Places()
	find := func(series int, name string) (place int, exists bool) {
		if name == "" {
			return series, isWanted(series)
		}
		place, exists = places[name]
		return place, exists && isWanted(place)
	}
	var all []forecast.Summary
	return func(data []byte) ([]forecast.Summary, error) {
		all = all[:0]
		if len(data) > 0 && data[0] == summariesFormat.Version {
			stored, err := summariesFormat.Decode(data)
			for _, s := range stored {
				if place, exists := find(s.Series, s.Name); exists {
					s.Series = place
					all = append(all, s.restored())
				}
			}
			return all, err
		}
		stored, err := issueFormat.Decode(data)
		for _, s := range stored {
			place, exists := find(s.Series, s.Name)
			for u := (unpacker{rest: s.Packed}); exists && len(u.rest) > 0 && err == nil; err = u.err {
				all = append(all, u.summary(place))
			}
		}
		return all, err
	}
}

// unrounded stands for the decimals of values that are stored bit for bit.
const unrounded = -1

// decimalsFor keeps seven digits of the largest of some values, and five of their range. That is far finer than their
// Monte Carlo error, and takes under half the room.
func decimalsFor(values []float64) int {
	const mostDigits, mostDecimals = 15, 22 // that a float64 holds exactly
	low, high := slices.Min(values), slices.Max(values)
	largest := max(-low, high)
	if !(largest < 1e15) {
		return unrounded
	}
	if !slices.ContainsFunc(values, func(v float64) bool { return v != math.Floor(v) }) {
		return 0
	}
	digitsOf := func(v float64) float64 { return math.Floor(math.Log10(v)) + 1 }
	decimals := max(7-digitsOf(largest), 5-digitsOf(high-low), 0)
	if decimals > min(mostDigits-digitsOf(largest), mostDecimals) {
		return unrounded
	}
	return int(decimals)
}

func appendFloat(packed []byte, v float64) []byte {
	return binary.LittleEndian.AppendUint64(packed, math.Float64bits(v))
}

// appendSummary writes each quantile as the step from the one before.
func appendSummary(packed []byte, f forecast.Summary) []byte {
	quantiles := slices.Concat(f.Quantiles[:], f.Extra)
	decimals := decimalsFor(quantiles)
	for _, n := range []int{f.Origin, f.Lead, f.Target, len(f.Extra), decimals} {
		packed = binary.AppendVarint(packed, int64(n))
	}
	packed = appendFloat(appendFloat(packed, f.Mean), f.Disagreement)
	var before int64
	for _, v := range quantiles {
		if decimals == unrounded {
			packed = appendFloat(packed, v)
			continue
		}
		units := int64(math.Round(v * math.Pow10(decimals)))
		packed = binary.AppendVarint(packed, units-before)
		before = units
	}
	return packed
}

// unpacker reads what appendSummary wrote.
type unpacker struct {
	rest []byte
	err  error
}

func (u *unpacker) skip(bytes int) bool {
	if bytes <= 0 || bytes > len(u.rest) {
		u.err = errors.New("a stored forecast is damaged")
		return false
	}
	u.rest = u.rest[bytes:]
	return true
}

func (u *unpacker) integer() int {
	n, bytes := binary.Varint(u.rest)
	u.skip(bytes)
	return int(n)
}

func (u *unpacker) float() float64 {
	if start := u.rest; u.skip(8) {
		return math.Float64frombits(binary.LittleEndian.Uint64(start))
	}
	return 0
}

func (u *unpacker) summary(series int) forecast.Summary {
	f := forecast.Summary{Series: series, Origin: u.integer(), Lead: u.integer(), Target: u.integer()}
	extra := u.integer()
	decimals := u.integer()
	f.Mean = u.float()
	f.Disagreement = u.float()
	var units int
	next := func() float64 {
		if decimals == unrounded {
			return u.float()
		}
		units += u.integer()
		return float64(units) / math.Pow10(decimals)
	}
	for i := range f.Quantiles {
		f.Quantiles[i] = next()
	}
	for len(f.Extra) < extra && u.err == nil {
		f.Extra = append(f.Extra, next())
	}
	return f
}
