package hierarchy

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/table"
)

// BlendStats is the evidence on how much weight the groups of one grouping should give their direct forecasts. Its
// fields are the sums of a regression: of the summed forecast's errors, on the direct forecast's distances from it.
type BlendStats struct{ Products, Squares float64 }

// Weight is the weight of the direct forecast.
func (b BlendStats) Weight() float64 {
	const usual, priorSquares = 0.6, 2
	return min(max((priorSquares*usual+b.Products)/(priorSquares+b.Squares), 0), 1)
}

// Plus adds some more evidence, with each of the two multiplied by a share.
func (b BlendStats) Plus(kept float64, more BlendStats, share float64) BlendStats {
	return BlendStats{kept*b.Products + share*more.Products, kept*b.Squares + share*more.Squares}
}

// Evidence is what the outcomes before some step say, by grouping. A whole horizon of one group counts as one case.
func (o *Reconciled) Evidence(end int) []BlendStats {
	const farthest = 3 // sds
	evidence := make([]BlendStats, len(o.Task.Groupings))
	for k, groups := range o.byGrouping() {
		for _, series := range groups {
			g := o.groups[series]
			for cell, sd := range g.sds {
				step := o.step + cell/g.paths.Targets
				y := o.Task.Observation(series, cell%g.paths.Targets, step)
				if step >= end || sd == 0 || !table.Observed(y) {
					continue
				}
				gap, miss := (g.ownMeans[cell]-g.summedMeans[cell])/sd, (y-g.summedMeans[cell])/sd
				miss = min(max(miss, min(gap, 0)-farthest), max(gap, 0)+farthest)
				share := g.steadiness / (float64(len(g.sds)) * max(1, gap*gap/(farthest*farthest)))
				evidence[k] = evidence[k].Plus(1, BlendStats{gap * miss, gap * gap}, share)
			}
		}
	}
	return evidence
}

// byGrouping lists the active groups of each grouping.
func (o *Reconciled) byGrouping() [][]int {
	lists := make([][]int, len(o.Task.Groupings))
	for series := range o.Task.Series {
		if o.groups[series] != nil {
			k := o.Task.GroupingOf(series)
			lists[k] = append(lists[k], series)
		}
	}
	return lists
}

// overlaps say how a correction to one group spreads to the groups of other groupings.
type overlaps struct {
	task *forecast.Task
	// variances are the variances of the members that two groups share, by target. A group shares all of its own with
	// itself.
	variances map[[2]int][]float64
	// partners are the groups that each group shares some members with, in an order that is always the same.
	partners map[int][]int
}

func newOverlaps(task *forecast.Task) *overlaps {
	return &overlaps{task, map[[2]int][]float64{}, map[int][]int{}}
}

func (v *overlaps) add(members []member) {
	for _, m := range members {
		groups := v.task.Series[m.series].Groups
		for _, first := range groups {
			for _, second := range groups {
				pair := [2]int{first, second}
				if v.variances[pair] == nil {
					v.variances[pair] = make([]float64, len(m.variances))
					v.partners[first] = append(v.partners[first], second)
				}
				floats.Add(v.variances[pair], m.variances)
			}
		}
	}
}

// share is the share of one group's correction that falls within another.
func (v *overlaps) share(of, within, target int) float64 {
	whole := v.variances[[2]int{of, of}][target]
	if whole == 0 {
		return 0
	}
	return v.variances[[2]int{of, within}][target] / whole
}

// correct goes from the groupings with the smallest groups to those with the largest. Each starts from sums that have
// the corrections before it. It leaves a group's own correction in its paths.
func (o *Reconciled) correct(ctx context.Context, overlaps *overlaps) error {
	lists := o.byGrouping()
	order := make([]int, len(lists))
	for k := range order {
		order[k] = k
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(len(lists[b]), len(lists[a])) })
	for place, k := range order {
		var stats BlendStats
		if k < len(o.Blends) {
			stats = o.Blends[k]
		}
		err := o.Pool.Each(ctx, len(lists[k]), func(slot, i int) error {
			series := lists[k][i]
			for _, other := range overlaps.partners[series] {
				if slices.Contains(order[:place], o.Task.GroupingOf(other)) {
					o.groups[series].takeOn(o.groups[other], func(target int) float64 {
						return overlaps.share(other, series, target)
					})
				}
			}
			return o.correctGroup(ctx, slot, series, stats.Weight())
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// takeOn adds a share of another group's correction to its sums.
func (g *group) takeOn(other *group, share func(target int) float64) {
	for lead := range g.paths.Leads {
		for target := range g.paths.Targets {
			floats.AddScaled(g.paths.Cell(lead, target), share(target), other.paths.Cell(lead, target))
		}
	}
}

func (o *Reconciled) correctGroup(ctx context.Context, slot, series int, weight float64) error {
	const mostTurnover = 0.04 // at which the direct forecast no longer counts
	at, g := forecast.Origin{Series: series, Step: o.step}, o.groups[series]
	g.steadiness = max(1-o.Task.Turnover(at)/mostTurnover, 0)
	var direct forecast.Paths
	if err := o.drawAdjusted(ctx, slot, at, &direct); err != nil {
		return err
	}
	g.paths.Closed = direct.Closed
	for cell := range g.paths.Leads * g.paths.Targets {
		lead, target := cell/g.paths.Targets, cell%g.paths.Targets
		summed, own := g.paths.Cell(lead, target), direct.Cell(lead, target)
		if !o.Task.HasBegun(at, target) || direct.IsClosed(lead, target) {
			copy(own, summed)
		}
		b := blend{summed: spreadOf(summed), own: spreadOf(own), weight: weight * g.steadiness}
		g.ownMeans = append(g.ownMeans, b.own.mean)
		g.summedMeans = append(g.summedMeans, b.summed.mean)
		g.sds = append(g.sds, (b.summed.sd+b.own.sd)/2)
		b.into(own, summed)
		for i, room := range cellOf(g.room, cell, g.paths.Draws) {
			summed[i] = own[i] - summed[i]
			if room == 0 {
				summed[i] = 0
				continue
			}
			g.room[cell*g.paths.Draws+i] = summed[i] / room
		}
	}
	return nil
}

type spread struct{ mean, sd float64 }

func spreadOf(draws []float64) spread {
	mean, variance := meanAndVariance(draws)
	return spread{mean, math.Sqrt(variance)}
}

func (s spread) score(v float64) float64 {
	if s.sd == 0 {
		return 0
	}
	return (v - s.mean) / s.sd
}

// blend weighs two forecasts of one value.
type blend struct {
	summed, own spread
	weight      float64 // of the second
}

// into replaces the direct draws by the blend's draws. Its mean and its sd are the weighted means of the two
// forecasts', and each draw lies between theirs. A small sum of amounts is only multiplied, since its zeros cannot take
// on anything.
func (b blend) into(own, summed []float64) {
	const smallest, mostFactor = 1.5, 3 // sds, and a factor on the mean
	mean := b.summed.mean + b.weight*(b.own.mean-b.summed.mean)
	if b.summed.mean > 0 && b.summed.mean < smallest*b.summed.sd && floats.Min(summed) >= 0 {
		floats.ScaleTo(own, min(max(mean, 0)/b.summed.mean, mostFactor), summed)
		return
	}
	for i, v := range summed {
		own[i] = (1-b.weight)*b.summed.score(v) + b.weight*b.own.score(own[i])
	}
	sd, scores := b.summed.sd+b.weight*(b.own.sd-b.summed.sd), spreadOf(own)
	for i, v := range own {
		own[i] = mean + sd*scores.score(v)
	}
}
