package gym

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/prequel/prequel/engine/environment"
	. "github.com/prequel/prequel/internal/fixture"
)

const greet = `echo '{"observations": 1, "low": [0], "high": [4], "steps": 9}'; `

func open(ctx context.Context, command string, patience time.Duration) (environment.Environment, error) {
	return NewRegistry([]string{"own=" + command}, "", patience).Open(ctx, "own")
}

func TestActionsAreScaledAndSecretsKeptBack(t *testing.T) {
	t.Setenv("PREQUEL_TOKEN", "7")
	env := Must(open(t.Context(),
		greet+`while read -r line; do echo "{\"observation\": ${line#*:}" | sed "s/}/, \"reward\": `+
			`1$PREQUEL_TOKEN, \"truncated\": true}/"; done`, time.Minute))
	defer env.Close()
	if got := fmt.Sprint(env.Spec(), Must(env.Step([]float32{0.5}))); got != "{1 1 false 9} {[3] 1 NaN false true}" {
		t.Error(got)
	}
}

// Each environment starts a grandchild that holds a named pipe open, so the pipe's end shows that it is gone.
func TestABadEnvironmentFailsClearlyAndLeavesNoProcess(t *testing.T) {
	for command, want := range map[string]string{
		`echo it broke >&2; kill $!; exit 3`:                            `its last words were "it broke"`,
		`echo it broke >&2; exit 3`:                                     "it broke",
		`echo hello; wait`:                                              `sent "hello"`,
		`echo '{"observations": 1, "low": [1], "high": [1]}'; wait`:     "a low and a higher high",
		`cat /dev/zero`:                                                 "under 1 MiB",
		greet + `wait`:                                                  "no answer",
		greet + `echo '{"observation": [NaN], "reward": 1}'; wait`:      "finite numbers",
		greet + `echo '{"observation": [1e99], "reward": 1}'; wait`:     "finite numbers",
		greet + `echo '{"observation": [null], "reward": 1}'; wait`:     "an observation of 1",
		greet + `echo '{"observation": [1, 2], "reward": 1}'; wait`:     "an observation of 1",
		greet + `echo '{"observation": [1], "terminated": true}'; wait`: "a reward",
		greet + `: cancelled; wait`:                                     "context canceled",
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			pipe, gone := filepath.Join(t.TempDir(), "pipe"), make(chan struct{})
			Check(syscall.Mkfifo(pipe, 0o600))
			go func() {
				f := Must(os.Open(pipe))
				Must(io.ReadAll(f))
				Check(f.Close())
				close(gone)
			}()
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			env, err := open(ctx, fmt.Sprintf("exec 3>%q; sleep 600 & %s", pipe, command), 5*time.Second)
			if err == nil {
				if strings.Contains(command, "cancelled") {
					cancel()
				}
				_, err = env.Step([]float32{0})
				env.Close()
			}
			<-gone
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Error(err)
			}
		})
	}
}

func TestWhatIsMissingIsNamed(t *testing.T) {
	r := NewRegistry([]string{"Hopper-v5"}, "no-such-python", time.Minute)
	for name, want := range map[string]string{"Hopper-v5": "pip install", "sh -c true": "not registered"} {
		if _, err := r.Open(t.Context(), name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", name, err)
		}
	}
}

func TestTheAdapterServesGymnasium(t *testing.T) {
	python := Python(t)
	for name, action := range map[string][]float32{"CartPole-v1": {0, 1}, "Pendulum-v1": {0.5}} {
		env := Must(NewRegistry([]string{name}, python, time.Minute).Open(t.Context(), name))
		Must(env.Reset(3))
		got := Must(env.Step(action))
		env.Close()
		direct := `import gymnasium as g, numpy as n; e = g.make("` + name +
			`"); e.reset(seed=3); o, r = e.step(n.ones(e.action_space.shape, ` +
			`e.action_space.dtype)[()])[:2]; print("%.5f %.5f" % (o[1], r), end="")`
		want := Must(exec.CommandContext(t.Context(), python, "-c", direct).Output())
		if fmt.Sprintf("%.5f %.5f", got.Observation[1], got.Reward) != string(want) {
			t.Errorf("%s gave %v, want %s", name, got, want)
		}
	}
}

func TestTheAdapterTakesNumPysOwnNumbers(t *testing.T) {
	const module = `
import gymnasium, numpy

class Walker(gymnasium.Env):
    observation_space = action_space = gymnasium.spaces.Box(-1, 1, (1,))

    def reset(self, seed=None, options=None):
        return numpy.zeros(1, numpy.float32), {"x_position": numpy.float32("nan")}

    def step(self, action):
        return action, numpy.float32(2), numpy.False_, numpy.True_, {"x_position": numpy.float32(1.5)}

gymnasium.register("Walker-v0", Walker, max_episode_steps=9)
`
	folder := t.TempDir()
	Check(os.WriteFile(filepath.Join(folder, "own.py"), []byte(module), 0o600))
	t.Setenv("PYTHONPATH", folder)
	env := Must(NewRegistry([]string{"own:Walker-v0"}, Python(t), time.Minute).
		Open(t.Context(), "own:Walker-v0"))
	defer env.Close()
	if got := fmt.Sprint(Must(env.Reset(1)), Must(env.Step([]float32{0.5}))); got != "{[0] 0 NaN false false} "+
		"{[0.5] 2 1.5 false true}" {
		t.Error(got)
	}
}
