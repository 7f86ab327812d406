package features

import (
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/prequel/prequel/engine/forecast"
)

// events follows how often a series leaves zero, and how far.
type events struct {
	share, size runningMean
	negative    bool
}

func (e *events) add(v float64) {
	e.negative = e.negative || v < 0
	if v > 0 {
		e.share.add(1, statsMemory)
		e.size.add(v, statsMemory)
	} else {
		e.share.add(0, statsMemory)
	}
}

// censored returns units for a series that is mostly zero, at times that the blend cannot foresee.
// In them, an untrained forecaster's draws, cut off at zero, leave it as often and as far as the series does.
// For any other series they are zero.
func (e *events) censored(blendError float64) forecast.Units {
	const untrainedSD, fewest = 0.7, 10
	p := e.share.value
	if e.negative || e.share.count < fewest || p == 0 || p > 0.5 || blendError < p*e.size.value {
		return forecast.Units{}
	}
	z := distuv.UnitNormal.Quantile(max(p, 1e-3))
	sd := e.size.value / (z + distuv.UnitNormal.Prob(z)/max(p, 1e-3))
	return forecast.Units{Centre: z * sd, Scale: sd / untrainedSD}
}
