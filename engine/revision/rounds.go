package revision

import (
	"math"
	"slices"
	"sort"

	"github.com/prequel/prequel/engine/table"
)

// round is the time in which one step is the newest that any series has reported. A value's age is the number of steps
// from its own to that one, so a release that comes late is still like the others.
type round struct {
	step       int
	start, end float64
	// shares are by age. Each is the size of the round's changes over that of the values.
	shares [oldestAge + 1]float32
}

// oldestAge bounds the steps for which a value may stay open.
const oldestAge = 120

func roundsOf(c clock) (rounds []round) {
	for i, r := range c {
		if i > 0 && c[i-1].Step == r.Step {
			continue
		}
		if i > 0 {
			rounds[len(rounds)-1].end = math.Nextafter(r.Time, math.Inf(-1))
		}
		rounds = append(rounds, round{step: r.Step, start: r.Time, end: math.Inf(1)})
	}
	return rounds
}

// roundAt is the place of the round that a time lies in, or -1.
func (h *History) roundAt(time float64) int {
	return sort.Search(len(h.rounds), func(i int) bool { return h.rounds[i].start > time }) - 1
}

// endOf is the last time at which no step after some one had been reported.
func (h *History) endOf(step int) float64 {
	if count := sort.Search(len(h.rounds), func(i int) bool { return h.rounds[i].step > step }); count > 0 {
		return h.rounds[count-1].end
	}
	return math.Inf(-1)
}

func (h *History) measureRounds() {
	var revised [][2]int // a round and an age
	for _, s := range h.series {
		for i, r := range s.Reports {
			if i == 0 || s.Reports[i-1].Step != r.Step || isFinal(r) {
				continue
			}
			place := h.roundAt(r.Time)
			age := h.rounds[place].step - r.Step
			if change := math.Abs(r.Value - s.Reports[i-1].Value); change > 0 && age <= oldestAge {
				if h.rounds[place].shares[age] == 0 {
					revised = append(revised, [2]int{place, age})
				}
				h.rounds[place].shares[age] += float32(change)
			}
		}
	}
	for _, at := range revised {
		r, age := &h.rounds[at[0]], at[1]
		var size float64
		for i := range h.series {
			if v := h.series[i].valueAt(r.step-age, r.end); table.Observed(v) {
				size += math.Abs(v)
			}
		}
		r.shares[age] /= float32(size)
		h.revising = append(h.revising, at[0])
	}
	slices.Sort(h.revising)
	h.revising = slices.Compact(h.revising)
}

// openAge is the oldest at which values have often been revised up to a round, or -1 if there is none. It counts only
// the rounds that revised any, since books may be closed once a month. A restatement or two make no habit.
func (h *History) openAge(place int) int {
	const recentRounds, fewRounds, leastShare = 28, 14, 0.002
	end, _ := slices.BinarySearch(h.revising, place+1)
	recent := h.revising[max(end-recentRounds, 0):end]
	fewest := max(3, len(recent)/7)
	if place < fewRounds {
		fewest = 2
	}
	for age := oldestAge; age >= 0; age-- {
		var count int
		for _, i := range recent {
			if h.rounds[i].shares[age] > leastShare {
				count++
			}
		}
		if count >= fewest {
			return age
		}
	}
	return -1
}
