package engine

import (
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/kind"
	"github.com/prequel/prequel/engine/rival"
	"github.com/prequel/prequel/engine/rival/rivalfile"
)

// WithRivals returns the job with the forecasts of a file among its rivals' forecasts, and says what the file gave.
func (j *Job) WithRivals(upload ingest.Upload) (*Job, rivalfile.Reading, error) {
	work, err := j.Forecasts()
	if err != nil {
		return nil, rivalfile.Reading{}, err
	}
	added, reading, err := work.ReadRivals(upload)
	if err != nil {
		return nil, reading, err
	}
	in := j.inputs
	in.Rivals = rival.Merge(in.Rivals, added)
	if len(in.Rivals) > rival.MostForecasts || len(rival.Names(in.Rivals)) > rival.MostRivals {
		return nil, reading, fault.New(fault.TooLarge, "a job takes up to %d rivals, and %d forecasts of them in all",
			rival.MostRivals, rival.MostForecasts)
	}
	next, err := NewJob(j.Settings, in, work.Pool)
	if err != nil {
		return nil, reading, err
	}
	next.requested = j.requested
	return next, reading, nil
}

// Attachment is what the job reads besides its dataset.
func (j *Job) Attachment() kind.Attachment { return j.inputs.Attachment }
