package field

import (
	"strconv"

	"github.com/prequel/prequel/engine/forecast/internal/network"

	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/internal/simd"
)

type widths struct {
	channels int // at full resolution; the two coarser levels have twice as many
	latent   int // channels of noise at each coarser level
	noises   int // with none it forecasts one point
	// noiseOffset is about the inverse softplus of the independent noise's scale, before any learning.
	noiseOffset float32
}

// unet is a U-net (Ronneberger, Fischer and Brox 2015).
// It forecasts a field from the fields in a batch's Sequence, one step ahead. Its encoder runs
// once, and noise joins in the decoder, which runs for each draw. It ends in a location and the
// scale of independent noise for each cell.
type unet struct {
	widths
	shape  network.Shape
	layout nn.Layout

	layers     [7]stage
	fromLatent [2]nn.Weights // at the coarsest level, and at the middle one
	output     nn.Dense

	latents [2]nn.Images
	last    nn.Images
	outputs nn.Images
}

// The layers, in order. Their levels halve the grid 0, 1 or 2 times.
const (
	fineIn = iota
	middleIn
	middleSkip
	coarseIn
	coarseOut
	middleOut
	fineOut
)

var levels = [...]int{0, 1, 1, 2, 2, 1, 0}

// stage is a convolution, and its last input and output.
type stage struct {
	nn.Convolution
	input, sums nn.Images
}

func (l *stage) forward(s *nn.Scratch, theta []float32, x nn.Images) nn.Images {
	l.input, l.sums = x, l.Forward(s, theta, x)
	return l.sums
}

// deactivate turns the gradient of the activation into that of the sums, in place.
func (l *stage) deactivate(d nn.Images) nn.Images {
	simd.SiLUBackward(d.Data, d.Data, l.sums.Data)
	return d
}

func (l *stage) backward(s *nn.Scratch, theta, grad []float32, dSums nn.Images) nn.Images {
	l.Backward(s, grad, l.input, dSums)
	return l.InputGradient(s, theta, dSums)
}

func newUNet(shape network.Shape, size widths) network.Network {
	if size.noises == 0 {
		size.latent = 0
	}
	u, c := &unet{widths: size, shape: shape}, size.channels
	layerWidths := [...]int{shape.Window, c, 2 * c, 2 * c, 2 * c, 2 * c, c, c}
	for i := range u.layers {
		u.layers[i].Convolution = nn.NewConvolution(&u.layout, "conv"+strconv.Itoa(i+1), layerWidths[i],
			layerWidths[i+1], 1.4, 0.1)
		u.layers[i].Wraps = shape.Wraps
	}
	for i, name := range []string{"coarse.noise", "middle.noise"} {
		u.fromLatent[i] = u.layout.Add(name, 0.3*nn.FanInSD(size.latent), nn.Axes{nn.Count(size.latent)},
			nn.Axes{nn.Count(2 * c)})
	}
	u.output = nn.NewDense(&u.layout, "output", nn.Count(c), nn.Axis{"location", "noise"}, 0.4*nn.FanInSD(c), 0.3)
	return u
}

func (u *unet) Layout() *nn.Layout { return &u.layout }

// extent is the grid at a level.
func (u *unet) extent(level int) (height, width int) {
	round := 1<<level - 1
	return (u.shape.Height + round) >> level, (u.shape.Width + round) >> level
}

func (u *unet) pixels(level int) int {
	height, width := u.extent(level)
	return height * width
}

func (u *unet) Latent() int { return u.latent * (u.pixels(2) + u.pixels(1)) }

// total sums something over the layers' pixels, with the decoder's once for each draw.
func (u *unet) total(draws int, perPixel func(nn.Convolution) int) (sum int) {
	for i, l := range u.layers {
		n := u.pixels(levels[i]) * perPixel(l.Convolution)
		sum += n
		if i > coarseOut {
			sum += (draws - 1) * n
		}
	}
	return sum
}

func (u *unet) Footprint(draws int) int {
	return u.total(draws, func(c nn.Convolution) int { return 4 * c.Cols })
}

func (u *unet) Products(draws int) int {
	return u.total(draws, func(c nn.Convolution) int { return c.Rows * c.Cols })
}

// addNoise adds latent values, from a column of z on, to images.
func (u *unet) addNoise(s *nn.Scratch, theta []float32, which int, x nn.Images, z simd.Matrix, column int) {
	noise := s.Blank(x.Count, x.Height, x.Width, u.latent)
	length := x.Width * noise.Cols
	for image := range x.Count {
		for y := range x.Height {
			copy(noise.Line(image, y), z.Row(image)[column+y*length:][:length])
		}
	}
	u.latents[which] = noise
	u.fromLatent[which].AddProduct(x.Matrix, noise.Matrix, theta)
}

// eachCell visits the values of every cell of some images, with the cell's place in a matrix of one field in each row.
func eachCell(x nn.Images, visit func(k int, pixel []float32)) {
	for image := range x.Count {
		for y := range x.Height {
			for i, line := 0, x.Line(image, y); i < x.Width; i++ {
				visit((image*x.Height+y)*x.Width+i, line[i*x.Cols:][:x.Cols])
			}
		}
	}
}

