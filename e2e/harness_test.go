// Package e2e drives the real binary with a real browser.
package e2e

import (
	"bufio"
	"context"
	"flag"
	"fmt"
	"math"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"

	"github.com/prequel/prequel/engine/settings"
	. "github.com/prequel/prequel/internal/fixture"
	"github.com/prequel/prequel/store"
)

const patience = 2 * time.Minute

var buildFolder string

func TestMain(m *testing.M) {
	if flag.Parse(); testing.Short() {
		return
	}
	// These tests mostly wait for a page or a server, so more can run at once than there are cores.
	if parallel := flag.Lookup("test.parallel"); parallel.Value.String() == parallel.DefValue {
		Check(parallel.Value.Set(strconv.Itoa(runtime.GOMAXPROCS(0) + 1)))
	}
	buildFolder = Must(os.MkdirTemp("", "prequel-e2e"))
	defer func() { Check(os.RemoveAll(buildFolder)) }()
	m.Run()
}

var binary = sync.OnceValue(func() string {
	path := filepath.Join(buildFolder, "prequel")
	said, err := exec.CommandContext(context.Background(), "go", "build", "-o", path, "..").CombinedOutput()
	if err != nil {
		panic(string(said))
	}
	return path
})

// findChromium prefers the build with no window, which takes far less processor time.
func findChromium(t *testing.T) string {
	return Program(t, os.Getenv("CHROMIUM"), "chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
}

// session is a server in an empty folder, and a browser that has opened the link that it printed.
type session struct {
	*testing.T
	tab    context.Context
	folder string
	link   *url.URL
	server *exec.Cmd
	client cluster // of its API

	mutex    sync.Mutex
	expected []string // parts of the console messages that the test means to cause
}

// newSession lets its test run beside others, since much of it is waiting.
func newSession(t *testing.T, flags ...string) *session {
	t.Parallel()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(findChromium(t)),
		chromedp.WindowSize(1300, 900),
		chromedp.Flag("disable-component-update", true), chromedp.WSURLReadTimeout(time.Minute))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox) // Chromium will not start as root without it.
	}
	s := &session{T: t, folder: t.TempDir()}
	s.serve("127.0.0.1:0", flags...)

	limited, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	allocator, closeBrowser := chromedp.NewExecAllocator(limited, options...)
	s.tab, _ = chromedp.NewContext(allocator)
	s.do()
	Must(chromedp.CallBrowser(s.tab, browser.SetDownloadBehavior,
		browser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: s.folder}))
	messages := chromedp.Console(s.tab)
	var watching sync.WaitGroup
	watching.Go(func() {
		for message, err := range messages {
			if text := message.String() + " at " + message.URL; err == nil && !s.isExpected(text) {
				t.Errorf("the browser's console says %s", text)
			}
		}
	})
	t.Cleanup(func() {
		closeBrowser()
		cancel()
		watching.Wait()
	})
	s.do(chromedp.Navigate(s.link.String()))
	return s
}

// harmless matches the console's messages that any test may cause. The tests read the charts' pixels. And a page asks
// for previews whenever typing stalls, so on a busy machine it may be refused one of a form that is half typed.
var harmless = regexp.MustCompile(`willReadFrequently|status of 422 .*/(estimate|prior-check)$`)

// expectInConsole allows the messages that hold any of some texts. Every other one fails the test:
// a script's error, a warning, or a request that was refused.
func (s *session) expectInConsole(texts ...string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.expected = append(s.expected, texts...)
}

func (s *session) isExpected(message string) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	isPart := func(text string) bool { return strings.Contains(message, text) }
	return harmless.MatchString(message) || slices.ContainsFunc(s.expected, isPart)
}

// crash kills the server. s.serve(s.link.Host) starts it again.
func (s *session) crash() {
	s.expectInConsole("net::ERR_", "WebSocket connection")
	kill(s.server)
}

func (s *session) serve(address string, flags ...string) {
	server := exec.CommandContext(s.Context(), binary(),
		append([]string{"serve", "--addr", address, "--token", "secret", "--log-level", "warn"}, flags...)...)
	server.Dir, server.Stderr = s.folder, s.Output()
	lines := bufio.NewScanner(Must(server.StdoutPipe()))
	Check(server.Start())
	s.Cleanup(func() { _ = server.Wait() })
	for lines.Scan() {
		if strings.Contains(lines.Text(), "/login") {
			s.server, s.link = server, Must(url.Parse(strings.TrimSpace(lines.Text())))
			s.client = cluster{TB: s.T, address: s.link.Host}
			return
		}
	}
	s.Fatal("the server printed no link")
}

func (s *session) do(steps ...chromedp.Action[chromedp.Void]) {
	s.Helper()
	if err := chromedp.Do(s.tab, steps...); err != nil {
		s.Fatal(err)
	}
}

func (s *session) open(path string) {
	s.Helper()
	s.do(chromedp.Navigate("http://" + s.link.Host + path))
}

// start submits a job, and returns its id.
func (s *session) start(values settings.Values) string {
	return call[store.Job](s.client, "POST", "/jobs", values).ID
}

// finish waits for a job to succeed, and returns its id.
func (s *session) finish(id string) string {
	s.Helper()
	if job := s.client.await(id, math.MaxInt); job.State != store.Succeeded {
		s.Fatalf("%+v", job)
	}
	return id
}

// evaluate returns the value of a JavaScript expression, or of the promise that it gives.
func evaluate[T any](s *session, expression string) T {
	return Must(chromedp.Run(s.tab, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise)))
}

func (s *session) text(selector string) string {
	return evaluate[string](s, fmt.Sprintf("document.querySelector(%q).innerText", selector))
}

// await waits, across page loads, until a JavaScript expression is true.
func (s *session) await(expression string) {
	s.Helper()
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		holds, _ := chromedp.Run(s.tab, chromedp.Evaluate[bool]("Boolean("+expression+")"))
		if holds {
			return
		}
	}
	s.Fatalf("gave up waiting for %s\nThe page says: %s", expression, s.text("body"))
}

func (s *session) awaitValue(selector, value string) {
	s.Helper()
	s.await(fmt.Sprintf(`document.readyState === "complete" && document.querySelector(%q).value === %q`,
		selector, value))
}

func (s *session) awaitText(selector, text string) {
	s.Helper()
	s.await(fmt.Sprintf(`document.readyState === "complete" && document.querySelector(%q).innerText.includes(%q)`,
		selector, text))
}

func (s *session) expectNoSidewaysScrolling() {
	s.await(`document.documentElement.scrollWidth <= document.documentElement.clientWidth`)
}

// everyChartIsDrawn holds once the canvas of each chart on show has some strongly coloured pixels.
const everyChartIsDrawn = `document.querySelector(".chart") &&
	[...document.querySelectorAll(".chart:not([hidden] *, details:not([open]) *)")].every((chart) => {
	const canvas = chart.querySelector("canvas");
	const pixels = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data;
	return pixels.some((red, i) => i % 4 === 0 && pixels[i + 3] > 100 && Math.abs(pixels[i + 2] - red) > 100);
})`
