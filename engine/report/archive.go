// Package report has what all kinds of job share in building result files, tables and figures from what
// their steps stored.
package report

import (
	"cmp"

	"github.com/prequel/prequel/engine/fault"
)

// RecordPart is that part of an episode's results which every kind has. Bulky ones are stored apart from it.
const RecordPart = "record"

// Archive gives the blobs that a job has stored, as of one moment.
type Archive interface {
	// Episode is the newest finished episode, or 0.
	Episode() int
	// Kept lists the episodes that have a checkpoint.
	Kept() ([]int, error)
	// Checkpoint is the state after an episode, if that has been kept.
	Checkpoint(episode int) ([]byte, error)
	// Issues lists the forecasts that the job has issued, oldest first.
	Issues() ([]Issue, error)
	// Results visits one part of the episodes from first to last, in order.
	Results(part string, first, last int, visit func([]byte) error) error
}

// Issue is one forecast that a job has issued.
type Issue struct {
	// Version is that of the dataset then.
	Version int
	Read    func() ([]byte, error)
}

// Selection chooses what a figure shows, or which posterior a file holds. The zero value is the
// first series and target in the newest episode.
type Selection struct {
	Series, Target int
	Episode        int
	Step           int     // of a grid's maps, from 1
	OneSeries      bool    // score only that series
	OneTarget      bool    // score only that cell of a grid
	Issued         bool    // score the issued forecasts, not the backtest
	LeadTime       int     // that totals are over
	Quantile       float64 // a further level for totals, or 0
	Set            int     // of amortized inference: the data set, from 0
}

// CheckFinished refuses an episode that an archive does not have yet.
func CheckFinished(archive Archive, episode int) error {
	if episode > archive.Episode() {
		return fault.Invalidf("episode %d has not finished; the newest is %d", episode, archive.Episode())
	}
	return nil
}

var errNothingYet = fault.New(fault.Conflict, "no episode has finished yet")

// State decodes the checkpoint after an episode; 0 means the newest.
func State[T any](archive Archive, episode int, decode func([]byte) (T, error)) (state T, err error) {
	if archive.Episode() == 0 {
		return state, errNothingYet
	}
	checkpoint, err := archive.Checkpoint(cmp.Or(episode, archive.Episode()))
	if err != nil {
		return state, err
	}
	return decode(checkpoint)
}

// Part is one part of every episode's results: its name in an archive, and how to decode it.
type Part[T any] struct {
	Name   string
	Decode func([]byte) (T, error)
}

// Each visits the part of the episodes from first to last, in order.
func (p Part[T]) Each(archive Archive, first, last int, visit func(T) error) error {
	return archive.Results(p.Name, first, last, func(data []byte) error {
		value, err := p.Decode(data)
		if err != nil {
			return err
		}
		return visit(value)
	})
}

// All returns the part of every finished episode.
func (p Part[T]) All(archive Archive) (all []T, err error) {
	err = p.Each(archive, 1, archive.Episode(), func(value T) error {
		all = append(all, value)
		return nil
	})
	return all, err
}
