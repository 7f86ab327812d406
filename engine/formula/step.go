package formula

import (
	"math"
	"slices"

	"github.com/prequel/prequel/engine/internal/buffer"
	"github.com/prequel/prequel/engine/internal/simd"
	"github.com/prequel/prequel/engine/random"
)

// Step moves every member on, and draws its observations. The ensemble must not have failed.
func (e *Ensemble) Step(key random.Key) {
	e.T++
	e.hasDrawn = true
	e.setInputs(e.given.held)
	for i := range e.draws {
		e.evaluate(&e.draws[i], &e.columns[e.carried+i], key)
	}
	for i := range e.states {
		m := &e.states[i]
		if m.next.exists() {
			e.evaluate(&m.next, &e.changed[i], key)
		}
		if m.lags > 0 {
			assign(&e.earlier[i], e.columns[i])
		}
	}
	if e.Failure == nil && e.isSolved() {
		e.solve()
	}
	for i := range e.states {
		if e.states[i].next.exists() {
			e.columns[i], e.changed[i] = e.changed[i], e.columns[i]
		}
		e.states[i].push(e.columns, e.earlier[i])
	}
	e.moment++
	e.jump()
	for i := range e.observations {
		e.arguments[i] = append(e.arguments[i][:0], e.evaluate(&e.observations[i].formula, &e.Drawn()[i], key)...)
	}
}

// StepTo takes a step that another program has worked out: each state and then each observation, of every member.
func (e *Ensemble) StepTo(columns [][]float64) {
	e.T++
	e.hasDrawn = true
	e.setInputs(e.given.held)
	for i, name := range e.States {
		assign(&e.columns[i], columns[i])
		e.check(0, name, columns[i])
	}
	for i, name := range e.Observed {
		assign(&e.Drawn()[i], columns[len(e.States)+i])
		e.check(0, name, e.Drawn()[i])
	}
}

func (e *Ensemble) setInputs(inputs [][]float64) {
	for _, in := range e.inputs {
		e.values[in.slot] = valueAt(inputs[in.input], e.T-in.back)
	}
	e.setTime(float64(e.T))
}

func (e *Ensemble) setTime(t float64) {
	e.values[e.time] = t
	define(e.driven, e.values)
	e.moment++
}

// evaluate sets a column by a line, and returns the arguments of its distribution until it is next called.
func (e *Ensemble) evaluate(f *formula, column *[]float64, key random.Key) [][]float64 {
	if e.Failure != nil {
		return nil
	}
	e.operands = e.operands[:0]
	for _, argument := range f.arguments {
		if argument != nil {
			e.operands = append(e.operands, argument(e))
		}
	}
	if f.family == nil {
		assign(column, e.operands[0])
	} else {
		e.draw(f, buffer.Resize(column, e.Size), key.At(f.line))
	}
	e.check(f.line, f.name, *column)
	return e.operands
}

func (e *Ensemble) draw(f *formula, out []float64, key random.Key) {
	n := len(out)
	noises := buffer.Resize(&e.uniforms, 2*n)
	uniforms, normals := noises[:n], noises[n:]
	simd.Uniforms(uniforms, uint64(key))
	simd.UniformToNormal(normals, uniforms)
	if a := e.operands; f.family.isNormal && len(a[1]) == 1 && a[1][0] >= 0 { // The commonest spare the calls.
		sd := a[1][0]
		for i, mean := range widened(&e.wide, a[0], n) {
			out[i] = mean + sd*float64(normals[i])
		}
		if f.family.isOfLogs {
			simd.Exp64(out, out)
		}
		return
	}
	e.noise.key = key
	row := buffer.Resize(&e.row, len(e.operands))
	for i := range out {
		for k, operand := range e.operands {
			row[k] = Of(operand, i)
		}
		if !f.family.canDraw(row) {
			e.Fail(f.line, "%s needs %s, and got %.4g", f.family.name, f.family.needs, row[:len(f.family.arguments)])
			return
		}
		e.noise.member = i
		e.noise.uniform = (float64(uniforms[i]) + 1) / 2
		e.noise.normal = float64(normals[i])
		out[i] = f.family.from(row, &e.noise)
	}
}

