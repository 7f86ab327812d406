package trees

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/prequel/prequel/engine/forecast/learned/internal/expert"
	"github.com/prequel/prequel/engine/internal/simd"
	. "github.com/prequel/prequel/internal/fixture"
)

func TestTheTreesLearnAShiftAWidthAndTheOddsOfZeroAndOutlastStorage(t *testing.T) {
	t.Parallel()
	const cases, shift, widening, lowChance = 8000, 2, 3, 0.2
	r := rand.New(rand.NewPCG(1, 2))
	training := &expert.Training{Outcomes: cases, Features: simd.Matrix{Rows: cases, Cols: 1}}
	for i := range cases {
		flag := float64(i % 2)
		c := expert.Case{Weight: 1, IsLow: r.Float64() < 0.5-flag*(0.5-lowChance), Miss: float32(math.NaN())}
		if !c.IsLow {
			c.Miss = float32(flag*shift + (1+flag*(widening-1))*r.NormFloat64())
		}
		training.Cases = append(training.Cases, c)
		training.Features.Data = append(training.Features.Data, float32(flag))
	}
	fitted := Must(Expert{}.Decode(Must(Must(Expert{}.Fit(t.Context(), training, nil)).Encode())))
	s := &expert.Situation{Leads: make([]expert.Lead, 2),
		Features: simd.Matrix{Rows: 2, Cols: 1, Data: []float32{0, 1}}}
	opinions := make([]expert.Opinion, 2)
	Expert{}.Forecast(nil, fitted, s, opinions)

	plain, flagged := opinions[0], opinions[1]
	tolerance := 3 * 1.3 / math.Sqrt(cases/4) // for a median in sds, a log size and log odds alike
	for name, gap := range map[string]float64{
		"shift": float64(flagged.Shift-plain.Shift-shift) / widening,
		"width": float64(flagged.LogWidth-plain.LogWidth) - math.Log(widening),
		"odds":  (float64(flagged.Odds-plain.Odds) - math.Log(lowChance/(1-lowChance))) / 2,
	} {
		if math.Abs(gap) > tolerance {
			t.Errorf("the %s is off by %.2f: %+v", name, gap, opinions)
		}
	}
}
