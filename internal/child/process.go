// Package child runs the programs that an operator has registered. Each answers a line of JSON with another,
// and leaves no process behind however Prequel ends.
package child

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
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

// Role says what a program is to the user.
type Role struct {
	// Noun is also the start of the flag that sets Patience, which is how long a reply may take.
	Noun, Name string
	Patience   time.Duration
}

// Process is for one caller at a time.
type Process struct {
	Role
	ctx        context.Context
	requests   io.Writer
	replies    *bufio.Reader
	line       []byte // the newest reply
	buffer     []byte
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

// Start returns a process that stops when it is closed, or the context ends.
func Start(ctx context.Context, role Role, program string, args ...string) (*Process, error) {
	guard := exec.CommandContext(context.WithoutCancel(ctx), "/bin/sh", "-c", watchdog)
	guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lifeline, err := guard.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := guard.Start(); err != nil {
		return nil, err
	}

	p := &Process{Role: role, ctx: ctx}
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
	p.requests = in
	p.replies = bufio.NewReaderSize(out, 1<<20)
	p.forget = context.AfterFunc(ctx, func() { _ = p.stop() })
	return p, nil
}

// Close leaves no process behind. It may be called during an exchange, which then fails.
func (p *Process) Close() {
	p.forget()
	_ = p.stop() // It is killed, which is no fault of its own.
}

// Exchange sends a request, unless that is nil, and reads the reply.
func (p *Process) Exchange(request, reply any) error {
	return p.inTime(func() error { return p.exchangeLines(request, nil, reply) })
}

// ExchangeNumbers sends a request and then some numbers, as little-endian float64. The reply is a line that says how
// many numbers follow it, which must fill received.
func (p *Process) ExchangeNumbers(request any, sent, received []float64) error {
	return p.inTime(func() error {
		var reply struct{ Numbers int }
		if err := p.exchangeLines(request, sent, &reply); err != nil {
			return err
		}
		if reply.Numbers != len(received) {
			return p.Nonsense(`{"numbers": %d}, and then that many`, len(received))
		}
		p.buffer = slices.Grow(p.buffer[:0], 8*len(received))[:8*len(received)]
		if _, err := io.ReadFull(p.replies, p.buffer); err != nil {
			return err
		}
		_, err := binary.Decode(p.buffer, binary.LittleEndian, received)
		return err
	})
}

func (p *Process) exchangeLines(request any, numbers []float64, reply any) error {
	if request != nil {
		line, err := json.Marshal(request)
		if err != nil {
			return err
		}
		p.buffer = append(append(p.buffer[:0], line...), '\n')
		p.buffer, _ = binary.Append(p.buffer, binary.LittleEndian, numbers) // Only an unsupported type fails.
		if _, err := p.requests.Write(p.buffer); err != nil {
			return err
		}
	}
	line, err := p.replies.ReadSlice('\n')
	p.line = append(p.line[:0], bytes.TrimRight(line, "\r\n")...)
	switch {
	case errors.Is(err, bufio.ErrBufferFull):
		return p.Nonsense("a line of under 1 MiB")
	case err == nil && json.Unmarshal(p.line, reply) != nil:
		return p.Nonsense("a line of JSON as the protocol has it, with finite numbers")
	}
	return err
}

// inTime stops the child if an exchange is late or breaks off, and says why.
func (p *Process) inTime(exchange func() error) error {
	var late atomic.Bool
	timer := time.AfterFunc(p.Patience, func() {
		late.Store(true)
		_ = p.stop()
	})
	defer timer.Stop()
	if err := exchange(); err == nil || fault.KindOf(err) == fault.Invalid {
		return err
	}
	switch ended := p.stop(); {
	case p.ctx.Err() != nil:
		return p.ctx.Err()
	case late.Load() && !exited(ended):
		return fault.Invalidf("the %s %s gave no answer in %v, and was stopped; if it is only slow, raise "+
			"--%[1]s-timeout", p.Noun, fault.Quote(p.Name), p.Patience)
	default:
		how := ""
		if ended != nil && exited(ended) { // A signal may be this program's own.
			how = " (" + ended.Error() + ")"
		}
		return fault.Invalidf("the %s %s stopped%s; its last words were %.400q",
			p.Noun, fault.Quote(p.Name), how, p.complaints.lastLine())
	}
}

// exited is true of a child that ended by itself. Something that it started may have kept its output open.
func exited(ended error) bool {
	exit, failed := errors.AsType[*exec.ExitError](ended)
	return !failed || exit.Exited()
}

// Nonsense refuses the newest reply, and says what it should have been.
func (p *Process) Nonsense(format string, args ...any) error {
	return fault.Invalidf("the %s %s sent %.120q, and must send %s",
		p.Noun, fault.Quote(p.Name), p.line, fmt.Sprintf(format, args...))
}
