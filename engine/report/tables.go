package report

import (
	"context"
	"fmt"
	"io"
	"math"
	"strconv"

	"github.com/prequel/prequel/engine/assimilate"
)

func (r Results) writePosterior(_ context.Context, w io.Writer, _ Selection) error {
	state, err := r.state()
	if err != nil {
		return err
	}
	s := newSheet(w, append([]string{".chain", ".iteration", ".draw"}, r.Job.Parameters()...)...)
	for island, draws := range r.Job.Posterior(state) {
		for i, theta := range draws {
			s.integers(island+1, i+1, island*len(draws)+i+1)
			for _, v := range theta {
				s.plain(strconv.FormatFloat(float64(v), 'g', -1, 32))
			}
			s.endRow()
		}
	}
	return s.close()
}

func (r Results) writeMetrics(_ context.Context, w io.Writer, _ Selection) error {
	records, err := r.records()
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
	records, err := r.records()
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

func newForecastSheet(w io.Writer) *sheet {
	header := []string{"series", "origin", "horizon", "time", "target", "mean"}
	for i := range assimilate.QuantileCount {
		header = append(header, fmt.Sprintf("q%g", assimilate.QuantileLevel(i)))
	}
	return newSheet(w, header...)
}

func (r Results) addForecasts(s *sheet, forecasts []assimilate.Forecast) {
	for _, f := range forecasts {
		s.text("").integers(f.Origin, f.Lead).plain(r.Job.Timeline.Label(f.Step())).text(r.Job.Settings.Targets[f.Target])
		s.numbers(f.Mean).numbers(f.Quantiles[:]...).endRow()
	}
}

func (r Results) writeBacktest(_ context.Context, w io.Writer, _ Selection) error {
	s := newForecastSheet(w)
	err := each(r, BacktestPart, 1, r.Archive.Episode(), func(forecasts []assimilate.Forecast) error {
		r.addForecasts(s, forecasts)
		return s.out.Error()
	})
	if err != nil {
		return err
	}
	return s.close()
}

func (r Results) writeForecast(ctx context.Context, w io.Writer, _ Selection) error {
	return r.writeFromState(ctx, w, r.Job.Forecast)
}

func (r Results) writeHoldout(ctx context.Context, w io.Writer, _ Selection) error {
	return r.writeFromState(ctx, w, r.Job.HoldoutForecasts)
}

func (r Results) writeFromState(ctx context.Context, w io.Writer, forecast func(context.Context, assimilate.State) ([]assimilate.Forecast, error)) error {
	state, err := r.state()
	if err != nil {
		return err
	}
	forecasts, err := forecast(ctx, state)
	if err != nil {
		return err
	}
	s := newForecastSheet(w)
	r.addForecasts(s, forecasts)
	return s.close()
}
