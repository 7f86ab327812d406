package amortize

import (
	"context"
	"slices"

	"github.com/prequel/prequel/engine/formula"
	"github.com/prequel/prequel/engine/random"
)

// CanPredict reports whether data sets can be drawn for given parameters.
func (j *Job) CanPredict() bool {
	return j.Model.Simulate != nil || j.Settings.Method == "nple"
}

// predict returns the values of a data set like d for each of some draws, or nil where the model fails.
func (j *Job) predict(
	ctx context.Context, slot int, n *Network, d formula.Data, draws Draws, stream *random.Stream,
) (all [][]float64, err error) {
	if j.Model.Simulate != nil {
		all, _, err = j.Model.SimulateEach(ctx, draws, d, stream)
		return all, err
	}
	if !j.suits(d) {
		return make([][]float64, len(draws)), nil
	}
	for _, theta := range draws {
		w := j.workspaces[slot].use(n)
		z := w.parameters([]example{{z: convert[float32](j.Model.ToNormal(theta[:len(j.Model.Parameters)]))}})
		all = append(all, w.reader.drawLike(w, d, w.condition(z).Data, stream))
	}
	return all, nil
}

// Predictions returns data sets like d, from some hundreds of the draws. The job must be one that CanPredict.
func (j *Job) Predictions(ctx context.Context, n *Network, d formula.Data, draws Draws) (all [][]float64, err error) {
	const most = 400
	if len(draws) == 0 {
		return nil, nil
	}
	stream := j.seed.At(predictionStream).Stream()
	err = j.pool.Each(ctx, 1, func(slot, _ int) (err error) {
		all, err = j.predict(ctx, slot, n, d, spaced(draws, min(len(draws), most)), &stream)
		return err
	})
	return slices.DeleteFunc(all, func(values []float64) bool { return values == nil }), err
}

// priorDraws returns count sets of parameters from the priors.
func priorDraws(m *formula.Model, count int, stream *random.Stream) Draws {
	draws, z := make(Draws, count), make([]float32, len(m.Parameters))
	for i := range draws {
		stream.Normals(z)
		draws[i] = m.FromNormal(convert[float64](z))
	}
	return draws
}
