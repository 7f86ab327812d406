package control

import (
	"cmp"

	"github.com/prequel/prequel/engine/environment"
	"github.com/prequel/prequel/engine/report"
)

// Replay has one evaluation run of each method. For the pendulum that is its angle, in radians, at each tenth of a
// second. For Hopper it is the first six observed values of every fourth step.
type Replay map[string][]float32

func replayOf(name string, x *Experience) (values []float32) {
	const mostFrames = 300
	var every, width int
	switch name {
	case environment.Pendulum:
		every, width = 1, 1
	case Hopper:
		every, width = 4, 6
	default:
		return nil
	}
	for i := 0; i < min(x.Steps(), every*mostFrames); i += every {
		_, _, to := x.At(i)
		values = append(values, to[:min(width, len(to))]...)
	}
	return values
}

// Replay returns the evaluation runs after the selected episode. It is empty for other environments.
func (c Results) Replay(s report.Selection) (Replay, error) {
	replay := Replay{}
	episode := cmp.Or(s.Episode, c.Archive.Episode())
	if err := report.CheckFinished(c.Archive, episode); err != nil {
		return nil, err
	}
	return replay, recordPart.Each(c.Archive, episode, episode, func(record Record) error {
		for _, r := range record.Results {
			if r.Angles != nil {
				replay[r.Method] = r.Angles
			}
		}
		return nil
	})
}
