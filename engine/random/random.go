// Package random derives reproducible random streams from a seed and a position.
package random

import (
	"math/rand/v2"

	"github.com/prequel/prequel/engine/internal/simd"
)

// Key names a random stream. A job's seed is its root key.
type Key uint64

// At returns the key of child i. Children are independent of each other and of their parent.
func (k Key) At(i int) Key {
	return Key(mix(mix(uint64(k)) + uint64(i)))
}

// mix is one round of SplitMix64, a bijection that spreads every bit.
// Uniform is the one number in [0, 1) that a key stands for.
func (k Key) Uniform() float64 { return float64(k>>11) * 0x1p-53 }

func mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// Stream returns the start of the stream that k names.
func (k Key) Stream() Stream {
	var s Stream
	s.source.Seed(mix(uint64(k)), mix(^uint64(k)))
	return s
}

// Stream is a sequence of random numbers. It is a value, so making one allocates nothing.
type Stream struct{ source rand.PCG }

// Key draws the key of a fresh stream.
func (s *Stream) Key() Key { return Key(s.source.Uint64()) }

// Float64 draws from [0, 1).
func (s *Stream) Float64() float64 { return float64(s.source.Uint64()>>11) * 0x1p-53 }

// Uniforms fills dst with draws from the open interval (-1, 1), as simd.UniformToNormal takes them.
func (s *Stream) Uniforms(dst []float32) { simd.Uniforms(dst, s.source.Uint64()) }

// Normals fills dst with standard normal draws.
func (s *Stream) Normals(dst []float32) {
	s.Uniforms(dst)
	simd.UniformToNormal(dst, dst)
}

// Uint64 makes a stream a source for math/rand and gonum.
func (s *Stream) Uint64() uint64 { return s.source.Uint64() }
