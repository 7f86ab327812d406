package cli

import (
	"context"
	"fmt"

	"github.com/prequel/prequel/engine"
	"github.com/prequel/prequel/engine/dataset"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/engine/settings"
)

type runCommand struct {
	File       string      `arg:"" optional:"" help:"A file of observations. Without one, the preset generates its data."`
	Preset     string      `placeholder:"NAME" help:"Start from a preset's settings."`
	Experiment string      `placeholder:"FILE.json" help:"Run a grid of settings and seeds, and compare them."`
	Settings   string      `placeholder:"FILE.json" help:"A file of settings, which override the preset's."`
	Set        assignments `sep:"none" placeholder:"KEY=VALUE" help:"A setting, which overrides the file's; may be repeated."`
	Threads    uint16      `placeholder:"N" help:"Threads to use (default: one for each core)."`
	Out        string      `required:"" placeholder:"DIR" help:"The folder for the result files."`
	limitFlags
}

func (cmd runCommand) Run(ctx context.Context, c console) error {
	if cmd.Experiment != "" {
		return cmd.runExperiment(ctx, c)
	}
	values, err := cmd.values(nil)
	if err != nil {
		return err
	}
	pool := parallel.NewPool(int(cmd.Threads))
	job, err := cmd.prepare(ctx, values, pool, map[string]*dataset.Table{})
	if err != nil {
		return err
	}
	c.sayf("This should take %s.", job.Estimate().InWords(pool.Size()))
	results, err := folder{cmd.Out, cmd.File}.run(ctx, c, job, job.Episodes())
	if err != nil {
		return err
	}
	if err := sayVerdict(c, results); err != nil {
		return err
	}
	c.sayf("The results are in %s", cmd.Out)
	return nil
}

// values lays the flags' settings over a base.
func (cmd runCommand) values(base settings.Values) (settings.Values, error) {
	var preset, file settings.Values
	if cmd.Preset != "" {
		preset = settings.Values{"preset": settings.Literal(cmd.Preset)}
	}
	if cmd.Settings != "" {
		data, err := readInput(cmd.Settings)
		if err != nil {
			return nil, err
		}
		if file, err = settings.Parse(data); err != nil {
			return nil, fmt.Errorf("%s: %w", cmd.Settings, err)
		}
	}
	set, err := cmd.Set.values()
	return settings.Merge(base, preset, file, set), err
}

// prepare reads the data once for each set of reading options, and keeps it in tables.
func (cmd runCommand) prepare(ctx context.Context, values settings.Values, pool *parallel.Pool, tables map[string]*dataset.Table) (*engine.Job, error) {
	s, err := engine.ParseSettings(values)
	if err != nil {
		return nil, err
	} else if cmd.File == "" && s.Dataset != "" {
		return nil, fault.Invalidf("dataset names data on a server; give its file as FILE")
	}
	s.Dataset, s.Follow = "", false
	key := fmt.Sprintf("%#v", s.Options)
	if tables[key] == nil {
		if tables[key], err = cmd.table(ctx, s); err != nil {
			return nil, err
		}
	}
	job, err := engine.NewJob(s, tables[key], pool)
	if err != nil {
		return nil, err
	}
	return job, cmd.limits().Check(job.Estimate())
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
