package assimilate

import (
	"slices"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/table"
)

// defaultPeriods are the seasonal cycles that fit twice in the data.
func defaultPeriods(task *forecast.Task) []float64 {
	cycles := task.Timeline.Cycles()
	if !task.Timeline.IsCalendar() {
		cycles = []float64{task.ClearPeriod()}
	}
	return slices.DeleteFunc(append([]float64{}, cycles...), func(cycle float64) bool {
		return cycle < 2 || 2*cycle > float64(task.Training()) || cycle > forecast.LongestPeriod
	})
}

// pausesEachCycle is true of a table whose first series has no values for that many steps on end, about once in
// each cycle, as an office's hours do at weekends.
func pausesEachCycle(data *table.Table, steps int, cycle float64) bool {
	var pauses, silent int
	for _, v := range data.Series[0].Values(0).Data {
		silent++
		if table.Observed(v) {
			silent = 0
		}
		if silent == steps {
			pauses++
		}
	}
	return pauses >= 3 && 2*float64(pauses) > float64(data.Steps)/cycle
}
