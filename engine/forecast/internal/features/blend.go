package features

import (
	"cmp"
	"fmt"
	"math"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/table"
)

// A forecast starts from a blend of simple rules, each weighted by how well it has done so far at
// that lead. So a model that has learned nothing yet is already sensible, and what it learns is
// a small correction. The weights are a sharper form of those of Bates and Granger (1969).

// A surprise widens forecasts once it is over surpriseRatio times the usual error, and fades at each step.
const surpriseRatio, fading = 3, 0.75

// blendMemory is shorter than statsMemory, because the blend improves as it learns.
const blendMemory = 200

const plainRules, seasonalRules = 4, 6

// ruleChanges are the changes from the newest value that the rules forecast; NaN where a rule has no basis yet.
type ruleChanges [plainRules + seasonalRules*forecast.MostPeriods]float64

func ruleNames(periods []float64) []string {
	names := []string{"no_change", "drift", "to_mean", "to_recent"}
	for _, period := range periods {
		for _, rule := range []string{"to_last", "as_last", "to_usual", "as_usual", "to_wave", "as_wave"} {
			names = append(names, fmt.Sprintf("%s%.4g", rule, period))
		}
	}
	return names
}

// applyRules forecasts one lead from the steps up to now. A seasonal rule goes either to the value
// of the last cycle, the usual cycle or a smooth wave, or else as far as that goes from here.
func (t *targetTrack) applyRules(out *ruleChanges, now, lead int) []float64 {
	newest, age := t.filled[now], int(t.age[now])
	out[0] = 0
	out[1] = t.drift[now] * float64(lead+1+age)
	out[2] = t.mean[now] - newest
	out[3] = t.recent[now] - newest
	for p, usual := range t.seasons {
		back := t.cycleSteps[p][lead]
		rules := out[plainRules+seasonalRules*p:][:seasonalRules]
		from := t.clock.back(now-age, back)
		to := min(t.clock.back(now+1+lead, back), now)
		if from < t.first {
			for k := range rules {
				rules[k] = math.NaN()
			}
			continue
		}
		wave := t.wave(p, now, now+1+lead)
		rules[0] = t.filled[to] - newest
		rules[1] = t.filled[to] - t.filled[from]
		rules[2] = usual[to] - newest
		rules[3] = usual[to] - usual[from]
		rules[4] = out[2] + wave
		rules[5] = out[1] + wave - t.wave(p, now, now-age)
	}
	return out[:plainRules+seasonalRules*len(t.seasons)]
}

// blend is how one lead is forecast before the model corrects it.
type blend struct {
	rules []weighing
	scale float64 // the blend's mean absolute error; 0 while the series has never changed
	// censored has units of its own, unless its Scale is 0.
	censored forecast.Units
}

type weighing struct {
	weight float32
	reach  float32 // a change beyond this is outside the rule's record, and counts for ever less
}

// sharpness gives a rule that is a tenth worse half the weight.
const sharpness = 8

func (b *blend) apply(changes []float64) float64 {
	var sum, total float64
	for k, change := range changes {
		if !table.Observed(change) {
			continue
		}
		weight := float64(b.rules[k].weight)
		if reach := float64(b.rules[k].reach); math.Abs(change) > reach {
			square := reach * reach / (change * change)
			weight *= square * square * square * square
		}
		sum += weight * change
		total += weight
	}
	if total == 0 {
		return 0
	}
	return sum / total
}

// record is the mean absolute error so far, at one lead, of each rule and of their blend.
type record struct {
	rules []runningMean
	blend runningMean
}

// newBlend leans on a prior error for whatever has seldom been tried. It keeps its weighings in the given list.
func (r *record) newBlend(prior float64, weighings []weighing) blend {
	const priorCount = 2
	shrunk := func(m runningMean, prior float64) float64 {
		return (m.count*m.value + priorCount*prior) / (m.count + priorCount)
	}
	naive := shrunk(r.rules[0], prior)
	b := blend{rules: weighings}
	if naive == 0 {
		return b
	}
	// The floor is for a series that repeats exactly.
	floor := naive / 50
	for k, m := range r.rules {
		miss := max(shrunk(m, naive), floor)
		b.rules[k] = weighing{float32(math.Pow(naive/miss, sharpness)), float32(3 * (naive + miss))}
	}
	b.scale = max(shrunk(r.blend, naive), floor)
	return b
}

// blendStride is how many steps go by before the blends are weighed afresh.
func blendStride(horizon int) int { return max(1, horizon/4) }

// learnBlends goes through the series, and keeps the blends of every lead at every stride-th step.
func (t *targetTrack) learnBlends(horizon int) {
	records := make([]record, horizon)
	for lead := range records {
		records[lead].rules = make([]runningMean, plainRules+seasonalRules*len(t.seasons))
	}
	var zeros events
	newBlends := func(level float64) []blend {
		blends := make([]blend, horizon)
		first := records[0].rules[0]
		prior := first.value
		if first.count < 10 { // So few changes say little, so the size of the values stands in.
			prior = max(prior, 0.2*cmp.Or(math.Abs(level), 1)/(1+first.count))
		}
		rules := len(records[0].rules)
		weighings := make([]weighing, horizon*rules)
		for lead := range blends {
			blends[lead] = records[lead].newBlend(prior, weighings[lead*rules:][:rules])
			blends[lead].censored = zeros.censored(blends[lead].scale)
			// A lead that has seldom been seen leans on a random walk from the one before.
			prior = max(cmp.Or(records[lead].rules[0].value, prior)*math.Sqrt(float64(lead+2)/float64(lead+1)),
				first.value)
		}
		return blends
	}
	var buffer ruleChanges
	blends := newBlends(0)
	for step, v := range t.filled {
		if step >= t.first && t.age[step] == 0 {
			zeros.add(v)
		}
		if step > 0 {
			t.surprise[step] = fading * t.surprise[step-1]
		}
		for lead := 0; lead < min(horizon, step-t.first) && t.age[step] == 0; lead++ {
			now, r := step-lead-1, &records[lead]
			actual := v - t.filled[now]
			changes := t.applyRules(&buffer, now, lead)
			miss := math.Abs(actual - blends[lead].apply(changes))
			r.blend.add(miss, blendMemory)
			if lead == 0 {
				t.surprise[step] = max(t.surprise[step], miss)
			}
			for k, change := range changes {
				if table.Observed(change) {
					r.rules[k].add(math.Abs(actual-change), statsMemory)
				}
			}
		}
		if since := step + 1 - t.firstEpisode; since%t.stride == 0 {
			blends = newBlends(v)
			if since >= 0 {
				t.blends = append(t.blends, blends)
			}
		}
	}
}

// blendAt returns the blend of forecasts made after a step.
func (t *targetTrack) blendAt(step, lead int) *blend {
	return &t.blends[max(step+1-t.firstEpisode, 0)/t.stride][lead]
}

// units returns the units of a forecast made after a step, from its rules' changes. They widen if the newest value is
// old, or was a surprise.
func (t *targetTrack) units(now, lead int, changes []float64) (u forecast.Units, censored bool) {
	b := t.blendAt(now, lead)
	if b.censored.Scale > 0 {
		return b.censored, true
	}
	u = forecast.Units{Centre: t.filled[now] + b.apply(changes), Scale: max(b.scale, t.surprise[now]/surpriseRatio)}
	if age := t.age[now]; age > 0 {
		u.Scale = min(u.Scale*math.Sqrt(1+float64(age)/float64(lead+1)), max(u.Scale, t.sd[now]))
	}
	return u, false
}
