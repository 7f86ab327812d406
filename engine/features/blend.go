package features

import (
	"cmp"
	"fmt"
	"math"
)

// A forecast starts from a blend of simple rules, each weighted by how well it has done so far at
// that lead. So a model that has learned nothing yet is already sensible, and what it learns is
// a small correction.

// MostPeriods bounds Config.Periods.
const MostPeriods = 8

// blendMemory is shorter than statsMemory, because the blend improves as it learns.
const blendMemory = 200

const plainRules, seasonalRules = 4, 6

// ruleChanges are the changes from the newest value that the rules forecast; NaN where a rule has no basis yet.
type ruleChanges [plainRules + seasonalRules*MostPeriods]float64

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
	out[0], out[1], out[2], out[3] = 0, t.drift[now]*float64(lead+1+age), t.mean[now]-newest, t.recent[now]-newest
	for p, usual := range t.seasons {
		back, rules := t.backs[p][lead], out[plainRules+seasonalRules*p:][:seasonalRules]
		if from, to := now-age-back, now+1+lead-back; from >= t.first {
			rules[0], rules[1], rules[2], rules[3] = t.filled[to]-newest, t.filled[to]-t.filled[from], usual[to]-newest, usual[to]-usual[from]
			wave := t.wave(p, now, now+1+lead)
			rules[4], rules[5] = out[2]+wave, out[1]+wave-t.wave(p, now, now-age)
		} else {
			for k := range rules {
				rules[k] = math.NaN()
			}
		}
	}
	return out[:plainRules+seasonalRules*len(t.seasons)]
}

// blend is how one lead is forecast before the model corrects it.
type blend struct {
	weights []float32 // of the rules
	scale   float64   // the blend's mean absolute error; 0 while the series has never changed
}

func (b blend) apply(changes []float64) float64 {
	var sum, total float64
	for k, change := range changes {
		if Observed(change) {
			sum, total = sum+float64(b.weights[k])*change, total+float64(b.weights[k])
		}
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

// newBlend leans on a prior error for whatever has seldom been tried.
func (r *record) newBlend(prior float64) blend {
	const doubt = 2
	const sharpness = 8 // A rule that is a tenth worse gets half the weight.
	shrunk := func(m runningMean, prior float64) float64 { return (m.count*m.value + doubt*prior) / (m.count + doubt) }
	naive := shrunk(r.rules[0], prior)
	b := blend{weights: make([]float32, len(r.rules))}
	if naive == 0 {
		return b
	}
	// The floor is for a series that repeats exactly.
	floor := naive / 50
	for k, m := range r.rules {
		b.weights[k] = float32(math.Pow(naive/max(shrunk(m, naive), floor), sharpness))
	}
	b.scale = max(shrunk(r.blend, naive), floor)
	return b
}

// learnBlends goes through the series, and keeps the blends of every lead at every stride-th step.
func (t *targetTrack) learnBlends(horizon int) {
	records := make([]record, horizon)
	for lead := range records {
		records[lead].rules = make([]runningMean, plainRules+seasonalRules*len(t.seasons))
	}
	newBlends := func() []blend {
		blends, prior := make([]blend, horizon), records[0].rules[0].value
		for lead := range blends {
			blends[lead] = records[lead].newBlend(prior)
			// A lead that has seldom been seen leans on a random walk from the one before.
			prior = max(cmp.Or(records[lead].rules[0].value, prior)*math.Sqrt(float64(lead+2)/float64(lead+1)), records[0].rules[0].value)
		}
		return blends
	}
	var buffer ruleChanges
	blends := newBlends()
	for step, v := range t.filled {
		for lead := 0; lead < min(horizon, step-t.first) && t.age[step] == 0; lead++ {
			now, r := step-lead-1, &records[lead]
			actual, changes := v-t.filled[now], t.applyRules(&buffer, now, lead)
			r.blend.add(math.Abs(actual-blends[lead].apply(changes)), blendMemory)
			for k, change := range changes {
				if Observed(change) {
					r.rules[k].add(math.Abs(actual-change), statsMemory)
				}
			}
		}
		if since := step + 1 - t.firstEpisode; since%t.stride == 0 {
			if blends = newBlends(); since >= 0 {
				t.blends = append(t.blends, blends)
			}
		}
	}
}

// blendAt is for forecasts made after a step. Its scale widens if the newest value is old.
func (t *targetTrack) blendAt(step, lead int) blend {
	b := t.blends[max(step+1-t.firstEpisode, 0)/t.stride][lead]
	if age := t.age[step]; age > 0 {
		b.scale = min(b.scale*math.Sqrt(1+float64(age)/float64(lead+1)), max(b.scale, t.sd[step]))
	}
	return b
}
