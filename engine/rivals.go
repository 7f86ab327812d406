package engine

import (
	"bytes"
	"context"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/kind"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/report"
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

// AsRival returns the job's backtest and then its newest forecast, as files for another job's WithRivals.
func (j *Job) AsRival(ctx context.Context, archive report.Archive, name string) (uploads []ingest.Upload, err error) {
	if _, err := j.Forecasts(); err != nil {
		return nil, err
	}
	for i, wanted := range []string{"backtest.csv", "forecast.csv"} {
		file, err := j.Files(archive).Find(wanted)
		if err != nil && i > 0 { // It may lack the future of a covariate.
			break
		}
		var content bytes.Buffer
		if err == nil {
			err = file.Write(ctx, &content, report.Selection{})
		}
		if err != nil {
			return nil, err
		}
		uploads = append(uploads, ingest.Upload{File: content.Bytes(), Name: name + ".csv"})
	}
	return uploads, nil
}

// WithPresetRival is for a job on its preset's own data. If the preset has a rival, it runs that to its end.
func (j *Job) WithPresetRival(ctx context.Context, pool *parallel.Pool) (*Job, error) {
	preset, _, _ := FindPreset(j.Settings.Preset) // With none, it is the zero value.
	if preset.Rival == nil {
		return j, nil
	}
	s, err := ParseSettings(preset.Rival)
	if err != nil {
		return nil, err
	}
	other, err := NewJob(s, kind.Inputs{Table: j.inputs.Table}, pool)
	var memory Memory
	for err == nil && memory.Episode() < other.Episodes() {
		err = memory.Advance(ctx, other, func(kind.Event) {})
	}
	if err != nil {
		return nil, err
	}
	uploads, err := other.AsRival(ctx, &memory, s.Name)
	for i := 0; i < len(uploads) && err == nil; i++ {
		j, _, err = j.WithRivals(uploads[i])
	}
	return j, err
}

// Attachment is what the job reads besides its dataset.
func (j *Job) Attachment() kind.Attachment { return j.inputs.Attachment }
