package simd

func available() []kernels { return []kernels{neon, portable} }

func multiplyNEON(p product) {
	for j := p.from; j < p.to; {
		switch left := p.to - j; {
		case left >= 16:
			j = p.cover(panel16NEON, j, 16)
		case left >= 8:
			j = p.cover(panel8NEON, j, 8)
		case left >= 4:
			j = p.cover(panel4NEON, j, 4)
		default:
			j = p.cover(panel1NEON, j, 1)
		}
	}
}
