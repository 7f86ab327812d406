package assimilate

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"slices"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/table"
)

// InputHashes returns, for each episode in turn, a hash of all the data that its state and results
// depend on. Under the same settings, a checkpoint whose hash still matches need not be redone.
func (j *Job) InputHashes() []string {
	var constants []float64
	if f, ok := j.Forecaster.(forecast.Foresighted); ok {
		constants = f.Constants()
	}
	buffer := appendValues(nil, table.Values{Data: constants}, 0, len(constants))
	if j.Holdout > 0 {
		buffer = appendSteps(j.Task, buffer, 0, j.Length)
	}
	hashes := make([]string, j.Episodes())
	for i := range hashes {
		from, to := j.StepsOf(i + 1)
		buffer = appendSteps(j.Task, buffer, from, to)
		buffer = j.appendRivals(buffer, from, to)
		sum := sha256.Sum256(buffer)
		hashes[i] = hex.EncodeToString(sum[:16])
		buffer = append(buffer[:0], sum[:]...)
	}
	return hashes
}

// appendSteps appends all that the forecasts from the steps [from, to) read, or are scored on.
func appendSteps(task *forecast.Task, buffer []byte, from, to int) []byte {
	ahead := to + task.Horizon - 1 // They read the known covariates this far.
	label := task.Timeline.Label
	buffer = fmt.Appendf(buffer, "%s %s %s", label(from), label(to-1), label(ahead))
	for i, series := range task.Series {
		if series.Begins >= ahead { // A series that joins later leaves these steps as they are.
			continue
		}
		buffer = binary.AppendVarint(buffer, int64(i))
		for target, values := range series.Targets {
			if task.Revisions != nil {
				buffer = appendReports(task, buffer, i, target, from, to)
			} else {
				buffer = appendValues(buffer, values, from, to)
			}
		}
		for _, values := range series.Past {
			buffer = appendValues(buffer, values, from, to)
		}
		for _, values := range series.Known {
			buffer = appendValues(buffer, values, from, ahead)
		}
		buffer = binary.AppendVarint(buffer, int64(min(series.Reach, ahead)))
		buffer = appendPlanning(task, buffer, i, from, to)
		buffer = appendVintages(buffer, &series, from, to)
	}
	for _, values := range slices.Concat(task.GridCovariates...) {
		buffer = appendValues(buffer, values, from, to)
	}
	return buffer
}

// appendReports appends the reports that the origins up to the step to are the first to know, and their values then.
func appendReports(task *forecast.Task, buffer []byte, series, target, from, to int) []byte {
	if task.Series[series].IsGroup() {
		return buffer
	}
	since, until := math.Inf(-1), math.Inf(-1)
	if from > 0 {
		since = task.Revisions.TimeOf(from)
	}
	for origin := from; origin <= to; origin++ {
		until = max(until, task.Revisions.TimeOf(origin))
	}
	for _, r := range task.Series[series].Reports[target] {
		if r.Time > since && r.Time <= until {
			buffer = appendValues(buffer, table.Values{Data: []float64{float64(r.Step), r.Time, r.Value}}, 0, 3)
		}
	}
	reported := table.Values{Start: from, Data: task.ReportedBefore(series, target, from, to)}
	return appendValues(buffer, reported, from, to)
}

// appendPlanning appends nothing for a job that has no text, holidays, censoring or groups.
func appendPlanning(task *forecast.Task, buffer []byte, series, from, to int) []byte {
	s := &task.Series[series]
	for category := range s.Codes {
		for step := from; step < to+task.Horizon-1; step++ {
			buffer = append(append(buffer, task.Level(series, category, step)...), 0)
		}
	}
	if task.Censored != "" {
		buffer = appendValues(buffer, s.Censored, from, to)
	}
	if s.Static != nil || s.Holidays != "" || s.Groups != nil {
		buffer = fmt.Appendf(buffer, "%q %s %d", s.Static, s.Holidays, s.Groups)
	}
	return buffer
}

// appendVintages appends the issued forecasts of covariates that the origins [from, to) are the first to use. From its
// newest, a series uses all.
func appendVintages(buffer []byte, s *forecast.Series, from, to int) []byte {
	for k, vintages := range s.Vintages {
		for _, v := range vintages {
			if v.From >= from && (v.From < to || s.End < to) {
				buffer = fmt.Appendf(buffer, "%d %d", k, v.From)
				for _, member := range v.Members {
					buffer = binary.AppendVarint(buffer, int64(member.Start))
					buffer = appendValues(buffer, member, member.Start, member.End())
				}
			}
		}
	}
	return buffer
}

func appendValues(buffer []byte, values table.Values, from, to int) []byte {
	for step := from; step < to; step++ {
		buffer = binary.LittleEndian.AppendUint64(buffer, math.Float64bits(values.At(step)))
	}
	return buffer
}
