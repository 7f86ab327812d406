package simd

// Matrix is a dense row-major matrix: Data has exactly Rows*Cols elements.
type Matrix struct {
	Rows, Cols int
	Data       []float32
}

// Row returns row i, sharing its storage. Its receiver is a pointer because copying one shows in profiles.
func (m *Matrix) Row(i int) []float32 { return m.Data[i*m.Cols : (i+1)*m.Cols] }

// Slice returns rows from up to to, sharing their storage.
func (m Matrix) Slice(from, to int) Matrix {
	return Matrix{to - from, m.Cols, m.Data[from*m.Cols : to*m.Cols]}
}

// product describes c = base + a*b. Strides count elements, and a stride of 0 repeats.
type product struct {
	c, b       Matrix
	base       []float32
	baseRow    int
	a          []float32
	aRow, aCol int
	// Only the columns [from, to) of c are computed.
	from, to int
}

// cover has a function in assembly compute some columns from j on, and returns the next.
func (p *product) cover(
	panel func(c, base, a, b *float32, rows, depth, width, cRow, baseRow, aRow, aCol int), j, width int,
) int {
	const bytes = 4
	panel(&p.c.Data[j], &p.base[j], &p.a[0], &p.b.Data[j], p.c.Rows, p.b.Rows, width, bytes*p.c.Cols, bytes*p.baseRow,
		bytes*p.aRow, bytes*p.aCol)
	return j + width
}

var one = []float32{1}

// Affine sets c = a*b, plus bias in every row.
func Affine(c, a, b Matrix, bias []float32) {
	mustFit(a.Rows == c.Rows && a.Cols == b.Rows && len(bias) == c.Cols)
	if a.Cols == 0 {
		for i := range c.Rows {
			copy(c.Row(i), bias)
		}
	}
	multiply(product{c: c, b: b, base: bias, a: a.Data[:a.Rows*a.Cols], aRow: a.Cols, aCol: 1})
}

// AddProduct adds a*b to c.
func AddProduct(c, a, b Matrix) {
	mustFit(a.Rows == c.Rows && a.Cols == b.Rows)
	multiply(product{c: c, b: b, base: c.Data, baseRow: c.Cols, a: a.Data[:a.Rows*a.Cols], aRow: a.Cols, aCol: 1})
}

// AddTransposedProduct adds aᵀ*b to c.
func AddTransposedProduct(c, a, b Matrix) {
	mustFit(a.Cols == c.Rows && a.Rows == b.Rows)
	multiply(product{c: c, b: b, base: c.Data, baseRow: c.Cols, a: a.Data[:a.Rows*a.Cols], aRow: 1, aCol: a.Cols})
}

// AddStridedProduct adds a*b to c, where row i of a starts at a[i*stride]. Its rows may overlap, as a convolution's do.
func AddStridedProduct(c Matrix, a []float32, stride int, b Matrix) {
	multiply(product{c: c, b: b, base: c.Data, baseRow: c.Cols, a: a[:(c.Rows-1)*stride+b.Rows], aRow: stride, aCol: 1})
}

// AddStridedTransposedProduct adds aᵀ*b to c, for such an a.
func AddStridedTransposedProduct(c Matrix, a []float32, stride int, b Matrix) {
	multiply(product{c: c, b: b, base: c.Data, baseRow: c.Cols, a: a[:(b.Rows-1)*stride+c.Rows], aRow: 1, aCol: stride})
}

// AddTransposedProductWithin adds aᵀ*b to the columns [from, to) of c.
func AddTransposedProductWithin(c, a, b Matrix, from, to int) {
	mustFit(a.Cols == c.Rows && a.Rows == b.Rows && from >= 0 && to <= c.Cols)
	multiplyWithin(product{
		c: c, b: b, base: c.Data, baseRow: c.Cols, a: a.Data[:a.Rows*a.Cols], aRow: 1, aCol: a.Cols, from: from, to: to,
	})
}

// AddRows adds every row of m to sum.
func AddRows(sum []float32, m Matrix) {
	multiply(product{c: Matrix{1, len(sum), sum}, b: m, base: sum, a: one})
}

// Transpose sets dst = srcᵀ.
func Transpose(dst, src Matrix) {
	mustFit(dst.Rows == src.Cols && dst.Cols == src.Rows)
	i := 0
	for ; i+4 <= src.Rows; i += 4 {
		a := src.Row(i)
		b := src.Row(i + 1)[:len(a)]
		c := src.Row(i + 2)[:len(a)]
		d := src.Row(i + 3)[:len(a)]
		for j, at := 0, i; j < len(a); j, at = j+1, at+dst.Cols {
			*(*[4]float32)(dst.Data[at : at+4]) = [4]float32{a[j], b[j], c[j], d[j]}
		}
	}
	for ; i < src.Rows; i++ {
		for j, v := range src.Row(i) {
			dst.Data[j*dst.Cols+i] = v
		}
	}
}

func multiply(p product) {
	p.to = p.c.Cols
	multiplyWithin(p)
}

func multiplyWithin(p product) {
	mustFit(p.b.Cols == p.c.Cols && len(p.b.Data) == p.b.Rows*p.b.Cols && len(p.c.Data) == p.c.Rows*p.c.Cols)
	if len(p.b.Data) > 0 && len(p.c.Data) > 0 {
		active.multiply(p)
	}
}

// mustFit stands in for the bounds checks that assembly lacks.
func mustFit(fits bool) {
	if !fits {
		panic("simd: matrix shapes do not fit")
	}
}

// Widened returns a vector in double precision.
func Widened(x []float32) []float64 {
	wide := make([]float64, len(x))
	for i, v := range x {
		wide[i] = float64(v)
	}
	return wide
}

// Dot reads as many values of y as x has. Unlike gonum's, its bits do not depend on where they lie in memory.
func Dot(x, y []float32) float32 { return active.dot(x, y[:len(x)]) }
