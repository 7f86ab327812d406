package network

import (
	"math"

	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/internal/simd"
)

// profiles are the curves over leads that a coefficient is a sum of.
type profiles struct {
	names  nn.Axis
	values simd.Matrix // leads by profiles
}

// newProfiles gives every lead a coefficient of its own, unless three smooth curves take fewer.
func newProfiles(shape Shape) profiles {
	horizon := shape.Horizon
	if !shape.Smooth || horizon <= 3 {
		p := profiles{
			nn.Count(horizon).Brief(),
			simd.Matrix{Rows: horizon, Cols: horizon, Data: make([]float32, horizon*horizon)},
		}
		for h := range horizon {
			p.values.Row(h)[h] = 1
		}
		return p
	}
	p := profiles{nn.Axis{"flat", "decay", "ramp"}, simd.Matrix{Rows: horizon, Cols: 3}}
	for h := range horizon {
		p.values.Data = append(p.values.Data, 1, 1/float32(h+1), 2*float32(h)/float32(horizon-1)-1)
	}
	return p
}

// LinearPath is a forecast that is linear in the features of the origin and of the lead.
type LinearPath struct {
	profiles
	targets    int
	fromOrigin nn.Dense
	fromLead   nn.Weights
}

// NewLinearPath adds its coefficients to a layout.
func NewLinearPath(l *nn.Layout, shape Shape) *LinearPath {
	p := &LinearPath{profiles: newProfiles(shape), targets: len(shape.Targets)}
	originName := "lag"
	interceptSD, originSD, leadSD := 1.0, 1.0, 1.0
	if shape.Smooth {
		originName = "origin"
		interceptSD, originSD, leadSD = 0.15, 0.1, 0.12
	}
	outputs := nn.Axes{p.names, shape.Targets.Brief()}
	p.fromOrigin.Bias = l.Add("intercept", interceptSD, nil, outputs)
	p.fromOrigin.Weights = l.Add(originName, originSD, shape.Origin, outputs)
	l.VaryPrior(favourOwn(shape.OriginOwners, p.targets))
	p.fromLead = l.Add("lead", leadSD, nn.Axes{shape.Lead}, outputs)
	l.VaryPrior(favourOwn(shape.LeadOwners, p.targets))
	return p
}

// favourOwn expects a target to depend less on all the others together than on its own past.
func favourOwn(owners []int, targets int) func(feature, output int) float64 {
	return func(feature, output int) float64 {
		if owners == nil || owners[feature] == Shared || owners[feature] == output%targets {
			return 1
		}
		return 0.5 / math.Sqrt(float64(targets))
	}
}

// Terms is how many each lead's forecast is the sum of, over all targets.
func (p *LinearPath) Terms() int { return p.fromLead.Cols }

// Profiles returns the names of the curves over leads that a coefficient is a sum of, and their values by lead.
func (p *LinearPath) Profiles() (nn.Axis, simd.Matrix) { return p.names, p.values }

// Products is as in a Network.
func (p *LinearPath) Products(s Shape) int {
	return p.fromLead.Cols * (s.OriginWidth() + s.Horizon*len(s.Lead))
}

// Forward returns one row for each example and lead.
func (p *LinearPath) Forward(s *nn.Scratch, theta []float32, b *Batch) simd.Matrix {
	terms := nn.Repeat(s, p.fromOrigin.Forward(s, theta, b.Origin), p.values.Rows)
	p.fromLead.AddProduct(terms, b.Lead, theta)
	if terms.Cols == p.targets {
		return terms
	}
	y := s.Zeros(terms.Rows, p.targets)
	for r := range y.Rows {
		sum, term := y.Row(r), terms.Row(r)
		for k, share := range p.values.Row(r % p.values.Rows) {
			for j := range sum {
				sum[j] += share * term[k*p.targets+j]
			}
		}
	}
	return y
}

// Backward adds to grad the coefficients' gradient.
func (p *LinearPath) Backward(s *nn.Scratch, grad []float32, b *Batch, dy simd.Matrix) {
	dTerms := dy
	if p.fromLead.Cols != p.targets {
		dTerms = s.Matrix(dy.Rows, p.fromLead.Cols)
		for r := range dy.Rows {
			dSum, dTerm := dy.Row(r), dTerms.Row(r)
			for k, share := range p.values.Row(r % p.values.Rows) {
				for j, g := range dSum {
					dTerm[k*p.targets+j] = share * g
				}
			}
		}
	}
	p.fromLead.Backward(grad, b.Lead, dTerms)
	p.fromOrigin.Backward(grad, b.Origin, nn.SumRepeats(s, dTerms, p.values.Rows))
}
