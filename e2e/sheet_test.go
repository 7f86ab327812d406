package e2e

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"

	. "github.com/prequel/prequel/internal/fixture"
)

// stackedTables has one of rain, and under it one in which a shop's number comes and goes in a series of days.
func stackedTables() []byte {
	file := []byte("day,rain\n")
	for day := range 5 {
		file = fmt.Appendf(file, "%s,%d\n", Day(day), day%3)
	}
	file = append(file, "\nsold,paid,<b>till</b>,units\n"...)
	for day := range 30 {
		file = fmt.Appendf(file, "%s,%s,%d,%d\n", Day(day), Day(day+40), 7+day/15, 20+day%7)
	}
	return file
}

func TestAFilesSchemaIsCorrectedByClicks(t *testing.T) {
	s := newSession(t)
	s.expectInConsole("/options?")
	press := func(label string) {
		button := fmt.Sprintf(`#sheet [aria-label=%q]`, label)
		s.click(button + `[aria-pressed="false"]`)
		s.reach(button + `[aria-pressed="true"]`)
	}
	s.upload("report.csv", stackedTables())
	s.awaitText(".question", "several tables")
	s.clickOn("#choices button", "of day, rain")
	s.awaitValue("#plotted", "rain")
	s.clickOn("#tables button", "of sold, paid")
	s.awaitText("#sheet .header", "<b>till</b>")
	s.awaitText(".title", Day(0))

	press("Time: paid")
	s.awaitText(".title", Day(40))
	press("Series: <b>till</b>")
	s.awaitValue("#series", "7")
	s.awaitValue("#plotted", "units")
	s.reach("#preview .uplot")
	press("Skip: sold")
	s.click(`#sheet [aria-label="Skip: units"]`)
	s.awaitText("#reading-error", "No column holds numbers")

	press("Line 1 is the header")
	s.awaitValue("#plotted", "rain")
	s.do(chromedp.EmulateViewport(380, 800))
	s.expectNoSidewaysScrolling()
}
