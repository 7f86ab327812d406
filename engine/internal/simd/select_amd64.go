package simd

import "golang.org/x/sys/cpu"

// available lists the kernels that this processor runs, fastest first.
func available() (all []kernels) {
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		if cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ {
			all = append(all, avx512)
		}
		all = append(all, avx2)
	}
	return append(all, portable)
}

func multiplyAVX2(p product) {
	for j := p.from; j < p.to; {
		j = p.narrowPanel(j)
	}
}

func (p *product) narrowPanel(j int) int {
	switch left := p.to - j; {
	case left >= 16:
		return p.cover(panel16AVX2, j, 16)
	case left >= 8:
		return p.cover(panel8AVX2, j, 8)
	default:
		return p.cover(panelMaskedAVX2, j, left)
	}
}

func multiplyAVX512(p product) {
	for j := p.from; j < p.to; {
		switch left := p.to - j; {
		case left >= 64:
			j = p.cover(panel64AVX512, j, 64)
		case left >= 32:
			j = p.cover(panel32AVX512, j, 32)
		case left == 8:
			j = p.narrowPanel(j)
		default:
			j = p.cover(panelMaskedAVX512, j, min(left, 16))
		}
	}
}
