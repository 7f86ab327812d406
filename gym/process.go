package gym

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/prequel/prequel/engine/fault"
)

// process is a child that answers each line of JSON with another.
type process struct {
	name       string
	patience   time.Duration
	ctx        context.Context
	requests   *json.Encoder
	replies    *bufio.Scanner
	complaints tail
	// stop kills the child and all that it has started, and says how it ended.
	stop   func() error
	forget func() bool
}

// tail keeps the end of what is written to it.
type tail struct{ kept []byte }

func (t *tail) Write(data []byte) (int, error) {
	const most = 2000
	t.kept = append(t.kept, data...)
	t.kept = t.kept[max(0, len(t.kept)-most):]
	return len(data), nil
}

func (t *tail) lastLine() string {
	text := strings.TrimSpace(string(t.kept))
	return text[strings.LastIndexByte(text, '\n')+1:]
}

// watchdog kills its process group when its input ends, which it does however Prequel itself ends.
const watchdog = `read -r _; kill -s KILL 0`

func isSecret(variable string) bool {
	return strings.HasPrefix(variable, "PREQUEL_") || strings.HasPrefix(variable, "PGPASSWORD=")
}

func spawn(ctx context.Context, name string, patience time.Duration, program string, args ...string) (*process, error) {
	guard := exec.CommandContext(context.WithoutCancel(ctx), "/bin/sh", "-c", watchdog)
	guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lifeline, err := guard.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := guard.Start(); err != nil {
		return nil, err
	}

	p := &process{name: name, patience: patience, ctx: ctx}
	child := exec.CommandContext(context.WithoutCancel(ctx), program, args...)
	child.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: guard.Process.Pid}
	child.Env = slices.DeleteFunc(os.Environ(), isSecret)
	child.Stderr = &p.complaints
	child.WaitDelay = time.Second
	p.stop = sync.OnceValue(func() error {
		_ = lifeline.Close()
		_ = guard.Wait() // It kills itself too.
		if child.Process != nil {
			_ = child.Process.Kill() // It may have left the group.
		}
		return child.Wait()
	})
	in, inErr := child.StdinPipe()
	out, outErr := child.StdoutPipe()
	if err := errors.Join(inErr, outErr, child.Start()); err != nil {
		_ = p.stop()
		return nil, err
	}
	p.requests, p.replies, p.forget = json.NewEncoder(in), bufio.NewScanner(out),
		context.AfterFunc(ctx, func() { _ = p.stop() })
	p.replies.Buffer(nil, 1<<20)
	return p, nil
}

// Close leaves no process behind.
func (p *process) Close() {
	p.forget()
	_ = p.stop() // It is killed, which is no fault of its own.
}

// exchange sends a request, unless that is nil, and reads the reply.
func (p *process) exchange(request, reply any) (err error) {
	var late atomic.Bool
	timer := time.AfterFunc(p.patience, func() {
		late.Store(true)
		_ = p.stop()
	})
	defer timer.Stop()
	if request != nil {
		err = p.requests.Encode(request)
	}
	if err == nil && p.replies.Scan() {
		if err := json.Unmarshal(p.replies.Bytes(), reply); err != nil {
			return p.nonsense("a line of JSON as the protocol has it, with finite numbers")
		}
		return nil
	}
	switch ended := p.stop(); {
	case p.ctx.Err() != nil:
		return p.ctx.Err()
	case late.Load() && !exited(ended):
		return fault.Invalidf("the environment %s gave no answer in %v, and was stopped; if it is only slow, raise "+
			"--environment-timeout", fault.Quote(p.name), p.patience)
	case errors.Is(p.replies.Err(), bufio.ErrTooLong):
		return p.nonsense("a line of under 1 MiB")
	default:
		how := ""
		if ended != nil && exited(ended) { // A signal may be this program's own.
			how = " (" + ended.Error() + ")"
		}
		return fault.Invalidf("the environment %s stopped%s; its last words were %.400q",
			fault.Quote(p.name), how, p.complaints.lastLine())
	}
}

// exited is true of a child that ended by itself. Something that it started may have kept its output open.
func exited(ended error) bool {
	exit, failed := errors.AsType[*exec.ExitError](ended)
	return !failed || exit.Exited()
}

func (p *process) nonsense(format string, args ...any) error {
	return fault.Invalidf("the environment %s sent %.120q, and must send %s",
		fault.Quote(p.name), p.replies.Bytes(), fmt.Sprintf(format, args...))
}
