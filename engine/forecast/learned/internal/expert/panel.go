package expert

import (
	"math"
	"slices"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/table"
)

// panel is how all of a target's series have moved together. Its lists are by step, and are NaN where too few have.
type panel struct {
	// growth is about the change in the log of their total, with the largest series given less than their share.
	growth []float64
	// breadth is the share that rose, less the share that fell.
	breadth []float64
}

// panelFeatures is the number that addPanel adds.
const panelFeatures = 5

func panelOf(task *forecast.Task, target int) panel {
	const fewest = 3
	p := panel{make([]float64, task.Steps), make([]float64, task.Steps)}
	weights, counts := make([]float64, task.Steps), make([]float64, task.Steps)
	for i := 0; i < len(task.Series) && len(task.Series) >= fewest; i++ {
		values := task.Series[i].Targets[target]
		for step := values.Start + 1; step < min(values.End(), task.Steps) && !task.Series[i].IsGroup(); step++ {
			now, before := values.At(step), values.At(step-1)
			size := (math.Abs(now) + math.Abs(before)) / 2
			if !table.Observed(size) || size == 0 {
				continue
			}
			p.growth[step] += (now - before) / math.Sqrt(size)
			weights[step] += math.Sqrt(size)
			if now != before {
				p.breadth[step] += math.Copysign(1, now-before)
			}
			counts[step]++
		}
	}
	for step, count := range counts {
		p.growth[step] /= weights[step]
		p.breadth[step] /= count
		if count < fewest {
			p.growth[step] = math.NaN()
			p.breadth[step] = math.NaN()
		}
	}
	return p
}

// addPanel tells how fast the series have grown together, whether that has slowed, and how many have turned.
func (d *Describer) addPanel(rows []row, s *Situation, sd float64) {
	p, end := d.panels[s.Target](), min(s.At.Step, d.task.Steps)
	growth, breadth := track{p.growth[:end], end}, track{p.breadth[:end], end}
	recent, earlier := growth.meanUpTo(-1, 2), growth.meanUpTo(-3, 2)
	features := [panelFeatures]float64{
		growth.at(-1) / sd, recent / sd, (recent - earlier) / sd, growth.meanUpTo(-1, 8) / sd, breadth.meanUpTo(-1, 2),
	}
	if slices.ContainsFunc(features[:], func(v float64) bool { return math.IsInf(v, 0) }) {
		features = [panelFeatures]float64{}
	}
	for i := range rows {
		rows[i].add(features[:]...)
	}
}
