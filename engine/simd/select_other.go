//go:build !amd64

package simd

func fastest() kernels { return portable }
