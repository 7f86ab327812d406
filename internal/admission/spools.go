package admission

import (
	"context"
	"io"
	"sync"

	"github.com/prequel/prequel/engine/parallel"
)

// Spools builds whole answers before they are sent, so that a slow reader holds up nothing. Those who ask for the same
// answer while it is being built share it. The zero value is ready, and is safe for concurrent use.
type Spools struct {
	mutex    sync.Mutex
	building map[string]*spool
}

type spool struct {
	draft Draft
	stop  context.CancelFunc
	// done is closed once the draft is finished, and err is set.
	done chan struct{}
	err  error

	readers int
}

// Answer is one reader's view of a finished answer.
type Answer struct {
	io.Reader
	Size        int64
	ContentType string
	// Release must be called once.
	Release func()
}

// Get returns the answer that has a key. The building stops once all who asked for it have hung up.
func (s *Spools) Get(ctx context.Context, key string, build func(context.Context, *Draft) error) (a Answer, err error) {
	sp := s.join(ctx, key, build)
	select {
	case <-sp.done:
		err = sp.err
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		s.leave(key, sp)
		return a, err
	}
	a = Answer{ContentType: sp.draft.ContentType, Release: func() { s.leave(key, sp) }}
	a.Reader, a.Size = sp.draft.reader()
	return a, nil
}

func (s *Spools) join(ctx context.Context, key string, build func(context.Context, *Draft) error) *spool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if sp := s.building[key]; sp != nil {
		sp.readers++
		return sp
	}
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	sp := &spool{stop: stop, done: make(chan struct{}), readers: 1}
	if s.building == nil {
		s.building = map[string]*spool{}
	}
	s.building[key] = sp
	go func() {
		// This makes an error of a panic, which no request would be there to recover from.
		sp.err = parallel.Concurrently(ctx, 1, func(ctx context.Context, _ int) error { return build(ctx, &sp.draft) })
		s.mutex.Lock()
		s.withdraw(key, sp)
		s.mutex.Unlock()
		close(sp.done)
		context.AfterFunc(ctx, sp.draft.discard)
	}()
	return sp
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
	}
}
