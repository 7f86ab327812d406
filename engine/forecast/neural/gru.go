package neural

import (
	"github.com/prequel/prequel/engine/forecast/internal/network"
	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/internal/simd"
)

type widths struct {
	hidden, head int
	latent       int // noise values that enter the head
	noises       int // added to the output, up to 2; with none it forecasts one point
}

// gru reads the window once, by the gated recurrent unit of Cho et al. (2014).
// One ReLU layer, shared by the leads, joins its last state with the
// other features and the latent noise, and gives a location and the scale of the added noise.
// Where the origin has features, the linear path adds to the location.
type gru struct {
	widths
	shape  network.Shape
	layout nn.Layout

	reader                           nn.GRU
	fromState                        nn.Dense
	fromOrigin, fromLead, fromLatent nn.Weights
	location                         nn.Dense
	scales                           []nn.Dense // of the added noises
	direct                           *network.LinearPath

	pass      nn.GRUPass
	layer     simd.Matrix
	rawScales [2]simd.Matrix
}

func newGRU(shape network.Shape, size widths) network.Network {
	if size.noises == 0 {
		size.latent = 0
	}
	g := &gru{widths: size, shape: shape}
	l := &g.layout
	units := nn.Count(size.head)
	targets := shape.Targets.Brief()
	inSD := nn.FanInSD(size.hidden + shape.OriginWidth() + len(shape.Lead) + size.latent)
	outSD := nn.FanInSD(size.head)

	g.reader = nn.NewGRU(l, "gru", shape.Step, size.hidden)
	g.fromState = nn.NewDense(l, "head", nn.Count(size.hidden), units, inSD, nn.BiasSD)
	g.fromLead = l.Add("head.lead", inSD, nn.Axes{shape.Lead}, nn.Axes{units})
	g.fromLatent = l.Add("head.noise", 0.3*inSD, nn.Axes{nn.Count(size.latent)}, nn.Axes{units})
	g.location = nn.NewDense(l, "location", units, targets, outSD, nn.BiasSD)
	if shape.Origin != nil {
		g.fromOrigin = l.Add("head.origin", inSD, shape.Origin, nn.Axes{units})
		g.direct = network.NewLinearPath(l, shape)
	}
	for _, name := range network.NoiseNames(shape, size.noises) {
		g.scales = append(g.scales, nn.NewDense(l, name, units, targets, 0.5*outSD, 1))
	}
	return g
}

func (g *gru) Layout() *nn.Layout { return &g.layout }

func (g *gru) Latent() int { return g.latent }

func (g *gru) Footprint(draws int) int {
	perDraw := 2*g.head + g.Latent() + 9*len(g.shape.Targets)
	return g.shape.Window*(5*g.hidden+len(g.shape.Step)) + g.shape.Horizon*(draws*perDraw+len(g.shape.Lead))
}

func (g *gru) Products(draws int) int {
	s := g.shape
	perLead := len(s.Lead) + draws*(g.Latent()+3*len(s.Targets))
	products := s.Window*3*g.hidden*(g.hidden+len(s.Step)) + g.head*(g.hidden+s.OriginWidth()+s.Horizon*perLead)
	if g.direct != nil {
		products += g.direct.Products(s)
	}
	return products
}

func (g *gru) Forward(s *nn.Scratch, theta []float32, b *network.Batch, z network.Noise) simd.Matrix {
	g.pass = g.reader.Forward(s, theta, b.Sequence, b.Size)
	atOrigin := g.fromState.Forward(s, theta, g.pass.State)
	if g.direct != nil {
		g.fromOrigin.AddProduct(atOrigin, b.Origin, theta)
	}
	shared := nn.Repeat(s, atOrigin, g.shape.Horizon)
	g.fromLead.AddProduct(shared, b.Lead, theta)
	g.layer = nn.Tile(s, shared, z.Draws)
	g.fromLatent.AddProduct(g.layer, z.Latent, theta)
	simd.ReLU(g.layer.Data, g.layer.Data)

	draws := g.location.Forward(s, theta, g.layer)
	if g.direct != nil {
		simd.Add(draws.Data, draws.Data, nn.Tile(s, g.direct.Forward(s, theta, b), z.Draws).Data)
	}
	for i, layer := range g.scales {
		// The offset starts the noise at about a third of the data's spread.
		bias := s.Vector(draws.Cols)
		for k, v := range layer.Bias.In(theta).Data {
			bias[k] = v - 1
		}
		g.rawScales[i] = s.Matrix(draws.Rows, draws.Cols)
		simd.Affine(g.rawScales[i], g.layer, layer.In(theta), bias)
		scale := s.Vector(len(draws.Data))
		simd.Softplus(scale, g.rawScales[i].Data)
		simd.MulAdd(draws.Data, scale, z.Added[i].Data, draws.Data)
	}
	return draws
}

func (g *gru) Backward(s *nn.Scratch, theta, grad []float32, b *network.Batch, z network.Noise, dDraws simd.Matrix) {
	dLayer := s.Zeros(g.layer.Rows, g.layer.Cols)
	g.location.Backward(grad, g.layer, dDraws)
	g.location.AddInputGradient(s, dLayer, dDraws, theta)
	for i, layer := range g.scales {
		dRaw := g.rawScales[i]
		simd.Sigmoid(dRaw.Data, dRaw.Data)
		simd.Mul(dRaw.Data, dRaw.Data, z.Added[i].Data)
		simd.Mul(dRaw.Data, dRaw.Data, dDraws.Data)
		layer.Backward(grad, g.layer, dRaw)
		layer.AddInputGradient(s, dLayer, dRaw, theta)
	}
	simd.ReLUBackward(dLayer.Data, dLayer.Data, g.layer.Data)
	g.fromLatent.Backward(grad, z.Latent, dLayer)

	dShared := nn.SumTiles(s, dLayer, z.Draws)
	g.fromLead.Backward(grad, b.Lead, dShared)
	dAtOrigin := nn.SumRepeats(s, dShared, g.shape.Horizon)
	if g.direct != nil {
		g.fromOrigin.Backward(grad, b.Origin, dAtOrigin)
		g.direct.Backward(s, grad, b, nn.SumTiles(s, dDraws, z.Draws))
	}
	g.fromState.Backward(grad, g.pass.State, dAtOrigin)
	dState := s.Zeros(b.Size, g.hidden)
	g.fromState.AddInputGradient(s, dState, dAtOrigin, theta)
	g.reader.Backward(s, theta, grad, &g.pass, dState)
}
