package source

import (
	"fmt"
	"io"
	"sync/atomic"
	"time"
)

// A download must bring leastBytes in each paceWindow.
const (
	paceWindow = 20 * time.Second
	leastBytes = 20 << 10
)

// pacedBody breaks a download off when it falls below the least speed.
type pacedBody struct {
	io.ReadCloser
	timer *time.Timer
	// bytes have come since the timer was last set.
	bytes  int
	isSlow atomic.Bool
}

func paced(body io.ReadCloser) *pacedBody {
	b := &pacedBody{ReadCloser: body}
	b.timer = time.AfterFunc(paceWindow, func() {
		b.isSlow.Store(true)
		_ = body.Close() // That ends a read which is waiting.
	})
	return b
}

func (b *pacedBody) Read(into []byte) (int, error) {
	n, err := b.ReadCloser.Read(into)
	b.bytes += n
	if b.bytes >= leastBytes {
		b.bytes = 0
		b.timer.Reset(paceWindow)
	}
	if b.isSlow.Load() {
		err = fmt.Errorf("less than %d KiB came in %g seconds", leastBytes>>10, paceWindow.Seconds())
	}
	return n, err
}

func (b *pacedBody) Close() error {
	b.timer.Stop()
	return b.ReadCloser.Close()
}
