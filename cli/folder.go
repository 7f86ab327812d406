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

// folder is where a job's files go. They must not replace its inputs.
type folder struct {
	path   string
	inputs []string
}

// run takes a job through some episodes and writes its files.
func (f folder) run(ctx context.Context, c console, job *engine.Job, episodes int) (*engine.Memory, error) {
	archive := new(engine.Memory)
	if err := f.prepare(job.Files(archive)); err != nil {
		return nil, err
	}
	for _, note := range job.AllNotes() {
		c.sayf("%s", note)
	}
	bar := newProgressBar(c, episodes)
	for archive.Episode() < episodes {
		if err := archive.Advance(ctx, job, func(engine.Event) {}); err != nil {
			_ = bar.Exit()
			return nil, err
		}
		_ = bar.Add(1)
	}
	return archive, f.writeFiles(ctx, job.Files(archive))
}

// prepare finds out before the work, not after it, whether the results can be written.
func (f folder) prepare(files report.Catalogue) error {
	if err := os.MkdirAll(f.path, 0o777); err != nil {
		return fault.Invalidf("--out: %v", err)
	}
	for _, path := range f.inputs {
		input, _ := os.Stat(path)
		for _, name := range files.Names() {
			if output, err := os.Stat(filepath.Join(f.path, name)); err == nil && os.SameFile(input, output) {
				return fault.Invalidf("the result %s would overwrite %s; choose another --out", name, path)
			}
		}
	}
	probe, err := os.CreateTemp(f.path, ".prequel")
	if err != nil {
		return fault.Invalidf("--out: %v", err)
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

// writeFiles also removes the results of an earlier run that this one lacks, lest they pass for its own.
func (f folder) writeFiles(ctx context.Context, files report.Catalogue) error {
	for _, name := range files.Names() {
		if err := os.Remove(filepath.Join(f.path, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	for _, file := range files.Present() {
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
		progressbar.OptionSetWriter(c.err), progressbar.OptionSetDescription("Steps"),
		progressbar.OptionShowCount(), progressbar.OptionSetRenderBlankState(true), progressbar.OptionClearOnFinish(),
	)
}
