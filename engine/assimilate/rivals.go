package assimilate

import (
	"context"
	"fmt"
	"math"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/rival"
)

// adjuster is nil unless the job combines its forecasts with those of rivals that it has met.
func (j *Job) adjuster(s State) forecast.Adjuster {
	if s.Rivals.Names == nil {
		return nil
	}
	return rival.Combiner{Posterior: &s.Rivals, Set: j.Rivals(), Bounds: j.bounds}
}

func (j *Job) bounds(at forecast.Origin, target int) (low, high float64) {
	low, high = j.Floor(at, target), math.Inf(1)
	if q := j.Quantity(target); q != nil && !j.Series[at.Series].IsGroup() {
		low, high = q.Low, q.High
	}
	if j.YesNo[target] && !j.Series[at.Series].IsGroup() {
		return 0, 1
	}
	return low, high
}

// learnRivals sets the rivals against what the job would have forecast without them.
func (j stepper) learnRivals(ctx context.Context, before State, origins []forecast.Origin, out *Outcome) error {
	alone := before
	alone.Rivals = rival.Posterior{}
	key := j.Seed.At(rivalStream).At(out.Record.Episode)
	own, err := j.Summaries(ctx, j.Predictive(alone), origins, j.Horizon, key.At(0))
	if err != nil {
		return err
	}
	_, end := j.StepsOf(out.Record.Episode)
	episode := rival.Episode{Task: j.Task, Set: j.Rivals(), Own: own, End: end, Pool: j.Pool, Key: key.At(1)}
	out.State.Rivals, err = before.Rivals.Learn(ctx, episode)
	return err
}

// appendRivals appends what the steps [from, to) read of the rivals: their origins and, if they are combined, their
// point forecasts.
func (j *Job) appendRivals(buffer []byte, from, to int) []byte {
	for _, at := range j.rivalOrigins(from, to) {
		buffer = fmt.Appendf(buffer, "%d %d;", at.Series, at.Step)
		for cell := 0; cell < j.Horizon*len(j.Targets) && j.Settings.Combine; cell++ {
			place := rival.Cell{Series: at.Series, Origin: at.Step, Lead: 1 + cell%j.Horizon, Target: cell / j.Horizon}
			for _, f := range j.Rivals().At(place) {
				buffer = fmt.Appendf(buffer, "%d %q %v;", cell, f.Rival, f.Point)
			}
		}
	}
	return buffer
}
