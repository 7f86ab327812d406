package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/prequel/prequel/engine"
	"github.com/prequel/prequel/engine/dataset"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/engine/settings"
)

type runCommand struct {
	File     string      `arg:"" optional:"" help:"A file of observations. Without one, the preset generates its data."`
	Preset   string      `placeholder:"NAME" help:"Start from a preset's settings."`
	Settings string      `placeholder:"FILE.json" help:"A file of settings, which override the preset's."`
	Set      assignments `sep:"none" placeholder:"KEY=VALUE" help:"A setting, which overrides the file's; may be repeated."`
	Threads  uint16      `placeholder:"N" help:"Threads to use (default: one for each core)."`
	Out      string      `required:"" placeholder:"DIR" help:"The folder for the result files."`
}

func (cmd runCommand) Run(ctx context.Context, c console) error {
	s, err := cmd.settings()
	if err != nil {
		return err
	}
	table, err := cmd.table(ctx, s)
	if err != nil {
		return err
	}
	job, err := engine.NewJob(s, table, parallel.NewPool(int(cmd.Threads)))
	if err != nil {
		return err
	}
	var archive engine.Memory
	results := job.Results(&archive)
	if err := cmd.prepareFolder(results); err != nil {
		return err
	}
	for _, note := range append(table.Summary.Notes, job.Notes()...) {
		c.sayf("%s", note)
	}

	bar := newProgressBar(c, job.Episodes())
	for archive.Episode() < job.Episodes() {
		if err := archive.Advance(ctx, job, func(engine.Event) {}); err != nil {
			_ = bar.Exit()
			return err
		}
		_ = bar.Add(1)
	}
	if err := cmd.writeFiles(ctx, results); err != nil {
		return err
	}
	if err := sayVerdict(c, results); err != nil {
		return err
	}
	c.sayf("The results are in %s", cmd.Out)
	return nil
}

func (cmd runCommand) settings() (engine.Settings, error) {
	var preset, file settings.Values
	if cmd.Preset != "" {
		preset = settings.Values{"preset": settings.Literal(cmd.Preset)}
	}
	if cmd.Settings != "" {
		data, err := readInput(cmd.Settings)
		if err != nil {
			return engine.Settings{}, err
		}
		if file, err = settings.Parse(data); err != nil {
			return engine.Settings{}, fmt.Errorf("%s: %w", cmd.Settings, err)
		}
	}
	set, err := cmd.Set.values()
	if err != nil {
		return engine.Settings{}, err
	}
	s, err := engine.ParseSettings(preset, file, set)
	if err == nil && cmd.File == "" && s.Dataset != "" {
		err = fault.Invalidf("dataset names data on a server; give its file as FILE")
	}
	s.Dataset, s.Follow = "", false
	return s, err
}

func (cmd runCommand) table(ctx context.Context, s engine.Settings) (*dataset.Table, error) {
	if cmd.File != "" {
		return readTable(cmd.File, s.Options)
	}
	file, err := engine.PresetData(ctx, s.Preset)
	if err != nil {
		return nil, err
	}
	return dataset.Read(file, s.Options)
}

// prepareFolder finds out before the work, not after it, whether the results can be written.
func (cmd runCommand) prepareFolder(results report.Results) error {
	if err := os.MkdirAll(cmd.Out, 0o777); err != nil {
		return fault.Invalidf("--out: %v", err)
	}
	input, _ := os.Stat(cmd.File)
	for _, name := range results.Names() {
		if output, err := os.Stat(filepath.Join(cmd.Out, name)); err == nil && os.SameFile(input, output) {
			return fault.Invalidf("the result %s would overwrite %s; choose another --out", name, cmd.File)
		}
	}
	probe, err := os.CreateTemp(cmd.Out, ".prequel")
	if err != nil {
		return fault.Invalidf("--out: %v", err)
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

// writeFiles also removes the results of an earlier run that this one lacks, lest they pass for its own.
func (cmd runCommand) writeFiles(ctx context.Context, results report.Results) error {
	for _, name := range results.Names() {
		if err := os.Remove(filepath.Join(cmd.Out, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	for _, file := range results.Files() {
		f, err := os.Create(filepath.Join(cmd.Out, file.Name))
		if err != nil {
			return err
		}
		if err := errors.Join(file.Write(ctx, f, report.Selection{}), f.Close()); err != nil {
			return fmt.Errorf("writing %s: %w", file.Name, err)
		}
	}
	return nil
}

// sayVerdict says how the first few targets' forecasts have fared.
func sayVerdict(c console, results report.Results) error {
	const most = 3
	var trust report.Trust
	for target := range min(most, len(results.Job.Settings.Targets)) {
		var err error
		if trust, err = results.Trust(report.Selection{Target: target}); err != nil {
			return err
		}
		for _, finding := range trust.Findings {
			c.sayf("%s: %s", fault.Quote(trust.Target), finding.Text)
		}
	}
	c.sayf("%s", trust.Basis)
	return nil
}

// newProgressBar draws only on a terminal.
func newProgressBar(c console, episodes int) *progressbar.ProgressBar {
	f, isFile := c.err.(*os.File)
	return progressbar.NewOptions(episodes,
		progressbar.OptionSetVisibility(isFile && term.IsTerminal(int(f.Fd()))),
		progressbar.OptionSetWriter(c.err), progressbar.OptionSetDescription("Episodes"),
		progressbar.OptionShowCount(), progressbar.OptionSetRenderBlankState(true), progressbar.OptionClearOnFinish(),
	)
}
