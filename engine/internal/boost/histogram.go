package boost

// tally is a sum of some rows' slopes in fixed point, with their number in its low bits. One addition then counts a row
// in, and the sums are exact in any order.
type tally int64

const (
	countBits  = 22
	slopeScale = 1 << 14
	// MostRows bounds a table's rows, and MostSlope the size of a slope.
	MostRows  = 1<<countBits - 1
	MostSlope = 16
)

func tallyOf(slope float32) tally {
	return tally(min(max(slope, -MostSlope), MostSlope)*slopeScale)<<countBits + 1
}

func (t tally) count() int   { return int(t & MostRows) }
func (t tally) sum() float64 { return float64(t>>countBits) / slopeScale }

// histogram has a tally for each bin of some columns.
type histogram [][binCount]tally

// fill counts some rows, four columns at a time so that their additions overlap.
func (h histogram) fill(columns []*column, rows []int32, tallies []tally) {
	clear(h)
	tallies = tallies[:len(rows)]
	k := 0
	for ; k+4 <= len(columns); k += 4 {
		sums := (*[4][binCount]tally)(h[k:])
		a := columns[k].bins
		b := columns[k+1].bins[:len(a)]
		c := columns[k+2].bins[:len(a)]
		d := columns[k+3].bins[:len(a)]
		for i, row := range rows {
			t := tallies[i]
			sums[0][a[row]%binCount] += t
			sums[1][b[row]%binCount] += t
			sums[2][c[row]%binCount] += t
			sums[3][d[row]%binCount] += t
		}
	}
	for ; k < len(columns); k++ {
		sums, bins := &h[k], columns[k].bins
		for i, row := range rows {
			sums[bins[row]%binCount] += tallies[i]
		}
	}
}

func (h histogram) subtract(other histogram) {
	for k := range h {
		sums, others := &h[k], &other[k]
		for bin := range sums {
			sums[bin] -= others[bin]
		}
	}
}

// split sends the bins of a column up to one to the left. Its gain is 0 if there is none to be had.
type split struct {
	gain   float64
	column int
	bin    uint8
	left   tally
}

// bestSplit lowers the squared error most, with a penalty of some rows whose slope is 0 in each leaf.
func (h histogram) bestSplit(total tally, fewest int, penalty float64) (best split) {
	sum, count := total.sum(), float64(total.count())
	unsplit := sum * sum / (count + penalty)
	bar := unsplit
	for k := range h {
		var left tally
		for bin, t := range &h[k] {
			left += t
			if t == 0 || left.count() < fewest {
				continue
			}
			if total.count()-left.count() < fewest {
				break
			}
			leftSum, rightSum := left.sum(), sum-left.sum()
			leftCount, rightCount := float64(left.count())+penalty, count-float64(left.count())+penalty
			explained := leftSum*leftSum*rightCount + rightSum*rightSum*leftCount
			if explained > bar*leftCount*rightCount {
				bar = explained / (leftCount * rightCount)
				best = split{bar - unsplit, k, uint8(bin), left}
			}
		}
	}
	return best
}
