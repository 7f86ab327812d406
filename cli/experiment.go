package cli

import (
	"context"
	"fmt"
	"io"
	"path/filepath"

	"github.com/prequel/prequel/engine"
	"github.com/prequel/prequel/engine/dataset"
	"github.com/prequel/prequel/engine/experiment"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/report"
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
	jobs := make([]*engine.Job, len(runs))
	for i, run := range runs {
		if jobs[i], err = cmd.prepare(ctx, run.Values, pool, tables); err != nil {
			return fmt.Errorf("%s: %w", run.Label, err)
		}
	}
	var all []experiment.Result
	for i, job := range jobs {
		name := fmt.Sprintf("run-%03d", i+1)
		c.sayf("%s of %d: %s", name, len(jobs), runs[i].Label)
		results, err := folder{filepath.Join(cmd.Out, name), cmd.File}.run(ctx, c, job, job.Episodes())
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		records, err := report.Records(results.Archive)
		if err != nil {
			return err
		}
		all, jobs[i] = append(all, experiment.Result{ID: name, Settings: settings.Encode(job.Settings), Records: records}), nil
	}
	comparison := experiment.Compare(all)
	for _, name := range experiment.Files() {
		if err := (folder{path: cmd.Out}).write(name, func(w io.Writer) error { return comparison.Write(w, name) }); err != nil {
			return err
		}
	}
	c.sayf("The comparison is in %s", filepath.Join(cmd.Out, "comparison.csv"))
	return nil
}
