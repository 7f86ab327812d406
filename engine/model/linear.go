package model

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
		p := profiles{nn.Count(horizon).Brief(), simd.Matrix{Rows: horizon, Cols: horizon, Data: make([]float32, horizon*horizon)}}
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

// linearPath is a forecast that is linear in the features of the origin and of the lead.
type linearPath struct {
	profiles
	targets    int
	fromOrigin nn.Dense
	fromLead   nn.Weights
}

func newLinearPath(l *nn.Layout, shape Shape) *linearPath {
	p := &linearPath{profiles: newProfiles(shape), targets: len(shape.Targets)}
	originName, interceptSD, originSD, leadSD := "lag", 1.0, 1.0, 1.0
	if shape.Smooth {
		originName, interceptSD, originSD, leadSD = "origin", 0.15, 0.1, 0.12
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

func (p *linearPath) products(s Shape) int {
	return p.fromLead.Cols * (s.originWidth() + s.Horizon*len(s.Lead))
}

// forward returns one row for each example and lead.
func (p *linearPath) forward(s *nn.Scratch, theta []float32, b *Batch) simd.Matrix {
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

func (p *linearPath) backward(s *nn.Scratch, grad []float32, b *Batch, dy simd.Matrix) {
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

// linear is the linear path alone, plus normal noise whose scale is learned.
type linear struct {
	shape     Shape
	layout    nn.Layout
	path      *linearPath
	logScales []nn.Weights // of the added noises

	noises [2]simd.Matrix // what the last pass added
}

// NewLinear returns a linear forecaster. It has up to that many added noises: 0 makes a point forecaster.
func NewLinear(shape Shape, noises int) Forecaster {
	m := &linear{shape: shape}
	m.path = newLinearPath(&m.layout, shape)
	for _, name := range noiseNames(shape, noises) {
		m.logScales = append(m.logScales, m.layout.Add("log_"+name, 2, nn.Axes{m.path.names}, nn.Axes{shape.Targets.Brief()}))
	}
	return m
}

func (m *linear) Layout() *nn.Layout { return &m.layout }

func (m *linear) Latent() int { return 0 }

func (m *linear) Footprint(draws int) int {
	perLead := len(m.shape.Lead) + 2*m.path.fromLead.Cols + 9*draws*len(m.shape.Targets)
	return m.shape.originWidth() + m.shape.Horizon*perLead
}

func (m *linear) Products(int) int { return m.path.products(m.shape) }

func (m *linear) Forward(s *nn.Scratch, theta []float32, b *Batch, z Noise) simd.Matrix {
	draws := nn.Tile(s, m.path.forward(s, theta, b), z.Draws)
	for i, logScale := range m.logScales {
		scale := s.Zeros(m.shape.Horizon, draws.Cols)
		logScale.AddProduct(scale, m.path.values, theta)
		for k, v := range scale.Data {
			scale.Data[k] = float32(math.Exp(float64(v)))
		}
		m.noises[i] = nn.Tile(s, scale, z.Draws*b.Size)
		simd.Mul(m.noises[i].Data, m.noises[i].Data, z.Added[i].Data)
		simd.Add(draws.Data, draws.Data, m.noises[i].Data)
	}
	return draws
}

func (m *linear) Backward(s *nn.Scratch, _, grad []float32, b *Batch, z Noise, dDraws simd.Matrix) {
	m.path.backward(s, grad, b, nn.SumTiles(s, dDraws, z.Draws))
	for i, logScale := range m.logScales {
		simd.Mul(m.noises[i].Data, m.noises[i].Data, dDraws.Data)
		logScale.Backward(grad, m.path.values, nn.SumTiles(s, m.noises[i], z.Draws*b.Size))
	}
}
