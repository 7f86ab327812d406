package nn

import "github.com/prequel/prequel/engine/internal/simd"

// Images are some pictures of one size, with each pixel's channels together. They lie one under
// another, with a column and a row of zeros after each, so that every pixel's neighbours are at
// the same distances in memory.
type Images struct {
	Count, Height, Width int
	// Matrix has a row for each pixel, those zeros included.
	simd.Matrix

	all []float32 // with a margin of zeros at both ends
}

// Images returns images of unspecified content.
func (s *Scratch) Images(count, height, width, channels int) Images {
	margin, pixels := (width+2)*channels, count*(height+1)*(width+1)
	all := s.Vector(pixels*channels + 2*margin)
	clear(all[:margin])
	clear(all[len(all)-margin:])
	return Images{
		count, height, width, simd.Matrix{Rows: pixels, Cols: channels, Data: all[margin : len(all)-margin]}, all,
	}
}

// Blank returns images of zeros.
func (s *Scratch) Blank(count, height, width, channels int) Images {
	x := s.Images(count, height, width, channels)
	clear(x.Data)
	return x
}

// Line is the pixels of one row of one image, and the zero pixel after them. Row Height is all zeros.
func (x Images) Line(image, y int) []float32 {
	length := (x.Width + 1) * x.Cols
	return x.Data[(image*(x.Height+1)+y)*length:][:length]
}

// ClearEdges restores the zeros.
func (x Images) ClearEdges() {
	for image := range x.Count {
		for y := range x.Height {
			clear(x.Line(image, y)[x.Width*x.Cols:])
		}
		clear(x.Line(image, x.Height))
	}
}

// neighbours starts at the pixel to the left of the first one's neighbour in row -1, 0 or 1, given as 0, 1 or 2.
func (x Images) neighbours(row int) []float32 { return x.all[row*(x.Width+1)*x.Cols:] }

// column has one pixel of every line, those of zeros included, between two more rows of zeros.
func (x Images) column(s *Scratch, column int) simd.Matrix {
	lines := x.Count * (x.Height + 1)
	pixels := s.Zeros(lines+2, x.Cols)
	for line := range lines {
		copy(pixels.Row(1+line), x.Row(line*(x.Width+1)+column))
	}
	return pixels
}

// Tiled returns n copies of all the images, one after another.
func (x Images) Tiled(s *Scratch, n int) Images {
	y := s.Images(n*x.Count, x.Height, x.Width, x.Cols)
	for i := range n {
		copy(y.Data[i*len(x.Data):], x.Data)
	}
	return y
}

// AddTiles is the gradient of Tiled: it adds to x every copy in dy.
func (x Images) AddTiles(dy Images) {
	simd.AddRows(x.Data, simd.Matrix{Rows: dy.Count / x.Count, Cols: len(x.Data), Data: dy.Data})
}

// Shrink returns images of half the size, rounded up: the sum of each 2 by 2 block, times a factor.
func (x Images) Shrink(s *Scratch, factor float32) Images {
	small := s.Images(x.Count, (x.Height+1)/2, (x.Width+1)/2, x.Cols)
	c := x.Cols
	sums := s.Vector((x.Width + 1) * c)
	for image := range x.Count {
		for y := range small.Height {
			simd.Add(sums, x.Line(image, 2*y), x.Line(image, 2*y+1))
			simd.Add(sums[:len(sums)-c], sums, sums[c:])
			for i, line := 0, small.Line(image, y); i < small.Width; i++ {
				copy(line[i*c:][:c], sums[2*i*c:])
			}
		}
	}
	small.ClearEdges()
	simd.Scale(small.Data, small.Data, factor)
	return small
}

// AddEnlarged adds each pixel of small, times a factor, to its 2 by 2 block. It and Shrink are each other's gradients.
func (x Images) AddEnlarged(s *Scratch, small Images, factor float32) {
	c := x.Cols
	doubled := s.Vector(x.Width * c)
	for image := range x.Count {
		for y := range x.Height {
			for i, line := 0, small.Line(image, y/2); i < x.Width && y%2 == 0; i++ {
				copy(doubled[i*c:][:c], line[i/2*c:])
			}
			line := x.Line(image, y)[:len(doubled)]
			simd.AddScaled(line, line, doubled, factor)
		}
	}
}

// Activated returns SiLU of x.
func (x Images) Activated(s *Scratch) Images {
	y := s.Images(x.Count, x.Height, x.Width, x.Cols)
	simd.SiLU(y.Data, x.Data)
	return y
}
