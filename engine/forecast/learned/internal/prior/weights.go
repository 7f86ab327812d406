package prior

import (
	"crypto/sha256"
	_ "embed" // The weights are part of the program.
	"encoding/binary"
	"fmt"
	"sync"
)

// stored is a list of little-endian float32, which the command pretrain writes.
//
//go:embed weights.bin
var stored []byte

// Weights returns the pretrained weights. They must not be changed.
var Weights = sync.OnceValue(func() []float32 {
	weights := make([]float32, layout.Size())
	if n, err := binary.Decode(stored, binary.LittleEndian, weights); err != nil || n != len(stored) {
		panic("weights.bin does not fit the network; make it again with the command pretrain")
	}
	return weights
})

// Digest tells the pretrained weights from any others.
var Digest = sync.OnceValue(func() string { return fmt.Sprintf("%x", sha256.Sum256(stored)) })
