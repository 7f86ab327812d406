package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	. "github.com/prequel/prequel/internal/fixture"
)

type object = map[string]any

// firefox is one tab, driven by WebDriver BiDi. A warning or an error in its console fails the test.
type firefox struct {
	*testing.T
	socket *websocket.Conn
	tab    string
	sent   int
}

func newFirefox(t *testing.T) *firefox {
	browser := exec.CommandContext(t.Context(), Program(t, "firefox-esr", "firefox"),
		"--headless", "--no-remote", "--profile", t.TempDir(), "--remote-debugging-port", "0")
	browser.Env = append(os.Environ(), "HOME="+t.TempDir())
	browser.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lines := bufio.NewScanner(Must(browser.StderrPipe()))
	Check(browser.Start())
	t.Cleanup(func() {
		_ = syscall.Kill(-browser.Process.Pid, syscall.SIGKILL) // Its helpers would go on writing to the profile.
		_ = browser.Wait()
	})
	var address string
	for address == "" && lines.Scan() {
		_, address, _ = strings.Cut(lines.Text(), "WebDriver BiDi listening on ")
	}
	socket, reply, err := websocket.DefaultDialer.DialContext(t.Context(), address+"/session", nil)
	Check(err)
	Check(reply.Body.Close())
	f := &firefox{T: t, socket: socket}
	f.send("session.new", object{"capabilities": object{}}, nil)
	f.send("session.subscribe", object{"events": []string{"log.entryAdded"}}, nil)
	var made struct{ Context string }
	f.send("browsingContext.create", object{"type": "tab"}, &made)
	f.tab = made.Context
	return f
}

// try decodes a command's result, unless that is nil.
func (f *firefox) try(method string, params object, result any) error {
	f.sent++
	Check(f.socket.SetReadDeadline(time.Now().Add(patience)))
	Check(f.socket.WriteJSON(object{"id": f.sent, "method": method, "params": params}))
	for {
		var message struct {
			ID             int
			Error, Message string
			Result         json.RawMessage
			Params         struct{ Level, Text string }
		}
		Check(f.socket.ReadJSON(&message))
		switch {
		case message.Params.Level == "error" || message.Params.Level == "warn":
			f.Errorf("the console says %s", message.Params.Text)
		case message.ID != f.sent:
		case message.Error != "":
			return fmt.Errorf("%s: %s", message.Error, message.Message)
		case result == nil:
			return nil
		default:
			return json.Unmarshal(message.Result, result)
		}
	}
}

func (f *firefox) send(method string, params object, result any) {
	f.Helper()
	if err := f.try(method, params, result); err != nil {
		f.Fatal(err)
	}
}

// await waits, across page loads, until an expression is true or is an element. It returns the element's id.
func (f *firefox) await(expression string) string {
	var answer struct {
		Result struct {
			Value    any
			SharedID string
		}
	}
	Eventually(expression, func() bool {
		err := f.try("script.evaluate", object{
			"expression": `document.readyState === "complete" && ` + expression, "target": object{"context": f.tab},
			"awaitPromise": true,
		}, &answer)
		return err == nil && (answer.Result.Value == true || answer.Result.SharedID != "")
	})
	return answer.Result.SharedID
}

func (f *firefox) awaitText(selector, text string) {
	f.await(fmt.Sprintf("document.querySelector(%q).innerText.includes(%q)", selector, text))
}

// typeIn presses keys in a field.
func (f *firefox) typeIn(selector, keys string) {
	f.await(fmt.Sprintf("(document.querySelector(%q).focus(), true)", selector))
	var presses []object
	for _, key := range strings.Split(keys, "") {
		presses = append(presses, object{"type": "keyDown", "value": key}, object{"type": "keyUp", "value": key})
	}
	f.send("input.performActions",
		object{"context": f.tab, "actions": []object{{"type": "key", "id": "keys", "actions": presses}}}, nil)
}

func TestTheMainFlowWorksInFirefox(t *testing.T) {
	const enter = "\uE007"
	c := newCluster(t, filepath.Join(t.TempDir(), "prequel.db"))
	c.serve()
	f := newFirefox(t)
	f.send("browsingContext.navigate",
		object{"context": f.tab, "url": "http://" + c.address + "/login?token=secret", "wait": "complete"}, nil)
	input := f.await(`document.querySelector("#file").onchange && document.querySelector("#file")`)
	f.send("input.setFiles", object{
		"context": f.tab, "element": object{"sharedId": input},
		"files": []string{Must(filepath.Abs("../examples/catchment.csv"))},
	}, nil)
	f.await(everyChartIsDrawn)
	f.typeIn(`[name="horizon"]`, "3"+enter)

	f.awaitText(".title .badge", "Succeeded")
	f.await(everyChartIsDrawn)
	f.awaitText("#findings", "beats a naive forecast")
	f.typeIn("#threshold", "1000")
	f.awaitText("#chance", "under 1%")
	f.await(`fetch(document.querySelector("#save-forecast").href).then((answer) => answer.text())
		.then((file) => file.includes("2025-01-03"))`)
}
