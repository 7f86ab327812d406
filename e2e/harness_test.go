// Package e2e drives the real binary with a real browser.
package e2e

import (
	"bufio"
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"

	. "github.com/prequel/prequel/internal/fixture"
)

var buildFolder string

func TestMain(m *testing.M) {
	buildFolder = Must(os.MkdirTemp("", "prequel-e2e"))
	defer func() { Check(os.RemoveAll(buildFolder)) }()
	m.Run()
}

var binary = sync.OnceValue(func() string {
	path := filepath.Join(buildFolder, "prequel")
	if said, err := exec.CommandContext(context.Background(), "go", "build", "-o", path, "..").CombinedOutput(); err != nil {
		panic(string(said))
	}
	return path
})

func findChromium(t *testing.T) string {
	return Program(t, os.Getenv("CHROMIUM"), "chromium", "chromium-browser", "google-chrome")
}

// session is a server in an empty folder, and a browser that has opened the link that it printed.
type session struct {
	*testing.T
	tab    context.Context
	folder string
	link   *url.URL
	server *exec.Cmd
}

func newSession(t *testing.T, flags ...string) *session {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(findChromium(t)), chromedp.WindowSize(1300, 900),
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
	Must(chromedp.CallBrowser(s.tab, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: s.folder}))
	messages := chromedp.Console(s.tab)
	var watching sync.WaitGroup
	watching.Go(func() {
		for message, err := range messages {
			// Refused requests and dropped connections are errors too, but tests mean to cause them.
			if text := fmt.Sprint(message); err == nil && !strings.HasPrefix(text, "warning") && !strings.Contains(text, "Failed to load resource") && !strings.Contains(text, "WebSocket connection") {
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

func (s *session) serve(address string, flags ...string) {
	server := exec.CommandContext(s.Context(), binary(), append([]string{"serve", "--addr", address}, flags...)...)
	server.Dir, server.Stderr = s.folder, s.Output()
	lines := bufio.NewScanner(Must(server.StdoutPipe()))
	Check(server.Start())
	s.Cleanup(func() { _ = server.Wait() })
	for lines.Scan() {
		if strings.Contains(lines.Text(), "/login") {
			s.server, s.link = server, Must(url.Parse(strings.TrimSpace(lines.Text())))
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

// await waits, across page loads, until a JavaScript expression is true.
func (s *session) await(expression string) {
	Eventually(expression, func() bool {
		holds, _ := chromedp.Run(s.tab, chromedp.Evaluate[bool]("Boolean("+expression+")"))
		return holds
	})
}

func (s *session) awaitText(selector, text string) {
	s.await(fmt.Sprintf(`document.readyState === "complete" && document.querySelector(%q).innerText.includes(%q)`, selector, text))
}

// on acts on an element once its page has loaded. Just after a navigation, Chromium may have
// forgotten the node that was found, and then nothing has been done.
func (s *session) on(selector string, action chromedp.Action[chromedp.Void]) {
	s.Helper()
	Eventually("an action on "+selector, func() bool {
		s.await(fmt.Sprintf(`document.readyState === "complete" && document.querySelector(%q)`, selector))
		err := chromedp.Do(s.tab, action)
		if err != nil && !strings.Contains(err.Error(), "(-32000)") {
			s.Fatal(err)
		}
		return err == nil
	})
}

func (s *session) click(selector string) {
	s.Helper()
	s.on(selector, chromedp.Click(chromedp.CSS(selector)))
}

func (s *session) set(selector, value string) {
	s.Helper()
	s.on(selector, chromedp.SetValue(chromedp.CSS(selector), value))
}

func (s *session) upload(name string, content []byte) {
	s.Helper()
	path := filepath.Join(s.TempDir(), name)
	Check(os.WriteFile(path, content, 0o600))
	s.await(`document.querySelector("#file").onchange`)
	s.do(chromedp.SetUploadFiles(chromedp.CSS("#file"), []string{path}))
}

// download clicks a link and returns the file that the browser saves.
func (s *session) download(selector, name string) (content []byte) {
	s.await(fmt.Sprintf("document.querySelector(%q).href", selector))
	s.click(selector)
	Eventually("the download of "+name, func() bool {
		content, _ = os.ReadFile(filepath.Join(s.folder, name))
		return len(content) > 0
	})
	return content
}

func (s *session) expectNoSidewaysScrolling() {
	s.await(`document.documentElement.scrollWidth <= document.documentElement.clientWidth`)
}

// everyChartIsDrawn holds once each chart's canvas has some strongly coloured pixels.
const everyChartIsDrawn = `document.querySelector(".chart") && [...document.querySelectorAll(".chart")].every((chart) => {
	const canvas = chart.querySelector("canvas");
	const pixels = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data;
	return pixels.some((red, i) => i % 4 === 0 && pixels[i + 3] > 100 && Math.abs(pixels[i + 2] - red) > 100);
})`
