package cli

import (
	"context"
	"io"
	"os"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/prequel/prequel/engine"
	"github.com/prequel/prequel/engine/kind"
	"github.com/prequel/prequel/engine/report"
)

// folderFor is the folder of a job's files as they will be after some episodes.
func folderFor(job *engine.Job, episodes int, path string, inputs []string) folder {
	return folder{path: path, inputs: inputs, written: job.FilesAfter(episodes).Present().Names()}
}

// runJob takes a job through some episodes and writes its files.
func runJob(ctx context.Context, c console, job *engine.Job, episodes int, out folder) (*engine.Memory, error) {
	if err := out.prepare(); err != nil {
		return nil, err
	}
	for _, note := range job.AllNotes() {
		c.sayf("%s", note.Text)
	}
	archive := new(engine.Memory)
	bar := newProgressBar(c, episodes)
	for archive.Episode() < episodes {
		if err := archive.Advance(ctx, job, func(kind.Event) {}); err != nil {
			_ = bar.Exit()
			return nil, err
		}
		_ = bar.Add(1)
	}
	findings, err := report.State(archive, 0, job.Findings)
	if err != nil {
		return nil, err
	}
	for _, note := range findings {
		c.sayf("%s", note.Text)
	}
	files := job.Files(archive)
	return archive, out.fill(func(name string, w io.Writer) error {
		file, err := files.Find(name)
		if err != nil {
			return err
		}
		return file.Write(ctx, w, report.Selection{})
	})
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
