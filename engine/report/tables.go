package report

import (
	"context"
	"io"
	"math"
	"strconv"
)

func (r Results) writeMetrics(_ context.Context, w io.Writer, _ Selection) error {
	records, err := Records(r.Archive)
	if err != nil {
		return err
	}
	s := newSheet(w, "episode", "method", "split", "crps", "calibration_error", "nrmse", "r2", "coverage90")
	for _, record := range records {
		for _, m := range record.Metrics {
			s.integers(record.Episode).text(m.Method, m.Split)
			s.numbers(float64(m.CRPS), float64(m.CalibrationError), float64(m.NRMSE), float64(m.R2), float64(m.Coverage90)).endRow()
		}
	}
	return s.close()
}

func (r Results) writeStages(_ context.Context, w io.Writer, _ Selection) error {
	records, err := Records(r.Archive)
	if err != nil {
		return err
	}
	s := newSheet(w, "episode", "island", "stage", "temperature", "ess", "forced", "moved", "gamma", "log_evidence", "kinetic_temperature", "retries", "acceptance")
	for _, record := range records {
		for _, stage := range record.Stages {
			kinetic, acceptance := math.NaN(), math.NaN()
			if stage.Moved && r.Job.Settings.Kernel == "hmc" {
				acceptance = stage.Acceptance
			} else if stage.Moved {
				kinetic = stage.Kinetic
			}
			s.integers(record.Episode, stage.Island, stage.Stage).numbers(stage.Temperature, stage.ESS)
			s.plain(strconv.FormatBool(stage.Forced)).plain(strconv.FormatBool(stage.Moved))
			s.numbers(record.Gamma, stage.LogEvidence, kinetic).integers(stage.Retries).numbers(acceptance).endRow()
		}
	}
	return s.close()
}
