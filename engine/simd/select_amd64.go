package simd

import "golang.org/x/sys/cpu"

func fastest() kernels {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return portable
	}
	return kernels{
		name: "avx2+fma",
		add:  addAVX2, sub: subAVX2, mul: mulAVX2, mulAdd: mulAddAVX2,
		scale: scaleAVX2, addScaled: addScaledAVX2, clamp: clampAVX2,
		relu: reluAVX2, sigmoid: sigmoidAVX2, tanh: tanhAVX2, softplus: softplusAVX2,
		reluBackward: reluBackwardAVX2, sigmoidBackward: sigmoidBackwardAVX2, tanhBackward: tanhBackwardAVX2,
		exp: expAVX2, silu: siluAVX2, siluBackward: siluBackwardAVX2,
		uniformToNormal: uniformToNormalAVX2,
		multiply:        multiplyAVX2,
	}
}

// multiplyAVX2 covers the result with panels of 16 columns, then 8, then fewer.
func multiplyAVX2(p product) {
	const bytes = 4
	for j := 0; j < p.c.Cols; {
		panel, width := panelMasked, p.c.Cols-j
		if width >= 16 {
			panel, width = panel16, 16
		} else if width >= 8 {
			panel, width = panel8, 8
		}
		panel(&p.c.Data[j], &p.base[j], &p.a[0], &p.b.Data[j], p.c.Rows, p.b.Rows, width,
			bytes*p.c.Cols, bytes*p.baseRow, bytes*p.aRow, bytes*p.aCol)
		j += width
	}
}
