package baseline

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/prequel/prequel/engine/random"
)

// Dynamics moves a state on by one time step, with whatever noise the model has.
type Dynamics func(state []float64, stream *random.Stream)

// EnKF is the stochastic ensemble Kalman filter (Burgers, van Leeuwen and Evensen 1998),
// for a state that is observed whole.
type EnKF struct {
	// Noise is the sd that it takes an observation's error to have.
	Noise float64
	// Inflation multiplies the forecast members' distances from their mean.
	Inflation float64
	// Tolerance, unless 0, makes it the weighted-likelihood filter WoLF (Duran-Martin et al. 2024),
	// which multiplies the scale of the noise
	// variance by 1 + |innovation|^2 / Tolerance^2.
	Tolerance float64
	// Members are empty until the first observation.
	Members [][]float64
}

// Clone returns a filter that shares no storage.
func (f EnKF) Clone() EnKF {
	f.Members = slices.Clone(f.Members)
	for i, member := range f.Members {
		f.Members[i] = slices.Clone(member)
	}
	return f
}

// Perturbed returns the values plus normal noise of one sd.
func Perturbed(values []float64, sd float64, stream *random.Stream) []float64 {
	noise := make([]float32, len(values))
	sum := slices.Clone(values)
	stream.Normals(noise)
	for i, z := range noise {
		sum[i] += sd * float64(z)
	}
	return sum
}

// Start draws the members around an observation, if it is whole.
func (f *EnKF) Start(observed []float64, members int, stream *random.Stream) {
	for f.Members = nil; len(f.Members) < members && !floats.HasNaN(observed); {
		f.Members = append(f.Members, Perturbed(observed, f.Noise, stream))
	}
}

func (f *EnKF) mean() []float64 {
	mean := make([]float64, len(f.Members[0]))
	for _, member := range f.Members {
		floats.AddScaled(mean, 1/float64(len(f.Members)), member)
	}
	return mean
}

// Predict moves the members to the next step. It reports false if they have blown up.
func (f *EnKF) Predict(dynamics Dynamics, stream *random.Stream) bool {
	for _, member := range f.Members {
		dynamics(member, stream)
	}
	mean := f.mean()
	for _, member := range f.Members {
		floats.Scale(f.Inflation, member)
		floats.AddScaled(member, 1-f.Inflation, mean)
	}
	return floats.Norm(mean, 2) < 1e50 && !floats.HasNaN(mean)
}

// Forecast draws one component's next observation from each member, with their spread about their mean multiplied.
func (f *EnKF) Forecast(component int, spread float64, stream *random.Stream) []float64 {
	draws := make([]float64, len(f.Members))
	for i, member := range f.Members {
		draws[i] = member[component]
	}
	draws = Perturbed(draws, f.Noise, stream)
	mean := floats.Sum(draws) / float64(len(draws))
	floats.Scale(spread, draws)
	floats.AddConst((1-spread)*mean, draws)
	return draws
}

// Update takes in an observation. Components that are NaN are left out.
func (f *EnKF) Update(observed []float64, stream *random.Stream) {
	n, mean := len(f.Members), f.mean()
	var seen []int
	var innovation float64
	for k, y := range observed {
		if !math.IsNaN(y) {
			seen = append(seen, k)
			innovation += (y - mean[k]) * (y - mean[k])
		}
	}
	if seen == nil {
		return
	}
	noise := f.Noise * f.Noise
	if f.Tolerance > 0 {
		noise *= 1 + innovation/(f.Tolerance*f.Tolerance)
	}
	// With the members' anomalies A and their seen part S, the gain is AᵀS (SᵀS + (n-1) R)⁻¹.
	anomalies := mat.NewDense(n, len(mean), nil)
	seenPart := mat.NewDense(n, len(seen), nil)
	misses := mat.NewDense(len(seen), n, nil)
	for i, member := range f.Members {
		floats.SubTo(anomalies.RawRowView(i), member, mean)
		perturbed := Perturbed(observed, math.Sqrt(noise), stream)
		for j, k := range seen {
			seenPart.Set(i, j, member[k]-mean[k])
			misses.Set(j, i, perturbed[k]-member[k])
		}
	}
	var covariance, cross, weighted, change mat.Dense
	covariance.Mul(seenPart.T(), seenPart)
	for j := range seen {
		covariance.Set(j, j, covariance.At(j, j)+float64(n-1)*noise)
	}
	cross.Mul(seenPart.T(), anomalies)
	if weighted.Solve(&covariance, misses) != nil { // Only members that are blowing up make it singular.
		return
	}
	change.Mul(weighted.T(), &cross)
	for i, member := range f.Members {
		floats.Add(member, change.RawRowView(i))
	}
}
