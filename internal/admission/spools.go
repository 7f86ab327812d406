package admission

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"sync"

	"github.com/prequel/prequel/engine/parallel"
)

// Spools builds answers in temporary files, so that a large one takes no memory and a slow reader holds up nothing.
// Those who ask for the same answer while it is being built share it. The zero value is ready, and is safe for
// concurrent use.
type Spools struct {
	mutex    sync.Mutex
	building map[string]*spool
}

type spool struct {
	draft *Draft
	stop  context.CancelFunc
	// done is closed once size and err are set.
	done chan struct{}
	size int64
	err  error

	readers int
}

// Draft is an answer that is being written.
type Draft struct {
	*bufio.Writer
	ContentType string
	file        *os.File
}

// Restart discards what has been written.
func (d *Draft) Restart() error {
	d.Reset(d.file)
	_, err := d.file.Seek(0, io.SeekStart)
	return err
}

// Answer is one reader's view of a finished answer.
type Answer struct {
	*io.SectionReader
	ContentType string
	// Release must be called once.
	Release func()
}

// Get returns the answer that has a key. The building stops once all who asked for it have hung up.
func (s *Spools) Get(ctx context.Context, key string, build func(context.Context, *Draft) error) (Answer, error) {
	sp, err := s.join(ctx, key, build)
	if err != nil {
		return Answer{}, err
	}
	select {
	case <-sp.done:
		err = sp.err
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		s.leave(key, sp)
		return Answer{}, err
	}
	return Answer{io.NewSectionReader(sp.draft.file, 0, sp.size), sp.draft.ContentType, func() { s.leave(key, sp) }}, nil
}

func (s *Spools) join(ctx context.Context, key string, build func(context.Context, *Draft) error) (*spool, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if sp := s.building[key]; sp != nil {
		sp.readers++
		return sp, nil
	}
	file, err := os.CreateTemp("", "prequel-answer")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(file.Name()) // The open file stays, and not even a crash leaves it behind.
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	draft := &Draft{Writer: bufio.NewWriterSize(file, 64<<10), file: file}
	sp := &spool{draft: draft, stop: stop, done: make(chan struct{}), readers: 1}
	if s.building == nil {
		s.building = map[string]*spool{}
	}
	s.building[key] = sp
	go func() {
		defer close(sp.done)
		sp.size, sp.err = draft.fill(ctx, build)
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.withdraw(key, sp)
	}()
	return sp, nil
}

func (d *Draft) fill(ctx context.Context, build func(context.Context, *Draft) error) (size int64, err error) {
	// This makes an error of a panic, which no request would be there to recover from.
	if err := parallel.Concurrently(ctx, 1, func(ctx context.Context, _ int) error { return build(ctx, d) }); err != nil {
		return 0, err
	}
	flushErr := d.Flush()
	size, err = d.file.Seek(0, io.SeekCurrent)
	return size, errors.Join(flushErr, err)
}

// withdraw lets no one else join a spool.
func (s *Spools) withdraw(key string, sp *spool) {
	if s.building[key] == sp {
		delete(s.building, key)
	}
}

func (s *Spools) leave(key string, sp *spool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	sp.readers--
	if sp.readers == 0 {
		s.withdraw(key, sp)
		sp.stop()
		_ = sp.draft.file.Close() // Nothing in it is wanted.
	}
}
