package assimilate

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"slices"

	"github.com/prequel/prequel/engine/features"
)

// InputHashes returns, for each episode in turn, a hash of all the data that its state and results
// depend on. Under the same settings, a checkpoint whose hash still matches need not be redone.
func (j *Job) InputHashes() []string {
	var buffer []byte
	add := func(column []float64, from, to int) {
		for step := from; step < to; step++ {
			buffer = binary.LittleEndian.AppendUint64(buffer, math.Float64bits(features.At(column, step)))
		}
	}
	addSteps := func(from, to int) {
		buffer = fmt.Appendf(buffer, "%s %s %s", j.Timeline.Label(from), j.Timeline.Label(to-1), j.Timeline.Label(to+j.Settings.Horizon-1))
		// Forecasts from these steps read the known covariates beyond them.
		ahead := to + j.Settings.Horizon - 1
		for i, series := range j.series {
			if series.begins >= ahead { // A series that joins later leaves these episodes as they are.
				continue
			}
			buffer = binary.AppendVarint(buffer, int64(i))
			for _, column := range slices.Concat(series.Targets, series.Past) {
				add(column, from, to)
			}
			for _, column := range series.Known {
				add(column, from, ahead)
			}
			buffer = binary.AppendVarint(buffer, int64(min(series.knownUntil, ahead)))
		}
	}
	constants := j.examples.Constants()
	add(constants, 0, len(constants))
	if j.Settings.Holdout > 0 {
		addSteps(0, j.length)
	}
	hashes := make([]string, j.Episodes())
	for i := range hashes {
		addSteps(j.StepsOf(i + 1))
		sum := sha256.Sum256(buffer)
		hashes[i], buffer = hex.EncodeToString(sum[:16]), append(buffer[:0], sum[:]...)
	}
	return hashes
}
