package e2e

import (
	"fmt"
	"testing"

	. "github.com/prequel/prequel/internal/fixture"
)

func TestAPlannersForecastsJoinTheRecord(t *testing.T) {
	s := newSession(t)
	s.expectInConsole("status of 422")
	s.openRiver()
	s.unfold("#why")
	s.awaitText("#why thead", "week")
	s.await(everyChartIsDrawn)

	s.view("record")
	s.choose("#rival-file", "plan.csv", []byte("date,plan\n"+Day(200)+",3\n"))
	s.awaitText("#rival-error", "cutoff")
	file := []byte("date,cutoff,<b>plan</b>\n" + Day(250) + "," + Day(200) + ",500\n")
	for day := 200; day < 280; day++ {
		file = fmt.Appendf(file, "%s,%s,500\n", Day(day), Day(day-1-day%2))
	}
	s.choose("#rival-file", "plan.csv", file)
	s.awaitText("#rival-status", "Took 80 forecasts by <b>plan</b>. Left out 1 row")
	s.awaitText("#findings", `beats "<b>plan</b>": on the same 80 cases`)
	s.awaitText("#rivals tbody", "<b>plan</b>\t80\tMAE")
	s.await(everyChartIsDrawn)
	s.download(`[data-file="rivals.svg"]`, "rivals.svg")
}
