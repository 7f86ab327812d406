package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/prequel/prequel/engine"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/report"
)

// folder is where a job's files go. They must not replace its input.
type folder struct{ path, input string }

// run takes a job through some episodes and writes its files.
func (f folder) run(ctx context.Context, c console, job *engine.Job, episodes int) (report.Results, error) {
	var archive engine.Memory
	results := job.Results(&archive)
	if err := f.prepare(results); err != nil {
		return results, err
	}
	for _, note := range append(job.ReadingNotes(), job.Notes()...) {
		c.sayf("%s", note)
	}
	bar := newProgressBar(c, episodes)
	for archive.Episode() < episodes {
		if err := archive.Advance(ctx, job, func(engine.Event) {}); err != nil {
			_ = bar.Exit()
			return results, err
		}
		_ = bar.Add(1)
	}
	return results, f.writeFiles(ctx, results)
}

// prepare finds out before the work, not after it, whether the results can be written.
func (f folder) prepare(results report.Results) error {
	if err := os.MkdirAll(f.path, 0o777); err != nil {
		return fault.Invalidf("--out: %v", err)
	}
	input, _ := os.Stat(f.input)
	for _, name := range results.Names() {
		if output, err := os.Stat(filepath.Join(f.path, name)); err == nil && os.SameFile(input, output) {
			return fault.Invalidf("the result %s would overwrite %s; choose another --out", name, f.input)
		}
	}
	probe, err := os.CreateTemp(f.path, ".prequel")
	if err != nil {
		return fault.Invalidf("--out: %v", err)
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

// writeFiles also removes the results of an earlier run that this one lacks, lest they pass for its own.
func (f folder) writeFiles(ctx context.Context, results report.Results) error {
	for _, name := range results.Names() {
		if err := os.Remove(filepath.Join(f.path, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	for _, file := range results.Files() {
		if err := f.write(file.Name, func(w io.Writer) error { return file.Write(ctx, w, report.Selection{}) }); err != nil {
			return err
		}
	}
	return nil
}

func (f folder) write(name string, content func(io.Writer) error) error {
	file, err := os.Create(filepath.Join(f.path, name))
	if err != nil {
		return err
	}
	if err := errors.Join(content(file), file.Close()); err != nil {
		return fmt.Errorf("writing %s: %w", name, err)
	}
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
