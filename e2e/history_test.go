package e2e

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"

	. "github.com/prequel/prequel/internal/fixture"
)

func TestTwoFilesAreAddedAndUndoneAndAStalePageUndoesNothing(t *testing.T) {
	s := newSession(t)
	s.expectInConsole("409")
	agree := func() { evaluate[bool](s, `!!(window.confirm = () => true)`) }
	s.upload("catchment.csv", Catchment(0, 50))
	s.await(everyChartIsDrawn)
	paths := []string{filepath.Join(s.folder, "1.csv"), filepath.Join(s.folder, "2.csv")}
	Check(os.WriteFile(paths[0], Catchment(50, 53), 0o600))
	Check(os.WriteFile(paths[1], Catchment(53, 60), 0o600))
	s.do(chromedp.SetUploadFiles(chromedp.CSS("#file"), paths))
	s.awaitText("#appended", "2.csv: 7 new rows")
	s.awaitText(".history", "3 new rows")
	Check(os.Remove(paths[0]))
	if file := s.download(`[href$="/uploads/2"]`, "1.csv"); !bytes.Equal(file, Catchment(50, 53)) {
		t.Errorf("the upload comes back as %s", file)
	}

	agree()
	s.click(`[aria-label="Undo version 3"]`)
	s.awaitText(".history", "Went back to version 2")
	s.await(everyChartIsDrawn)
	agree()
	s.click(`[aria-label="Redo version 3"]`)
	s.awaitText(".history", "Went back to version 3")
	s.await(everyChartIsDrawn)

	s.await(fmt.Sprintf(`((request) => {
		request.open("POST", "/api/v1" + location.pathname + "/rows", false);
		request.send(%q);
		return request.status === 200;
	})(new XMLHttpRequest())`, Catchment(60, 61)))
	agree()
	s.click(`[aria-label="Undo version 3"]`)
	s.awaitText("#history-error", "now at version 6")

	s.upload("late.csv", Catchment(150, 151))
	s.awaitText("#appended", "late.csv: 1 new row")
}

func TestTheChartShowsTheChosenColumnAfterBack(t *testing.T) {
	s := newSession(t)
	s.upload("catchment.csv", Catchment(0, 50))
	s.await(everyChartIsDrawn)
	s.pick("#plotted", "rain")
	s.click(`nav [href="/jobs"]`)
	s.await(`location.pathname === "/jobs"`)
	evaluate[bool](s, `!history.back()`)
	s.awaitValue("#plotted", "rain")
	s.await(`document.querySelector("#preview").textContent.includes("rain")`)
}
