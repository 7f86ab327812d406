package rivalfile

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest/cell"
	"github.com/prequel/prequel/engine/ingest/sheet"
	"github.com/prequel/prequel/engine/rival"
	"github.com/prequel/prequel/engine/table"
)

// placer finds the cell that each row of a file is about.
type placer struct {
	Job
	sheet *sheet.Sheet
	columns
	// order is that of dates such as 01/02/2024.
	order string
	// places are the series' places, by their names and by those in lower case.
	places map[string]int
}

// placement has a cell for each row, or else why it has none.
type placement struct {
	cells   []rival.Cell
	reasons []string
	matched int
}

// betweenSteps is why a row is left out whose cutoff is one of the data's times.
const betweenSteps = "the time lies between the data's steps"

// placeRows reads the dates in the order under which more rows match.
func placeRows(s *sheet.Sheet, c columns, job Job) (placement, error) {
	p := placer{Job: job, sheet: s, columns: c, order: "dmy", places: map[string]int{}}
	for _, fold := range []func(string) string{strings.ToLower, strings.Clone} {
		for place, name := range job.Task.SeriesNames() {
			p.places[fold(name)] = place
		}
	}
	dayFirst, err := p.all()
	if date, _ := cell.ParseDate(s.Cell(0, c.time)); !date.Open {
		return dayFirst, err
	}
	p.order = "mdy"
	monthFirst, otherErr := p.all()
	switch {
	case otherErr != nil || err == nil && dayFirst.matched > monthFirst.matched:
		return dayFirst, err
	case err == nil && dayFirst.matched == monthFirst.matched && !slices.Equal(dayFirst.cells, monthFirst.cells):
		return dayFirst, fault.Invalidf("the dates could have the day or the month first; write them like 2024-01-31")
	}
	return monthFirst, nil
}

func (p placer) all() (all placement, err error) {
	for row := range p.sheet.Rows() {
		place, reason, err := p.place(row)
		if err != nil {
			return all, err
		}
		if reason == "" {
			all.matched++
		}
		all.cells = append(all.cells, place)
		all.reasons = append(all.reasons, reason)
	}
	return all, nil
}

// place gives a reason if a row matches no case. That is the end of a sentence about several rows.
func (p placer) place(row int) (c rival.Cell, reason string, err error) {
	task := p.Task
	cutoff, step, offSteps, err := p.steps(row)
	series, hasSeries := p.seriesOf(row)
	c = rival.Cell{Series: series, Origin: cutoff + 1, Lead: step - cutoff}
	if p.target >= 0 {
		c.Target = slices.Index(task.Targets, p.sheet.Cell(row, p.target))
	}
	switch {
	case err != nil:
	case !hasSeries:
		reason = "the job has no such series"
	case c.Target < 0:
		reason = "the job has no such target"
	case offSteps != "":
		reason = offSteps
	case c.Lead > task.Horizon:
		reason = fmt.Sprintf("the time is beyond the job's horizon of %d", task.Horizon)
	default:
		reason = p.WhyNoForecast(c.Origin)
	}
	if reason != "" {
		c = rival.Cell{}
	}
	return c, reason, err
}

// seriesOf takes any name for the one series of a job that has no name for it.
func (p placer) seriesOf(row int) (series int, exists bool) {
	if len(p.Task.Series) == 1 && (p.series == nil || p.Task.Series[0].Name == "") {
		return 0, p.series == nil || p.sheet.Cell(row, p.series[0]) == p.sheet.Cell(0, p.series[0])
	}
	var key table.Series
	for _, column := range p.series {
		key.Key = append(key.Key, p.sheet.Cell(row, column))
	}
	if series, exists = p.places[key.Name()]; exists {
		return series, true
	}
	series, exists = p.places[strings.ToLower(key.Name())]
	return series, exists
}

// steps refuses a forecast that is dated after its outcome. A cutoff may lie a little beyond the rows that have come.
func (p placer) steps(row int) (cutoff, step int, offSteps string, err error) {
	const room = 1000
	timeline, steps := p.Task.Timeline, p.Task.Steps+room
	forecastTime, err := p.moment(row, p.time)
	if err != nil {
		return 0, 0, "", err
	}
	step, isTimeOnStep := timeline.Find(forecastTime, steps)
	isAhead, isCutoffOnStep := false, true
	if p.cutoff >= 0 {
		var cutoffTime table.Moment
		cutoffTime, err = p.moment(row, p.cutoff)
		cutoff, isCutoffOnStep = timeline.Find(cutoffTime, steps)
		isAhead = forecastTime.Shown-forecastTime.Offset > cutoffTime.Shown-cutoffTime.Offset
	} else {
		lead, _ := cell.Integer(p.sheet.Cell(row, p.horizon))
		cutoff = step - lead
		isAhead = lead > 0
	}
	if err == nil && !isAhead {
		err = fault.Invalidf("line %d: the forecast of %s is not made before that time, so it could have seen the "+
			"outcome. A cutoff is the time of the last row that was known", p.sheet.Line(row),
			p.sheet.Cell(row, p.time))
	}
	if !isCutoffOnStep || cutoff < 0 {
		offSteps = "the time or the cutoff is not one of the data's"
	} else if !isTimeOnStep {
		offSteps = betweenSteps
	}
	return cutoff, step, offSteps, err
}

func (p placer) moment(row, column int) (table.Moment, error) {
	text := p.sheet.Cell(row, column)
	m, ok := p.Task.Timeline.ParseMoment(text)
	if !ok && p.Task.Timeline.IsCalendar() {
		m, ok = p.date(text)
	}
	if !ok {
		return m, fault.Invalidf("%s: %s is not a time like the data's, such as %s", p.sheet.Place(row, column),
			fault.Quote(text), table.ShortLabel(p.Task.Timeline.Label(0)))
	}
	return m, nil
}

func (p placer) date(text string) (table.Moment, bool) {
	date, isDate := cell.ParseAnyDate(text)
	year, month, day, isInOrder := date.In(p.order)
	midnight, exists := cell.Civil(year, month, day)
	m := table.Moment{
		Shown: midnight.Add(date.Since).UnixMicro(), Offset: int64(date.Offset / time.Microsecond),
		HasOffset: date.Zoned,
	}
	return m, isDate && isInOrder && exists
}
