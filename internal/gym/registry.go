// Package gym runs the environments that an operator has registered, each as a child process.
package gym

import (
	"context"
	_ "embed"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/prequel/prequel/engine/environment"
	"github.com/prequel/prequel/engine/fault"
)

//go:embed adapter.py
var adapter string

const install = "install Python with Gymnasium and MuJoCo (pip install 'gymnasium[mujoco]', or conda install -c " +
	"conda-forge gymnasium mujoco-python imageio), " +
	"and give its program with --python unless that is python3"

// Registry implements environment.Registry.
type Registry struct {
	commands map[string]string // empty for one of Gymnasium's
	python   string
	patience time.Duration
	specs    *sync.Map
}

// NewRegistry takes entries that are a Gymnasium id, or NAME=COMMAND for the shell. An environment has patience for
// each reply.
func NewRegistry(entries []string, python string, patience time.Duration) Registry {
	r := Registry{map[string]string{}, python, patience, new(sync.Map)}
	for _, entry := range entries {
		name, command, _ := strings.Cut(entry, "=")
		r.commands[name] = command
	}
	return r
}

// Describe implements environment.Registry.
func (r Registry) Describe(ctx context.Context, name string) (environment.Spec, error) {
	if spec, known := r.specs.Load(name); known {
		return spec.(environment.Spec), nil
	}
	env, err := r.Open(ctx, name)
	if err != nil {
		return environment.Spec{}, err
	}
	defer env.Close()
	r.specs.Store(name, env.Spec())
	return env.Spec(), nil
}

// Open implements environment.Registry.
func (r Registry) Open(ctx context.Context, name string) (environment.Environment, error) {
	names := append([]string{environment.Pendulum}, slices.Sorted(maps.Keys(r.commands))...)
	if !slices.Contains(names[1:], name) {
		return nil, fault.Invalidf("environment: %s is not registered here%s; the registered ones are %s. "+
			"Start Prequel with --environment NAME=COMMAND for your own. "+
			"For one of Gymnasium's give --environment its id, and %s", fault.Quote(name), fault.Suggest(name, names),
			fault.List(names), install)
	}
	if command := r.commands[name]; command != "" {
		return start(ctx, name, r.patience, "/bin/sh", "-c", command)
	}
	if _, err := exec.LookPath(r.python); err != nil {
		return nil, fault.Invalidf("%s needs %s, which is not there: %s", name, r.python, install)
	}
	env, err := start(ctx, name, r.patience, r.python, "-c", adapter, name)
	if err != nil && (strings.Contains(err.Error(), "No module named") ||
		strings.Contains(err.Error(), "not installed")) {
		err = fmt.Errorf("%w. To mend that, %s", err, install)
	}
	return env, err
}
