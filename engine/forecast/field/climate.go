package field

import (
	"math"

	"github.com/prequel/prequel/engine/table"
)

// climate is what one cell's past says of its next value, before the network has its say. It is in a grid's levels.
type climate struct {
	mean, sd float32
	// The next level is expected at intercept + slope * the newest, and scale is how far it usually lies from that.
	intercept, slope, scale float32
}

func (c climate) expected(newest float32) float32 { return c.intercept + c.slope*newest }

// persistence is the climate of a cell with no record: it is expected to stay as it is.
func (s *scaled) persistence() climate {
	return climate{sd: 1, slope: 1, scale: float32(s.change / s.sd)}
}

// record has the moments of a cell's levels y, and of the levels x that came before each.
type record struct {
	count, meanX, meanY float64
	xx, xy, yy          float64 // sums of products about the means
}

func (r *record) add(x, y float64) {
	r.count++
	dx, dy := x-r.meanX, y-r.meanY
	r.meanX += dx / r.count
	r.meanY += dy / r.count
	r.xx += dx * (x - r.meanX)
	r.xy += dx * (y - r.meanY)
	r.yy += dy * (y - r.meanY)
}

func (r *record) isShort() bool {
	const fewest = 5
	return r.count < fewest
}

// wanders is true unless the record shows that a cell comes back to its mean, by Dickey and Fuller's test at 5%. To
// pull a trend, a part of a season or a new level back to an old mean would cost more with each lead.
func (r *record) wanders() bool {
	const critical = 14
	slope := r.xy / r.xx
	return slope > 0.5 && r.count*(1-slope) < critical
}

// climatesByEpisode returns the cells' climates for the origins in each episode, and in the one after the last. They
// rest on the episodes before it, but the first that has values, which ends at firstEnd, rests on itself.
func (s *scaled) climatesByEpisode(cells []table.Values, episode, firstEnd int) (all [][]climate) {
	records := make([]record, len(cells))
	var known int
	for start := 0; start < s.levels.Rows+episode; start += episode {
		end := min(max(start, firstEnd), s.levels.Rows)
		for i, cell := range cells {
			first, _ := cell.Span()
			for step := max(known, first+1); step < end; step++ {
				if table.Observed(cell.At(step)) {
					records[i].add(float64(s.level(step - 1)[i]), float64(s.level(step)[i]))
				}
			}
		}
		known = end
		all = append(all, s.climatesOf(records))
	}
	return all
}

// climatesOf regresses each cell on its level before. All cells lend to a slope that few steps leave in doubt, and
// they lend a little spread, so that the first change in a cell that has had none is not infinitely large.
func (s *scaled) climatesOf(records []record) []climate {
	const slopeSteps, spreadSteps = 50, 0.02 // what the loans are worth
	var usualSlope, moving float64
	for _, r := range records {
		if !r.isShort() && r.xx > 0 {
			usualSlope += min(max(r.xy/r.xx, -1), 1)
			moving++
		}
	}
	usualSlope /= max(moving, 1)
	usualChange := s.change / s.sd
	lent := spreadSteps * (usualChange * usualChange)

	climates := make([]climate, len(records))
	for i, r := range records {
		if r.isShort() {
			climates[i] = s.persistence()
			continue
		}
		slope := usualSlope
		if r.xx > 0 {
			slope += (r.xy/r.xx - usualSlope) * r.count / (r.count + slopeSteps)
		}
		slope = min(max(slope, 0), 1)
		intercept := r.meanY - slope*r.meanX
		if r.wanders() {
			slope = 1
			intercept = 0
		}
		squares := max(r.yy-2*slope*r.xy+slope*slope*r.xx, 0)
		climates[i] = climate{
			mean: float32(r.meanY), sd: float32(math.Sqrt((r.yy + lent) / r.count)),
			intercept: float32(intercept), slope: float32(slope),
			scale: float32(math.Sqrt((squares + lent) / r.count)),
		}
	}
	return climates
}
