package linear

import (
	"math"

	"github.com/prequel/prequel/engine/forecast/internal/network"
	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/internal/simd"
)

// linear is the linear path alone, plus normal noise whose scale is learned.
type linear struct {
	shape     network.Shape
	layout    nn.Layout
	path      *network.LinearPath
	profiles  simd.Matrix
	logScales []nn.Weights // of the added noises

	noises [2]simd.Matrix // what the last pass added
}

func newLinear(shape network.Shape, noises int) network.Network {
	m := &linear{shape: shape}
	m.path = network.NewLinearPath(&m.layout, shape)
	var profileNames nn.Axis
	profileNames, m.profiles = m.path.Profiles()
	for _, name := range network.NoiseNames(shape, noises) {
		m.logScales = append(m.logScales,
			m.layout.Add("log_"+name, 2, nn.Axes{profileNames}, nn.Axes{shape.Targets.Brief()}))
	}
	return m
}

func (m *linear) Layout() *nn.Layout { return &m.layout }

func (m *linear) Latent() int { return 0 }

func (m *linear) Footprint(draws int) int {
	perLead := len(m.shape.Lead) + 2*m.path.Terms() + 9*draws*len(m.shape.Targets)
	return m.shape.OriginWidth() + m.shape.Horizon*perLead
}

func (m *linear) Products(int) int { return m.path.Products(m.shape) }

func (m *linear) Forward(s *nn.Scratch, theta []float32, b *network.Batch, z network.Noise) simd.Matrix {
	draws := nn.Tile(s, m.path.Forward(s, theta, b), z.Draws)
	for i, logScale := range m.logScales {
		scale := s.Zeros(m.shape.Horizon, draws.Cols)
		logScale.AddProduct(scale, m.profiles, theta)
		for k, v := range scale.Data {
			scale.Data[k] = float32(math.Exp(float64(v)))
		}
		m.noises[i] = nn.Tile(s, scale, z.Draws*b.Size)
		simd.Mul(m.noises[i].Data, m.noises[i].Data, z.Added[i].Data)
		simd.Add(draws.Data, draws.Data, m.noises[i].Data)
	}
	return draws
}

func (m *linear) Backward(s *nn.Scratch, _, grad []float32, b *network.Batch, z network.Noise, dDraws simd.Matrix) {
	m.path.Backward(s, grad, b, nn.SumTiles(s, dDraws, z.Draws))
	for i, logScale := range m.logScales {
		simd.Mul(m.noises[i].Data, m.noises[i].Data, dDraws.Data)
		logScale.Backward(grad, m.profiles, nn.SumTiles(s, m.noises[i], z.Draws*b.Size))
	}
}
