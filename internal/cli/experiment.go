package cli

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/prequel/prequel/engine"
	"github.com/prequel/prequel/engine/experiment"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/table"
)

// runExperiment checks every job before it runs any. Each gets a folder of its own.
func (cmd runCommand) runExperiment(ctx context.Context, c console) error {
	data, err := readInput(cmd.Experiment)
	if err != nil {
		return err
	}
	spec, err := experiment.Parse(data)
	if err != nil {
		return fmt.Errorf("%s: %w", cmd.Experiment, err)
	}
	spec.Settings, err = cmd.values(spec.Settings)
	if err != nil {
		return err
	}
	runs, err := spec.Runs()
	if err != nil {
		return err
	}
	pool := parallel.NewPool(int(cmd.Threads))
	tables := map[string]*table.Table{}
	jobs := make([]*engine.Job, len(runs))
	results := make([]*experiment.Result, len(runs))
	var total engine.Estimate
	for i, run := range runs {
		job, estimate, err := cmd.prepare(ctx, c, run.Values, pool, tables)
		if err != nil {
			return fmt.Errorf("%s: %w", run.Label, err)
		}
		jobs[i] = job
		results[i] = job.Result(runName(i), job.Episodes())
		total = total.Then(estimate)
	}
	contest, err := engine.NewContest(jobs[0].Settings.Kind, results)
	if err != nil {
		return err
	}
	folders, err := cmd.experimentFolders(jobs, contest)
	if err != nil {
		return err
	}
	c.sayf("%s. This should take %s.", fault.Count(len(jobs), "job"), total.InWords(pool.Size()))

	for i, job := range jobs {
		c.sayf("%s of %d: %s", runName(i), len(jobs), runs[i].Label)
		archive, err := runJob(ctx, c, job, job.Episodes(), folders[i])
		if place := slices.Index(contest.Results, results[i]); err == nil && place >= 0 {
			err = contest.Read(place, archive)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", runName(i), err)
		}
		jobs[i] = nil // to free its memory
	}
	return cmd.writeComparisons(c, contest, len(runs))
}

func runName(i int) string { return fmt.Sprintf("run-%03d", i+1) }

// experimentFolders returns each job's folder, once it has checked those and the folder of the comparisons.
func (cmd runCommand) experimentFolders(jobs []*engine.Job, contest *experiment.Contest) (folders []folder, err error) {
	for i, job := range jobs {
		folders = append(folders, folderFor(job, job.Episodes(), filepath.Join(cmd.Out, runName(i)), cmd.inputs()))
	}
	all := slices.Clone(folders)
	for _, subfolder := range append(contest.Splits(), "") {
		all = append(all, cmd.comparisonFolder(subfolder, contest))
	}
	for _, f := range all {
		if err := f.check(); err != nil {
			return nil, err
		}
	}
	return folders, nil
}

func (cmd runCommand) comparisonFolder(subfolder string, contest *experiment.Contest) folder {
	return folder{path: filepath.Join(cmd.Out, subfolder), inputs: cmd.inputs(), written: contest.Files()}
}

// writeComparisons puts the usual split's comparison beside the jobs' folders, and any other in a subfolder.
func (cmd runCommand) writeComparisons(c console, contest *experiment.Contest, runs int) error {
	usual := contest.Compare("")
	top := cmd.comparisonFolder("", contest)
	for i := range runs {
		top.subfolders = append(top.subfolders, runName(i))
	}
	for _, split := range usual.Splits {
		if split == usual.Split {
			continue
		}
		top.subfolders = append(top.subfolders, split)
		if err := writeComparison(cmd.comparisonFolder(split, contest), contest.Compare(split)); err != nil {
			return err
		}
	}
	if err := writeComparison(top, usual); err != nil {
		return err
	}
	for _, note := range usual.Notes {
		c.sayf("%s", note)
	}
	for _, ranking := range usual.Rankings {
		c.sayf("%s", strings.TrimSpace(ranking.Basis+" "+ranking.Verdict))
	}
	c.sayf("The comparison is in %s", filepath.Join(cmd.Out, "comparison.csv"))
	return nil
}

func writeComparison(out folder, comparison experiment.Comparison) error {
	return out.fill(func(name string, w io.Writer) error { return comparison.Write(w, name) })
}
