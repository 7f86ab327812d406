package learned

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"maps"
	"slices"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/forecast/learned/internal/expert"
	"github.com/prequel/prequel/engine/forecast/learned/internal/history"
	"github.com/prequel/prequel/engine/internal/blob"
)

// fitFormat is the format of a stored fit. See package blob for the rules.
var fitFormat = blob.Format[storedFit]{Version: 1}

type storedFit struct {
	Step    int
	Lags    [][]int
	Experts [][]byte

	Records []storedRecord
	Pending []storedPending
	// Examples are float32, little-endian. Gob would take several times as long over them.
	Examples         []byte
	Steps            []int32
	Forgotten, Known int
}

type storedRecord struct {
	Series, Target       int
	Count, Misses, Sizes float32
	Gains                []float32
}

type storedPending struct {
	Series, Target, Origin, Step        int
	Centre, Width, Knee, Median, Spread float64
	Whole, HasLow, HasHigh, OnlyAtoms   bool
	Low, High                           float64
	Row                                 []float32
}

// Encode implements forecast.Fit.
func (f *fit) Encode() ([]byte, error) {
	stored := storedFit{
		Step: f.experts.step, Lags: f.experts.lags, Experts: f.experts.encoded,
		Steps: f.steps, Forgotten: f.forgotten, Known: f.known,
	}
	inOrder := func(a, b subject) int { return cmp.Or(a.series-b.series, a.target-b.target) }
	for _, s := range slices.SortedFunc(maps.Keys(f.records), inOrder) {
		r := f.records[s]
		stored.Records = append(stored.Records, storedRecord{s.series, s.target, r.count, r.misses, r.sizes, r.gains})
	}
	stored.Pending = blob.Each(f.pending, func(p pendingExample) storedPending {
		w, s := p.scale.warp, p.scale.support
		return storedPending{
			p.series, p.target, p.origin, p.step, w.Centre, w.Width, w.Knee, p.scale.median, p.scale.spread,
			s.Whole, s.HasLow, s.HasHigh, s.OnlyAtoms, s.Low, s.High, p.row,
		}
	})
	var err error
	stored.Examples, err = binary.Append(nil, binary.LittleEndian, f.examples.Data)
	if err != nil {
		return nil, err
	}
	return fitFormat.Encode(stored)
}

// DecodeFit implements forecast.Pooled.
func (f *forecaster) DecodeFit(data []byte) (forecast.Fit, error) {
	stored, err := fitFormat.Decode(data)
	if err != nil {
		return nil, err
	}
	restored := f.fitOf(nil)
	restored.experts, err = f.decodeExperts(stored)
	if err != nil {
		return nil, err
	}
	for _, r := range stored.Records {
		restored.records[subject{r.Series, r.Target}] = record{r.Count, r.Misses, r.Sizes, r.Gains}
	}
	restored.pending = blob.Each(stored.Pending, storedPending.restored)
	restored.examples.Rows = len(stored.Steps)
	restored.examples.Data = make([]float32, restored.examples.Rows*restored.examples.Cols)
	restored.steps = stored.Steps
	restored.forgotten = stored.Forgotten
	restored.known = stored.Known
	_, err = binary.Decode(stored.Examples, binary.LittleEndian, restored.examples.Data)
	return restored, err
}

// decodeExperts gives the same experts again while they have not been refitted, which is so in most episodes.
func (f *forecaster) decodeExperts(stored storedFit) (*fittedExperts, error) {
	last := f.lastDecoded.Load()
	if last != nil && last.step == stored.Step && slices.EqualFunc(last.encoded, stored.Experts, bytes.Equal) {
		return last, nil
	}
	experts := &fittedExperts{step: stored.Step, lags: stored.Lags, encoded: stored.Experts}
	for k, encoded := range stored.Experts {
		var fitted expert.Fitted
		var err error
		if len(encoded) > 0 {
			fitted, err = f.experts[k].Decode(encoded)
		}
		if err != nil {
			return nil, err
		}
		experts.fitted = append(experts.fitted, fitted)
	}
	f.lastDecoded.Store(experts)
	return experts, nil
}

func (p storedPending) restored() pendingExample {
	warp := history.Warp{Centre: p.Centre, Width: p.Width, Knee: p.Knee}
	support := history.Support{
		Whole: p.Whole, HasLow: p.HasLow, HasHigh: p.HasHigh, OnlyAtoms: p.OnlyAtoms, Low: p.Low, High: p.High,
	}
	of := subject{p.Series, p.Target}
	return pendingExample{of, p.Origin, p.Step, scale{warp, support, p.Median, p.Spread}, p.Row}
}
