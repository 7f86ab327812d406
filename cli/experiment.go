package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/prequel/prequel/engine"
	"github.com/prequel/prequel/engine/dataset"
	"github.com/prequel/prequel/engine/experiment"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/settings"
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
	if spec.Settings, err = cmd.values(spec.Settings); err != nil {
		return err
	}
	runs, err := spec.Runs()
	if err != nil {
		return err
	}
	pool, tables := parallel.NewPool(int(cmd.Threads)), map[string]*dataset.Table{}
	jobs, estimate := make([]*engine.Job, len(runs)), engine.Estimate{}
	for i, run := range runs {
		if jobs[i], err = cmd.prepare(ctx, run.Values, pool, tables); err != nil {
			return fmt.Errorf("%s: %w", run.Label, err)
		}
		estimate = estimate.Then(jobs[i].Estimate())
	}
	c.sayf("This should take %s.", estimate.InWords(pool.Size()))
	var all []experiment.Result
	for i, job := range jobs {
		name := fmt.Sprintf("run-%03d", i+1)
		c.sayf("%s of %d: %s", name, len(jobs), runs[i].Label)
		results, err := folder{filepath.Join(cmd.Out, name), cmd.inputs()}.run(ctx, c, job, job.Episodes())
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		result, err := experiment.ResultOf(name, settings.Encode(job.Settings), results)
		if err != nil {
			return err
		}
		all, jobs[i] = append(all, result), nil
	}
	usual := experiment.Compare(all, "")
	for _, split := range usual.Splits {
		out := folder{path: cmd.Out}
		if split != usual.Split {
			out.path = filepath.Join(cmd.Out, split)
		}
		if err := out.writeComparison(experiment.Compare(all, split)); err != nil {
			return err
		}
	}
	c.sayf("The comparison is in %s", filepath.Join(cmd.Out, "comparison.csv"))
	return nil
}

func (f folder) writeComparison(comparison experiment.Comparison) error {
	err := os.MkdirAll(f.path, 0o777)
	for _, name := range comparison.Files() {
		if err == nil {
			err = f.write(name, func(w io.Writer) error { return comparison.Write(w, name) })
		}
	}
	return err
}