func (u *unet) Forward(s *nn.Scratch, theta []float32, b *network.Batch, z network.Noise) simd.Matrix {
	l, cells := &u.layers, u.pixels(0)
	input := s.Blank(b.Size, u.shape.Height, u.shape.Width, u.shape.Window)
	eachCell(input, func(k int, pixel []float32) {
		for channel := range pixel {
			pixel[channel] = b.Sequence.Data[channel*b.Size*cells+k]
		}
	})
	fine := l[fineIn].forward(s, theta, input).Activated(s)
	middle := l[middleIn].forward(s, theta, fine.Shrink(s, 0.25)).Activated(s)
	middle = l[middleSkip].forward(s, theta, middle).Activated(s)
	coarse := l[coarseIn].forward(s, theta, middle.Shrink(s, 0.25)).Activated(s)

	l[coarseOut].sums = l[coarseOut].forward(s, theta, coarse).Tiled(s, z.Draws)
	u.addNoise(s, theta, 0, l[coarseOut].sums, z.Latent, 0)
	middle = middle.Tiled(s, z.Draws)
	middle.AddEnlarged(s, l[coarseOut].sums.Activated(s), 1)
	u.addNoise(s, theta, 1, middle, z.Latent, u.latent*u.pixels(2))
	fine = fine.Tiled(s, z.Draws)
	fine.AddEnlarged(s, l[middleOut].forward(s, theta, middle).Activated(s), 1)
	u.last = l[fineOut].forward(s, theta, fine).Activated(s)

	u.outputs = s.Images(fine.Count, fine.Height, fine.Width, 2)
	simd.Affine(u.outputs.Matrix, u.last.Matrix, u.output.In(theta), u.output.Bias.In(theta).Data)
	draws := s.Matrix(fine.Count, cells)
	scale := s.Vector(fine.Count * cells)
	eachCell(u.outputs, func(k int, pixel []float32) {
		draws.Data[k] = pixel[0]
		scale[k] = pixel[1] + u.noiseOffset
	})
	if u.noises > 0 {
		simd.Softplus(scale, scale)
		simd.MulAdd(draws.Data, scale, z.Added[0].Data, draws.Data)
	}
	return draws
}

func (u *unet) Backward(s *nn.Scratch, theta, grad []float32, _ *network.Batch, z network.Noise, dDraws simd.Matrix) {
	l, dScale := &u.layers, s.Zeros(1, len(dDraws.Data)).Data
	if u.noises > 0 {
		eachCell(u.outputs, func(k int, pixel []float32) { dScale[k] = pixel[1] + u.noiseOffset })
		simd.Sigmoid(dScale, dScale)
		simd.Mul(dScale, dScale, z.Added[0].Data)
		simd.Mul(dScale, dScale, dDraws.Data)
	}
	dOutputs := s.Blank(u.last.Count, u.last.Height, u.last.Width, 2)
	dLast := s.Blank(u.last.Count, u.last.Height, u.last.Width, u.channels)
	eachCell(dOutputs, func(k int, pixel []float32) {
		pixel[0] = dDraws.Data[k]
		pixel[1] = dScale[k]
	})
	u.output.Backward(grad, u.last.Matrix, dOutputs.Matrix)
	u.output.AddInputGradient(s, dLast.Matrix, dOutputs.Matrix, theta)

	dFine := l[fineOut].backward(s, theta, grad, l[fineOut].deactivate(dLast))
	dMiddle := l[middleOut].backward(s, theta, grad, l[middleOut].deactivate(dFine.Shrink(s, 1)))
	u.fromLatent[1].Backward(grad, u.latents[1].Matrix, dMiddle.Matrix)
	dCoarse := l[coarseOut].deactivate(dMiddle.Shrink(s, 1))
	u.fromLatent[0].Backward(grad, u.latents[0].Matrix, dCoarse.Matrix)

	// overDraws sums one of the decoder's gradients over the draws, for the encoder.
	overDraws := func(d nn.Images) nn.Images {
		sum := s.Blank(d.Count/z.Draws, d.Height, d.Width, d.Cols)
		sum.AddTiles(d)
		return sum
	}
	dCoarse, dMiddle, dFine = l[coarseOut].backward(s, theta, grad, overDraws(dCoarse)), overDraws(dMiddle),
		overDraws(dFine)
	dMiddle.AddEnlarged(s, l[coarseIn].backward(s, theta, grad, l[coarseIn].deactivate(dCoarse)), 0.25)
	dMiddle = l[middleSkip].backward(s, theta, grad, l[middleSkip].deactivate(dMiddle))
	dFine.AddEnlarged(s, l[middleIn].backward(s, theta, grad, l[middleIn].deactivate(dMiddle)), 0.25)
	l[fineIn].Backward(s, grad, l[fineIn].input, l[fineIn].deactivate(dFine))
}
