package e2e

import (
	"context"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	. "github.com/prequel/prequel/internal/fixture"
)

// blocksOf joins a page's fenced blocks of one language.
func blocksOf(page, language string) (code string) {
	fenced := regexp.MustCompile("(?s)```" + language + "\n(.*?)```")
	for _, block := range fenced.FindAllStringSubmatch(string(Must(os.ReadFile("../docs/"+page))), -1) {
		code += block[1]
	}
	return code
}

var (
	numeral = regexp.MustCompile(`\d+(\.\d+)?`)
	date    = regexp.MustCompile(`\d{4}-\d\d-\d\d`)
)

// isAlike allows for the draws of another kind of processor. A number may be off by a tenth, and by two in its last
// digit.
func isAlike(shown, printed string) bool {
	wordsOf := func(line string) []string {
		return append(strings.Fields(numeral.ReplaceAllString(line, "#")), date.FindAllString(line, -1)...)
	}
	return slices.Equal(wordsOf(shown), wordsOf(printed)) &&
		slices.EqualFunc(numeral.FindAllString(shown, -1), numeral.FindAllString(printed, -1), func(a, b string) bool {
			_, decimals, _ := strings.Cut(a, ".")
			want, got := Must(strconv.ParseFloat(a, 64)), Must(strconv.ParseFloat(b, 64))
			return math.Abs(got-want) <= want/10+2*math.Pow10(-len(decimals))
		})
}

// follow runs a page's code in an empty folder, with the address of a test's server in place of the usual one. The
// lines that the page shows must be among those that are printed, in their order.
func follow(t *testing.T, page, language, address string, interpreter ...string) {
	folder := t.TempDir()
	script := strings.ReplaceAll(blocksOf(page, language), "127.0.0.1:8080", address)
	Check(os.WriteFile(filepath.Join(folder, "script"), []byte(script), 0o600))
	output := Must(os.Create(filepath.Join(folder, "output")))
	defer func() { Check(output.Close()) }()

	limited, cancel := context.WithTimeout(t.Context(), 2*patience)
	defer cancel()
	command := exec.CommandContext(limited, interpreter[0], append(interpreter[1:], "script")...)
	command.Dir, command.Stdout, command.Stderr = folder, output, output
	command.Env = append(os.Environ(), "PATH="+filepath.Dir(binary())+":"+os.Getenv("PATH"), "PREQUEL_ADDR="+address,
		"PREQUEL_TOKEN=secret")
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	Check(command.Start())
	err := command.Wait()
	_ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL) // A script that fails may leave its server.
	printed := string(Must(os.ReadFile(output.Name())))
	t.Log(printed)
	if err != nil {
		t.Fatal(err)
	}

	rest := strings.Split(printed, "\n")
	for shown := range strings.Lines(blocksOf(page, "text")) {
		found := slices.IndexFunc(rest, func(line string) bool { return isAlike(shown, line) })
		if found < 0 {
			t.Fatalf("the page shows %q, which its code does not print", shown)
		}
		rest = rest[found+1:]
	}
}

func TestTheTutorialsPrintWhatTheyShow(t *testing.T) {
	t.Parallel()
	Program(t, "jq")
	Program(t, "curl")
	for _, path := range Must(filepath.Glob("../docs/tutorials/*.md")) {
		page := strings.TrimPrefix(path, "../docs/")
		if blocksOf(page, "python") != "" { // TestThePythonClient follows it.
			continue
		}
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			follow(t, page, "sh", newCluster(t, "").address, "bash", "-eu")
		})
	}
}

func TestThePageOnRPrintsWhatItShows(t *testing.T) {
	follow(t, "tasks/r.md", "r", "", Rscript(t))
}

func TestHelpLeadsToItsParagraphAndTheManualCanBeSearched(t *testing.T) {
	s := newSession(t)
	data := s.openRiver()
	s.view("record")
	s.click(`[data-chart="pit"] .help`)
	s.awaitText(":target + p", "probability integral transform")

	s.open("/datasets/" + data)
	s.unfold("#start details")
	s.click(`.setting:has([name="chains"]) .help`)
	s.awaitText("tr:has(:target)", "Ancestors resampled")

	s.typeIn(`[name="q"]`, "<b> kalman"+kb.Enter)
	s.awaitText("article", "No section")
	s.awaitValue(`[name="q"]`, "<b> kalman")
	s.open("/docs/search?q=kalman+filters")
	s.click(".hits a")
	s.awaitText(":target", "Against Kalman filters")
	s.await(`[...document.images].every((image) => image.naturalWidth)`)

	s.click(`nav [href="/docs/api"]`)
	s.click(`td [href="#ask-for-a-forecast"]`)
	s.awaitText(":target ~ p", "The body is ForecastRequest. It answers 200, with Forecast.")
	s.do(chromedp.EmulateViewport(360, 740))
	s.expectNoSidewaysScrolling()
}
