package report

import (
	"github.com/prequel/prequel/engine/note"
	"github.com/prequel/prequel/engine/smc"
)

// Approximate is the note of a job whose kernel is not exact. Adam may carry its islands too.
func Approximate(carrySteps int) note.Note {
	const advice = "Judge its particles by their forecasts, and do not read them as the posterior of each weight."
	if carrySteps > 0 {
		return note.New("carried", "This posterior is approximate: the optimiser Adam carries each island by up to "+
			"%d steps an episode, and the moves have no Metropolis correction. "+advice, carrySteps)
	}
	return note.New("inexact", "This posterior is approximate, since its moves have no Metropolis correction. "+advice)
}

// MostlyForced has a note if most of the islands' stages were forced.
func MostlyForced(islands []smc.Island) (notes note.Notes) {
	var stages, forced int
	for _, island := range islands {
		stages += island.Stages
		forced += island.Forced
	}
	if 2*forced > stages {
		notes.Add("mostly_forced", "%d of the %d stages of tempering were forced to take a long step, so a few "+
			"particles took most of the weight. Raise max_stages to let the weights do the selecting.", forced, stages)
	}
	return notes
}