// LogDensities returns the log density of an observed value under each member, straight after a Step. The column must
// have a density. They last until the ensemble is next used.
func (e *Ensemble) LogDensities(observed int, value float64) []float64 {
	family, a := e.observations[observed].family, e.arguments[observed]
	out := buffer.Resize(&e.wide, len(slices.MaxFunc(a, func(x, y []float64) int { return len(x) - len(y) })))
	if family.logDensities != nil && family.supports(value) && family.logDensities(out, a, value) {
		return out
	}
	row := buffer.Resize(&e.row, len(a)+1)
	for i := range out {
		isAsBefore := i > 0 // Counts often are.
		for k, operand := range a {
			isAsBefore = isAsBefore && row[k] == Of(operand, i)
			row[k] = Of(operand, i)
		}
		if isAsBefore {
			out[i] = out[i-1]
			continue
		}
		row[len(a)] = 1 - row[len(a)-1] // the complement of a chance, where there is no better one
		out[i] = family.logDensity(row, value)
		if !finite(out[i]) {
			out[i] = math.Inf(-1)
		}
	}
	return out
}

// jump passes over an amount whose inputs are blank.
func (e *Ensemble) jump() {
	if e.Failure != nil || !slices.ContainsFunc(e.states, func(m movement) bool { return m.jump.exists() }) {
		return
	}
	e.setInputs(e.given.raw)
	for i := range e.states {
		if jump := &e.states[i].jump; jump.exists() {
			assign(&e.changed[i], jump.arguments[0](e))
		}
	}
	for i := range e.states {
		if jump := &e.states[i].jump; jump.exists() && !math.IsNaN(e.changed[i][0]) {
			sums := buffer.Resize(&e.wide, max(len(e.columns[i]), len(e.changed[i])))
			for k := range sums {
				sums[k] = Of(e.columns[i], k) + Of(e.changed[i], k)
			}
			assign(&e.columns[i], sums)
			e.check(jump.line, jump.name, sums)
		}
	}
	e.setInputs(e.given.held)
}

// solve takes the states that have differential equations through the step. All members share the solver's steps.
func (e *Ensemble) solve() {
	const patience, mostSlopes = 100, 20_000
	s := &e.solver
	members := 1
	e.solved = e.solved[:0]
	for i := range e.states {
		if slope := &e.states[i].slope; slope.exists() {
			e.solved = append(e.solved, i)
			members = max(members, len(e.columns[i]), len(slope.arguments[0](e)))
		}
	}
	s.system = system{
		slopesAt: e.slopesAt, members: members, breaks: e.model.program.breaks, values: e.values,
		forced: e.model.program.forced, longest: 1, patience: patience, mostSlopes: mostSlopes,
	}
	s.resize(members * len(e.solved))
	for k, i := range e.solved {
		copy(s.x[k*members:], widened(&e.wide, e.columns[i], members))
	}
	s.now = float64(e.T - 1)
	s.pace = e.pace
	first := &e.states[e.solved[0]].slope
	if err := s.advance(float64(e.T)); err != nil {
		e.Fail(first.line, "%v", err)
	}
	e.pace = s.pace
	e.moveTo(float64(e.T), s.x)
	e.check(first.line, "a state", s.x)
}

func (e *Ensemble) moveTo(t float64, x []float64) {
	members := e.solver.members
	for k, i := range e.solved {
		assign(&e.columns[i], x[k*members:][:members])
	}
	e.setTime(t)
}

func (e *Ensemble) slopesAt(t float64, x, slopes []float64) {
	e.moveTo(t, x)
	members := e.solver.members
	for k, i := range e.solved {
		own := slopes[k*members:][:members]
		values := e.states[i].slope.arguments[0](e)
		for member := range own {
			own[member] = Of(values, member)
		}
	}
}
