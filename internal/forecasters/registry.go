// Package forecasters runs the simulators that an operator has registered, by the protocol of docs/tasks/programs.md.
package forecasters

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/internal/child"
)

// idleLife is how long a process waits for another request. The next one then runs the program as it is by then.
const idleLife = 5 * time.Second

// Registry implements forecast.Programs. A request holds all that its answer depends on, so any process serves any
// job, and there are as many of them as requests at once.
type Registry struct {
	commands map[string]string
	patience time.Duration

	mutex sync.Mutex
	idle  []*process
}

type process struct {
	*child.Process
	declaration string
	expiry      *time.Timer
}

// NewRegistry takes entries that are NAME=COMMAND for the shell. A program has patience for each reply.
func NewRegistry(entries []string, patience time.Duration) *Registry {
	r := &Registry{commands: map[string]string{}, patience: patience}
	for _, entry := range entries {
		name, command, _ := strings.Cut(entry, "=")
		r.commands[name] = command
	}
	return r
}

// Declaration implements forecast.Programs.
func (r *Registry) Declaration(name string) (string, error) {
	p, err := r.take(context.Background(), name)
	if err != nil {
		return "", err
	}
	r.release(p)
	return p.declaration, nil
}

// Step implements forecast.Programs.
func (r *Registry) Step(ctx context.Context, name string, batch *forecast.ProgramStep) error {
	p, err := r.take(ctx, name)
	if err != nil {
		return err
	}
	spare := context.AfterFunc(ctx, p.Close)
	err = p.ExchangeNumbers(batch, batch.Numbers, batch.Results)
	if !spare() || err != nil {
		p.Close()
		return cmp.Or(ctx.Err(), err)
	}
	r.release(p)
	return nil
}

// take returns an idle process, or starts one.
func (r *Registry) take(ctx context.Context, name string) (*process, error) {
	if p := r.withdraw(func(p *process) bool { return p.Name == name }); p != nil {
		p.expiry.Stop()
		return p, nil
	}
	if r.commands[name] == "" {
		names := slices.Sorted(maps.Keys(r.commands))
		return nil, fault.Invalidf("forecaster: %s is not registered here%s; start Prequel with --forecaster "+
			"NAME=COMMAND", fault.Quote(name), fault.Suggest(name, names))
	}
	role := child.Role{Noun: "forecaster", Name: name, Patience: r.patience}
	started, err := child.Start(context.WithoutCancel(ctx), role, "/bin/sh", "-c", r.commands[name])
	if err != nil {
		return nil, err
	}
	spare := context.AfterFunc(ctx, started.Close)
	var greeting struct{ Formula string }
	err = started.Exchange(nil, &greeting)
	if err == nil && greeting.Formula == "" {
		err = started.Nonsense(`{"formula": ...} first`)
	}
	if !spare() || err != nil {
		started.Close()
		return nil, cmp.Or(ctx.Err(), err)
	}
	return &process{Process: started, declaration: greeting.Formula}, nil
}

// withdraw takes the first idle process that is wanted off the list, or returns nil.
func (r *Registry) withdraw(wanted func(*process) bool) *process {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	i := slices.IndexFunc(r.idle, wanted)
	if i < 0 {
		return nil
	}
	p := r.idle[i]
	r.idle = slices.Delete(r.idle, i, i+1)
	return p
}

func (r *Registry) release(p *process) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.idle = slices.Insert(r.idle, 0, p) // The others may then expire.
	p.expiry = time.AfterFunc(idleLife, func() {
		if r.withdraw(func(other *process) bool { return other == p }) != nil {
			p.Close()
		}
	})
}
