package forecasting

import (
	"testing"

	"github.com/prequel/prequel/engine/kind"
)

func TestAPresetsCarryStepsGoWithItsKernel(t *testing.T) {
	t.Parallel()
	preset := kind.MustParse(`{"carry_steps": 850}`)
	for given, kept := range map[string]bool{
		`{}`:                                    true,
		`{"kernel": "preconditioned"}`:          true,
		`{"kernel": "santa"}`:                   false,
		`{"kernel": "santa", "carry_steps": 9}`: true, // The job refuses them.
	} {
		if overPreset(preset, kind.MustParse(given)).Has("carry_steps") != kept {
			t.Errorf("%s: want kept to be %t", given, kept)
		}
	}
}
