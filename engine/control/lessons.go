package control

import (
	"cmp"
	"math"

	"github.com/prequel/prequel/engine/internal/nn"
)

// lessonBook holds lessons to draw from. Each has its values together, in the order of the fields of lessons.
type lessonBook struct {
	width  int
	values []float32
}

func (b *lessonBook) count() int { return len(b.values) / max(b.width, 1) }

func (b *lessonBook) add(seen, action, later []float32, reward, discount float32) {
	b.width = 2*len(seen) + len(action) + 2
	b.values = append(b.values, seen...)
	b.values = append(b.values, action...)
	b.values = append(b.values, later...)
	b.values = append(b.values, reward, discount)
}

func (b *lessonBook) copyTo(l *lessons, row, lesson int) {
	values := b.values[lesson*b.width:][:b.width]
	values = values[copy(l.seen.Row(row), values):]
	values = values[copy(l.actions.Row(row), values):]
	values = values[copy(l.later.Row(row), values):]
	l.rewards[row], l.discounts[row] = values[0], values[1]
}

// rewardsInAUnit keeps the critics' values near 10.
const rewardsInAUnit = 10

// rewardUnit goes by the size of the first rewards.
func (l actorCritic) rewardUnit(x *Experience) float32 {
	var squares float64
	for _, reward := range x.Rewards[:l.EpisodeSteps] {
		squares += float64(reward) * float64(reward) / float64(l.EpisodeSteps)
	}
	return float32(rewardsInAUnit * cmp.Or(math.Sqrt(squares), 1))
}

func discountAfter(ended bool) float32 {
	if ended {
		return 0
	}
	return discount
}

// lessonsOf are one step long, since other policies took the real ones.
func (t *training) lessonsOf(x *Experience) (book lessonBook) {
	seen, later := make([]float32, t.Observations), make([]float32, t.Observations)
	for i := range x.Steps() {
		from, action, to := x.At(i)
		t.policy.standardise(seen, from)
		t.policy.standardise(later, to)
		book.add(seen, action, later, (x.Rewards[i]-float32(t.SurvivalBonus))/t.unit, discountAfter(x.Terminated[i]))
	}
	return book
}

// imagine replaces the imagined lessons, by branches that the policy takes from real states in each world.
func (t *training) imagine() {
	m := t.model
	if m == nil {
		return
	}
	const stepsInASpell = 16_000
	t.imagined.values = t.imagined.values[:0]
	for _, theta := range m.particles {
		t.branch(theta, max(1, stepsInASpell/(t.Branch*len(m.particles))))
	}
}

// moment is one step of a branch.
type moment struct {
	seen, action     []float32
	reward, discount float32
	// bonus is what the entropy of its action is worth.
	bonus float32
}

// branch adds the lessons of some branches in one world.
func (t *training) branch(theta []float32, count int) {
	own, s, m := new(nn.Scratch), &t.scratch, t.model
	observations, paths := own.Matrix(count, t.Observations), make([][]moment, count)
	going := make([]int, count)
	for path := range going {
		going[path] = path
		copy(observations.Row(path), m.start(&t.stream, true))
	}
	for step := 0; step < t.Branch && len(going) > 0; step++ {
		s.Release(0)
		seen, actions := own.Matrix(len(going), t.Observations), own.Matrix(len(going), t.Actions)
		for i, path := range going {
			t.policy.standardise(seen.Row(i), observations.Row(path))
		}
		chosen := t.choose(s, t.policy.Networks.Actor, seen, &t.stream)
		copy(actions.Data, chosen.actions.Data)
		inputs, noise := s.Matrix(len(going), t.Observations+t.Actions), s.Matrix(len(going), m.targets)
		for i, path := range going {
			m.encode(inputs.Row(i), observations.Row(path), actions.Row(i))
		}
		t.stream.Normals(noise.Data)
		outputs, scales := m.predict(s, theta, inputs)
		still, next := going[:0], s.Vector(m.targets)
		for i, path := range going {
			from := observations.Row(path)
			reward, ended := m.outcome(next, from, outputs.Row(i), scales.Row(i), noise.Row(i), endBar(&t.stream),
				1/(1-discount))
			paths[path] = append(paths[path], moment{
				seen: seen.Row(i), action: actions.Row(i), reward: reward / t.unit, discount: discountAfter(ended),
				bonus: -t.policy.Networks.Temperature * chosen.logDensities[i],
			})
			if !ended {
				copy(from, next)
				still = append(still, path)
			}
		}
		going = still
	}
	last := own.Vector(t.Observations)
	for path, moments := range paths {
		t.policy.standardise(last, observations.Row(path))
		t.imagined.addBranch(moments, last)
	}
}

// longestLesson is in steps.
const longestLesson = 3

// addBranch adds a lesson from each moment, which looks a few steps ahead. That speeds the critics' learning, and
// is sound since the policy itself took those steps.
func (b *lessonBook) addBranch(moments []moment, last []float32) {
	for i, first := range moments {
		end := min(i+longestLesson, len(moments))
		reward, weight := first.reward, first.discount
		for _, m := range moments[i+1 : end] {
			reward += weight * (m.bonus + m.reward)
			weight *= m.discount
		}
		later := last
		if end < len(moments) {
			later = moments[end].seen
		}
		b.add(first.seen, first.action, later, reward, weight)
	}
}
