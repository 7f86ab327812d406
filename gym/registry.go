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
	"time"

	"github.com/prequel/prequel/engine/control"
	"github.com/prequel/prequel/engine/fault"
)

//go:embed adapter.py
var adapter string

const install = "install Python with Gymnasium and MuJoCo (pip install 'gymnasium[mujoco]', or conda install -c conda-forge gymnasium mujoco-python imageio), " +
	"and give its program with --python unless that is python3"

// Registry implements control.Environments. The zero value has none.
type Registry struct {
	commands map[string]string // empty for one of Gymnasium's
	python   string
	patience time.Duration
}

// NewRegistry takes entries that are a Gymnasium id, or NAME=COMMAND for the shell. An environment has patience for each reply.
func NewRegistry(entries []string, python string, patience time.Duration) Registry {
	r := Registry{map[string]string{}, python, patience}
	for _, entry := range entries {
		name, command, _ := strings.Cut(entry, "=")
		r.commands[name] = command
	}
	return r
}

// Names lists what a job can ask for.
func (r Registry) Names() []string {
	return append([]string{control.Pendulum}, slices.Sorted(maps.Keys(r.commands))...)
}

// Check implements control.Environments.
func (r Registry) Check(name string) error {
	if slices.Contains(r.Names(), name) {
		return nil
	}
	return fault.Invalidf("environment: %s is not registered here%s. For one of Gymnasium's, %s; then start Prequel with --environment and its id. The registered ones are %s",
		fault.Quote(name), fault.Suggest(name, r.Names()), install, fault.List(r.Names()))
}

// Open implements control.Environments.
func (r Registry) Open(ctx context.Context, name string) (control.Environment, error) {
	if err := r.Check(name); err != nil {
		return nil, err
	} else if command := r.commands[name]; command != "" {
		return start(ctx, name, r.patience, "/bin/sh", "-c", command)
	} else if _, err := exec.LookPath(r.python); err != nil {
		return nil, fault.Invalidf("%s needs %s, which is not there: %s", name, r.python, install)
	}
	env, err := start(ctx, name, r.patience, r.python, "-c", adapter, name)
	if err != nil && (strings.Contains(err.Error(), "No module named") || strings.Contains(err.Error(), "not installed")) {
		err = fmt.Errorf("%w. To mend that, %s", err, install)
	}
	return env, err
}
