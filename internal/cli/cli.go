// Package cli holds the flags and wiring of each command.
package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/prequel/prequel/engine"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/settings"
)

type commands struct {
	Serve    serveCommand    `cmd:"" help:"Start the dashboard, the REST API and the workers."`
	Worker   workerCommand   `cmd:"" help:"Take jobs from a PostgreSQL database that a server shares."`
	Run      runCommand      `cmd:"" help:"Run one job with no server, and write its result files."`
	Rerun    rerunCommand    `cmd:"" help:"Run the job in a bundle.zip again, and compare the results."`
	Inspect  inspectCommand  `cmd:"" help:"Print how a file is read."`
	Settings settingsCommand `cmd:"" help:"List every setting, with its default and meaning."`
	Example  exampleCommand  `cmd:"" help:"Print one of the example files that the manual uses."`
	Simulate simulateCommand `cmd:"" help:"Print a simulated series as CSV."`
	Backup   backupCommand   `cmd:"" help:"Copy a database to a new SQLite file, also while it is in use."`
	Restore  restoreCommand  `cmd:"" help:"Copy a backup into an empty database."`
	Version  versionCommand  `cmd:"" help:"Print the version and the processor's code path."`
}

// console is where a command writes: results to out, and all else to err.
type console struct{ out, err io.Writer }

func (c console) sayf(format string, args ...any) { _, _ = fmt.Fprintf(c.err, format+"\n", args...) }

// Main runs a command and returns its exit status: 0 done, 2 bad input or settings, 1 anything else.
func Main(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	c, helped := console{stdout, stderr}, false
	parser := kong.Must(&commands{},
		kong.Name("prequel"), kong.Description("Keeps a probabilistic forecaster up to date as observations arrive."),
		kong.DefaultEnvars("PREQUEL"), kong.Writers(stdout, stderr), kong.Exit(func(int) { helped = true }),
		kong.BindTo(ctx, (*context.Context)(nil)), kong.Bind(c),
		kong.Vars{"kinds": strings.Join(engine.KindNames(), ","), "first_kind": engine.KindNames()[0]},
	)
	if len(args) == 0 {
		args = []string{"--help"}
	}
	command, err := parser.Parse(args)
	if helped {
		return 0
	}
	if err != nil {
		c.sayf("prequel: %v; see prequel --help", err)
		return 2
	}
	switch err := command.Run(); {
	case err == nil:
		return 0
	case errors.Is(err, context.Canceled):
		c.sayf("prequel: interrupted")
		return 1
	case fault.KindOf(err) == fault.Internal, fault.KindOf(err) == fault.NoSpace:
		c.sayf("prequel: %v", err)
		return 1
	default:
		c.sayf("prequel: %v%s", err, cures[fault.CodeOf(err)])
		return 2
	}
}

// cures name the flags that mend some errors, by their codes. The engine's own words must suit a page too.
var cures = map[string]string{
	"no_formula": "; give its file with --formula",
	"no_network": "; give its folder with --from",
}

// assignments are the --set flags.
type assignments []string

func (a assignments) values() (settings.Values, error) {
	values := settings.Values{}
	for _, assignment := range a {
		key, value, ok := strings.Cut(assignment, "=")
		if !ok {
			return nil, fault.Invalidf("--set takes KEY=VALUE, not %s", fault.Quote(assignment))
		}
		values[key] = settings.Literal(value)
	}
	return values, nil
}

// readInput reads a file that the user named, up to just past the size limit.
func readInput(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, fault.Invalidf("%v", err)
	}
	defer func() { _ = f.Close() }()
	var data bytes.Buffer
	if info, err := f.Stat(); err == nil {
		data.Grow(int(min(info.Size(), ingest.MaxBytes)) + 2*bytes.MinRead)
	}
	if _, err := data.ReadFrom(io.LimitReader(f, ingest.MaxBytes+1)); err != nil {
		return nil, fault.Invalidf("%v", err)
	}
	return data.Bytes(), nil
}

func readFormula(path string) (string, error) {
	data, err := readInput(path)
	return strings.TrimPrefix(string(data), "\uFEFF"), err
}

func readDataset(path string, options ingest.Options) (*ingest.Dataset, error) {
	file, err := readInput(path)
	if err != nil {
		return nil, err
	}
	data, err := ingest.ReadConfig{Options: options}.Open(ingest.Upload{File: file})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return data, nil
}
