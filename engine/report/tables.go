package report

import (
	"context"
	"io"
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
