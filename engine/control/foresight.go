package control

import (
	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/internal/simd"
)

// foresee is worth, but looks some steps ahead in one particle's world before it asks the critics, and takes the
// gradient back through that world (Amos et al. 2021). One step's action changes a value very little, and the model
// knows how far better than a critic does.
func (t *training) foresee(
	theta []float32, seen simd.Matrix, weights []float32, steps int,
) (worths []float32, dSeen simd.Matrix) {
	s, m, p := &t.scratch, t.model, t.policy
	if steps == 0 {
		return t.worth(s, p.Networks, seen, weights, &t.stream, t.actorGrad)
	}
	rows, width := seen.Rows, t.Observations
	// These turn the policy's units of an observation into those of the model's input, and the model's of a target
	// into the policy's.
	toInput, inputShift, toSeen, seenShift := s.Vector(width), s.Vector(width), s.Vector(width), s.Vector(width)
	for k := range width {
		toInput[k] = p.Scale[k] / (inputSpread * m.Inputs.Scale[k])
		inputShift[k] = (p.Centre[k] - m.Inputs.Centre[k]) / (inputSpread * m.Inputs.Scale[k])
		toSeen[k] = m.Targets.Scale[k] / p.Scale[k]
		seenShift[k] = m.Targets.Centre[k] / p.Scale[k]
	}

	chosen := t.choose(s, p.Networks.Actor, seen, &t.stream)
	inputs := s.Matrix(rows, width+t.Actions)
	for i := range rows {
		simd.MulAdd(inputs.Row(i)[:width], seen.Row(i), toInput, inputShift)
		copy(inputs.Row(i)[width:], chosen.actions.Row(i))
	}
	var pass nn.PerceptronPass
	outputs, _ := m.forward(s, theta, inputs, &pass)
	later, goesOn, laterWeights := s.Matrix(rows, width), s.Vector(rows), s.Vector(rows)
	for i := range rows {
		simd.MulAdd(later.Row(i), outputs.Row(i), toSeen, seenShift)
		goesOn[i] = -outputs.Row(i)[2*m.targets] - endOffset
	}
	simd.Add(later.Data, later.Data, seen.Data)
	simd.Sigmoid(goesOn, goesOn)
	simd.Mul(laterWeights, weights, goesOn)
	simd.Scale(laterWeights, laterWeights, discount)

	worths, dSeen = t.foresee(theta, later, laterWeights, steps-1)
	dOutputs := s.Zeros(rows, outputs.Cols)
	for i, weight := range weights {
		simd.Mul(dOutputs.Row(i)[:width], dSeen.Row(i), toSeen)
		dOutputs.Row(i)[width] = -weight * m.Targets.Scale[width] / t.unit
		dOutputs.Row(i)[2*m.targets] = laterWeights[i] * (1 - goesOn[i]) * worths[i]
		reward := m.Targets.Centre[width] + m.Targets.Scale[width]*outputs.Row(i)[width] - m.bonus
		worths[i] = reward/t.unit - p.Networks.Temperature*chosen.logDensities[i] + discount*goesOn[i]*worths[i]
	}
	dInputs, dActions := m.network.Backward(s, theta, nil, &pass, dOutputs), s.Matrix(rows, t.Actions)
	m.linear.AddInputGradient(s, dInputs, dOutputs, theta)
	for i := range rows {
		simd.MulAdd(dSeen.Row(i), dInputs.Row(i), toInput, dSeen.Row(i))
		copy(dActions.Row(i), dInputs.Row(i)[width:])
	}
	simd.Add(dSeen.Data, dSeen.Data, t.actorBackward(s, p.Networks, t.actorGrad, chosen, dActions, weights).Data)
	return worths, dSeen
}
