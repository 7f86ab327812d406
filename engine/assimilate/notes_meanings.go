package assimilate

import (
	"slices"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/note"
	"github.com/prequel/prequel/engine/quantity"
)

// Quantity is what a target measures, or nil for a model that does not ask.
func (j *Job) Quantity(target int) *quantity.Quantity {
	if f, ok := j.Forecaster.(forecast.Interpreter); ok {
		return f.Quantity(target)
	}
	return nil
}

// quantityNotes tell of the first few targets that were found to be more than plain numbers.
func (j noter) quantityNotes() (notes note.Notes) {
	const most = 4
	for target := 0; target < len(j.Targets) && len(notes) < most && j.Quantity(target) != nil; target++ {
		q, name := j.Quantity(target), note.Quote(j.Targets[target])
		if !q.IsDeclared && !slices.Contains([]quantity.Kind{quantity.Signed, quantity.Amount, quantity.Count},
			q.Kind) {
			notes.Add("quantity_found", "%s is forecast as %s. If it is not one, set quantity.", name, q.String())
		}
		if q.Corrections > 0 {
			notes.Add("corrections", "%s has %s, which the forecast passes over as corrections. If it can be "+
				"negative, set quantity=signed.", name, note.Count(q.Corrections, "negative value"))
		}
	}
	return notes
}

func (j noter) launchNotes() (notes note.Notes) {
	var names note.List
	for series := range j.Series {
		if s := &j.Series[series]; s.IsLaunch && !s.IsGroup() && j.Obstacle(series) == nil {
			names = append(names, j.Series[series].Name)
		}
	}
	if names != nil {
		notes.Add("launches", "Series with no value yet (%d, such as %s) are forecast as those that are most like "+
			"them in the static columns are, under those series' covariates.", len(names), names[:min(len(names), 3)])
	}
	return notes
}

// holidayNotes tell of the first place whose holidays are not known for all the years of the job.
func (j noter) holidayNotes() (notes note.Notes) {
	for i := 0; i < len(j.Series) && notes == nil; i++ {
		s := &j.Series[i]
		if s.Holidays == "" || s.End == 0 {
			continue
		}
		first, last := s.Holidays.Years()
		if j.Timeline.Clock(s.First).Year() < first || j.Timeline.Clock(j.Length+j.Horizon-1).Year() > last {
			notes.Add("holidays_unknown", "The holidays of %s are known only from %d to %d. The days of other years "+
				"are taken as ordinary.", string(s.Holidays), first, last)
		}
	}
	return notes
}
