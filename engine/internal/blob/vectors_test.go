package blob

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	. "github.com/prequel/prequel/internal/fixture"
)

type packed struct{ Vectors Vectors }

func TestVectorsComeBackBitForBit(t *testing.T) {
	t.Parallel()
	infinity, nan := float32(math.Inf(1)), math.Float32frombits(0x7fc00123)
	sameBits := func(a, b float32) bool { return math.Float32bits(a) == math.Float32bits(b) }
	for _, vectors := range []Vectors{
		nil, {{}, {}}, {{1}},
		{{0, -1e-45, infinity, math.MaxFloat32}, {math.Float32frombits(1 << 31), nan, -infinity, -math.MaxFloat32}},
	} {
		format := Format[packed]{Version: 1}
		got := Must(format.Decode(Must(format.Encode(packed{vectors})))).Vectors
		if !slices.EqualFunc(got, vectors, func(a, b []float32) bool { return slices.EqualFunc(a, b, sameBits) }) {
			t.Errorf("%v came back as %v", vectors, got)
		}
	}
}

func TestAChainsStatesTakeUnderHalfOfGobsRoom(t *testing.T) {
	t.Parallel()
	r, state := rand.New(rand.NewPCG(1, 2)), make([]float32, 5000)
	for k := range state {
		state[k] = float32(r.NormFloat64())
	}
	var chain [][]float32
	for range 16 {
		for k := range state {
			state[k] += float32(0.01 * r.NormFloat64())
		}
		chain = append(chain, slices.Clone(state))
	}
	plain := Must(Format[[][]float32]{}.Encode(chain))
	data := Must(Vectors(chain).GobEncode())
	if 2*len(data) > len(plain) {
		t.Errorf("%d bytes, against %d", len(data), len(plain))
	}
	if new(Vectors).GobDecode(data[:len(data)/2]) == nil {
		t.Error("half of them decode")
	}
}
