package learned

import (
	"fmt"
	"math"
	"slices"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/forecast/learned/internal/history"
	"github.com/prequel/prequel/engine/forecast/learned/internal/prior"
	"github.com/prequel/prequel/engine/internal/nn"
)

// mostLinkedTargets is the most that are inputs to each other's adapters.
const mostLinkedTargets = 16

// inputs name what an adapter reads at one lead. The general ones come from the pretrained network, and
// the particular ones are those that it cannot know the meaning of.
type inputs struct {
	general, particular nn.Axis
	// outside are the columns that have particular inputs: the known covariates, and then those that are read only
	// up to the origin.
	outside []string
}

// trail is what the adapter reads of a column at a step: its newest values, and means that fade at some rates.
type trail [6]float32

var (
	trailNames = [len(trail{})]string{"now", "lag1", "lag2", "mean3", "mean10", "mean40"}
	trailRates = [3]float32{0.3, 0.1, 0.025}
)

func (t *trail) add(v float32) {
	t[2] = t[1]
	t[1] = t[0]
	t[0] = v
	for k, rate := range trailRates {
		t[3+k] += rate * (v - t[3+k])
	}
}

func newInputs(task *forecast.Task) (in inputs) {
	numbered := func(name string, count int) (axis nn.Axis) {
		for i := range count {
			axis = append(axis, fmt.Sprint(name, i+1))
		}
		return axis
	}
	in.general = slices.Concat(numbered("unit", prior.Hidden), numbered("rule", history.Rules),
		numbered("correction", history.Corrections))
	in.particular = nn.Axis{"near", "far", "level", "median", "spread"}
	for _, period := range task.Periods {
		in.particular = append(in.particular, numbered(fmt.Sprintf("wave%.4g.", period), 4)...)
	}
	in.outside = slices.Concat(task.Known, task.Past)
	if len(task.Targets) > 1 && len(task.Targets) <= mostLinkedTargets {
		in.outside = append(in.outside, task.Targets...)
	}
	for k, name := range in.outside {
		for _, part := range trailNames {
			in.particular = append(in.particular, name+"."+part)
		}
		if k < len(task.Known) {
			in.particular = append(in.particular, name+".since_origin", name+".at_origin", name+".mean3_at_origin")
		}
	}
	return in
}

func (in inputs) width() int { return len(in.general) + len(in.particular) }

// outsideInputs returns the last of each lead's particular inputs, which all targets share.
func (f *forecaster) outsideInputs(at forecast.Origin, aheads []int) [][]float32 {
	const fading = 160 // steps after which a trail has forgotten its start
	s := &f.task.Series[at.Series]
	byLead := make([][]float32, len(aheads))
	if len(f.inputs.outside) == 0 {
		return byLead
	}
	from := max(s.First, at.Step-f.pasts.span)
	seen := at.Step - from
	standard := make([]float64, seen+f.task.Horizon)
	columns := slices.Concat(s.Known, s.Past, s.Targets)
	for k, column := range columns[:len(f.inputs.outside)] {
		isKnown := k < len(s.Known)
		values := column.Between(from, at.Step)
		if isKnown {
			values = f.task.KnownBetween(at, k, from, at.Step+f.task.Horizon)
		}
		history.Standardise(standard[:len(values)], values, seen)
		var atOrigin trail
		for _, v := range standard[max(0, seen-fading):seen] {
			atOrigin.add(soften(v))
		}
		t := atOrigin
		var sum float32
		var taken int
		for i, ahead := range aheads {
			for ; isKnown && taken < ahead; taken++ {
				t.add(soften(standard[seen+taken]))
				sum += t[0]
			}
			byLead[i] = append(byLead[i], t[0], t[1], t[2], 1.5*t[3], 2*t[4], 2*t[5])
			if isKnown {
				byLead[i] = append(byLead[i], sum/float32(math.Sqrt(float64(ahead))), atOrigin[0], 1.5*atOrigin[3])
			}
		}
	}
	return byLead
}

// soften holds back a value that is many sds out.
func soften(x float64) float32 { return float32(x / math.Sqrt(math.Sqrt(1+x*x/9))) }

// addGeneral appends one lead's general inputs.
func addGeneral(to *history.Features, hidden []float32, lead *history.Lead, d *prior.Distribution) {
	var squares float64
	for _, v := range hidden {
		squares += float64(v * v)
	}
	perSize := 1 / math.Sqrt(squares/float64(len(hidden))+0.01)
	for _, v := range hidden {
		to.Add(float64(v) * perSize)
	}
	spread := float64(spreadOf(d))
	bounded := func(v float32) float64 {
		x := float64(v) / spread
		return x / math.Sqrt(1+x*x/9)
	}
	for _, rule := range &lead.Rules {
		to.Add(bounded(rule - d.Quantiles[prior.Median]))
	}
	for _, correction := range &lead.Corrections {
		to.Add(bounded(correction))
	}
}

// addOwn appends the particular inputs that come from a lead's own series.
func (f *forecaster) addOwn(to *history.Features, a *history.Analysis, r *row, at forecast.Origin) {
	ahead := float64(r.ahead)
	mean, sd, newest := a.Range()
	to.Add(2/ahead-1, 2*ahead/float64(f.task.Horizon)-1)
	to.AddSquashed(sd, newest-mean, r.centre+r.unit*float64(r.Quantiles[prior.Median])-mean)
	to.Add(math.Log(min(max(r.unit*float64(r.spread)/sd, 0.01), 10)) + 1)
	clock := f.pasts.calendar().Clock[at.Step+r.ahead-1]
	for _, period := range f.task.Periods {
		if float64(at.Step) < 1.25*period { // It would only say how far the data has come.
			to.Add(0, 0, 0, 0)
			continue
		}
		sin, cos := math.Sincos(2 * math.Pi * clock / period)
		to.Add(1.4*sin, 1.4*cos, 2.8*sin*cos, 1.4*(cos*cos-sin*sin))
	}
}
