package view

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/formula"
	"github.com/prequel/prequel/engine/holiday"
	"github.com/prequel/prequel/engine/table"
)

// StartForm is what the form that starts a forecast offers for a dataset.
type StartForm struct {
	Columns []Column
	// FewestSteps is how many time steps a forecast needs.
	FewestSteps int
	// SuppliedHorizon takes the place of the default, unless it is 0.
	DefaultHorizon, SuppliedHorizon int
	// Formula is a model to start from.
	Formula string

	HasManySeries bool
	// GroupColumns are those that the series can be summed by, and PlaceColumns those that hold the code of a place.
	GroupColumns, PlaceColumns []string
	// CanSuggestHolidays is true only of days, or parts of days.
	TakesHolidays, CanSuggestHolidays bool
}

// Column is a row of the form's table.
type Column struct {
	table.ColumnSummary
	// Role is the role that is offered first.
	Role   string
	IsText bool
	// Levels are the values of a column of text.
	Levels    []string
	CanCensor bool
}

func startFormOf(summary table.Summary, data *table.Table) StartForm {
	form := StartForm{
		FewestSteps: assimilate.FewestSteps, DefaultHorizon: assimilate.DefaultHorizon(data, summary.Steps),
		SuppliedHorizon: suppliedHorizon(data), HasManySeries: len(data.Series) > 1,
	}
	roles := defaultRoles(data)
	for _, summary := range summary.Columns {
		column := Column{ColumnSummary: summary, Role: roles[summary.Name], IsText: data.IsText(summary.Name)}
		switch {
		case column.IsText:
			column.Levels = data.Levels(summary.Name)
		case summary.Mean != nil:
			column.CanCensor = data.Grid == nil && *summary.Min >= 0
		default:
			continue
		}
		form.Columns = append(form.Columns, column)
	}
	if data.Grid == nil {
		form.Formula = wanderingLevel(data)
		form.GroupColumns = groupColumns(data)
		form.PlaceColumns = placeColumns(data)
		form.TakesHolidays = holiday.Suits(data.Timeline) == nil
		form.CanSuggestHolidays = holiday.IsByDay(data.Timeline)
	}
	return form
}

// staticColumns are the keys and the columns of text that do not change within a series.
func staticColumns(data *table.Table) []string {
	return slices.DeleteFunc(slices.Concat(data.Keys, data.Texts()), func(name string) bool {
		_, err := data.Static(name)
		return err != nil
	})
}

// groupColumns leave out a key that is the only one, since each of its groups would be one series.
func groupColumns(data *table.Table) []string {
	return slices.DeleteFunc(staticColumns(data), func(name string) bool {
		return slices.Equal(data.Keys, []string{name}) || comesAndGoes(data, name)
	})
}

// placeColumns are those whose first value is the code of a place.
func placeColumns(data *table.Table) []string {
	return slices.DeleteFunc(staticColumns(data), func(name string) bool {
		values, _ := data.Static(name)
		_, err := holiday.Find(values[0])
		return err != nil || values[0] != strings.ToUpper(values[0])
	})
}

func rounded(v float64, digits int) float64 {
	v, _ = strconv.ParseFloat(strconv.FormatFloat(v, 'g', digits, 64), 64) // It has just been written.
	return v
}

// wanderingLevel is a model to start from, in the units of the first target.
func wanderingLevel(data *table.Table) string {
	targets, _ := assimilate.DefaultRoles(data, nil, 0)
	name, level, size := "y", 0.0, 1.0
	for _, column := range data.Summary.Columns {
		if len(targets) > 0 && column.Name == targets[0] && column.Mean != nil {
			name = formula.Written(column.Name)
			level = *column.Mean
			size = max(*column.Max-*column.Min, 1e-6)
		}
	}
	return fmt.Sprintf(`# A level that wanders, and is measured with an error.
drift ~ halfnormal(%g)
error ~ halfnormal(%g)

state level ~ normal(%g, %g)
next level ~ normal(level, drift)

observe %s ~ normal(level, error)
`, rounded(size/20, 1), rounded(size/10, 1), rounded(level, 3), rounded(size/4, 1), name)
}
