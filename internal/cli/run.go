package cli

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/prequel/prequel/engine"
	"github.com/prequel/prequel/engine/amortize"
	"github.com/prequel/prequel/engine/control"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/kind"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/settings"
	"github.com/prequel/prequel/engine/table"
)

type runCommand struct {
	File        string      `arg:"" optional:"" help:"A file of observations. Without one, the preset generates its data."`
	Preset      string      `placeholder:"NAME" help:"Start from a preset's settings."`
	Experiment  string      `placeholder:"FILE.json" xor:"only" help:"Run a grid of settings and seeds, and compare them."`
	Settings    string      `placeholder:"FILE.json" help:"A file of settings, which override the preset's."`
	Set         assignments `sep:"none" placeholder:"KEY=VALUE" help:"A setting, which overrides the file's; may be repeated."`
	Formula     string      `placeholder:"FILE" xor:"formula" help:"A model to infer the parameters of, or with model=formula to forecast by; or the priors of your simulations."`
	Simulations string      `placeholder:"FILE" xor:"simulations" help:"Your own simulations, to train on."`
	From        string      `placeholder:"DIR" xor:"formula,simulations" help:"The results of a trained job, to answer the data sets in FILE with."`
	Rivals      []string    `sep:"none" placeholder:"FILE" help:"Other forecasts of the same data, to score beside the job's own; may be repeated."`
	Threads     uint16      `placeholder:"N" help:"Threads to use (default: one for each core)."`
	Out         string      `required:"" placeholder:"DIR" help:"The folder for the result files."`
	Only        []string    `placeholder:"NAME" xor:"only" help:"Write only these result files, which is quicker; may be repeated."`
	limitFlags
	programFlags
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
	job, estimate, err := cmd.prepare(ctx, c, values, pool, map[string]*table.Table{})
	if err != nil {
		return err
	}
	out := folderFor(job, job.Episodes(), cmd.Out, cmd.inputs())
	if cmd.Only != nil {
		out.written = slices.Compact(slices.Sorted(slices.Values(cmd.Only)))
		files := job.FilesAfter(job.Episodes())
		for _, name := range cmd.Only {
			if _, err := files.Find(name); err != nil {
				return err
			}
		}
	}
	if err := out.check(); err != nil {
		return err
	}
	c.sayf("This should take %s.", estimate.InWords(pool.Size()))
	known := job.Settings.Links().Known
	isAsked := values["known"] != nil || values["find_known"] != nil
	if known != nil && !isAsked && job.Settings.Preset == "" && !job.Settings.Own.Has("formula") {
		c.sayf("Took %s as known in advance, since the last rows give only their values. "+
			"To overrule that, set targets.",
			fault.List(known))
	}
	results, err := runJob(ctx, c, job, job.Episodes(), out)
	if err != nil {
		return err
	}
	verdict, err := job.Verdict(results)
	if err != nil {
		return err
	}
	for _, sentence := range verdict {
		c.sayf("%s", sentence)
	}
	c.sayf("The results are in %s", cmd.Out)
	return nil
}

// values lays the flags' settings over a base.
func (cmd runCommand) values(base settings.Values) (settings.Values, error) {
	var file settings.Values
	flags := map[string]string{"preset": cmd.Preset}
	if len(cmd.Environment) == 1 && cmd.Preset+cmd.Settings+cmd.Experiment+cmd.File+cmd.Formula == "" {
		flags["environment"], _, _ = strings.Cut(cmd.Environment[0], "=")
	}
	if len(cmd.Forecaster) == 1 && cmd.Preset+cmd.Settings+cmd.Experiment+cmd.From == "" {
		flags["forecaster"], _, _ = strings.Cut(cmd.Forecaster[0], "=")
	}
	if cmd.Simulations != "" {
		flags["kind"] = amortize.Kind.Name
	} else if cmd.From != "" {
		flags["kind"] = amortize.InferKind.Name
	}
	if cmd.Formula != "" {
		text, err := readFormula(cmd.Formula)
		if err != nil {
			return nil, err
		}
		flags["formula"] = text
	}
	maps.DeleteFunc(flags, func(_, value string) bool { return value == "" })
	if cmd.Settings != "" {
		data, err := readInput(cmd.Settings)
		if err != nil {
			return nil, err
		}
		file, err = settings.Parse(data)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", cmd.Settings, err)
		}
	}
	set, err := cmd.Set.values()
	return settings.Merge(base, file, settings.Encode(flags), set), err
}

// prepare reads the data once for each way of reading it, and keeps it in tables.
func (cmd runCommand) prepare(
	ctx context.Context, c console, values settings.Values, pool *parallel.Pool, tables map[string]*table.Table,
) (job *engine.Job, estimate engine.Estimate, err error) {
	s, err := cmd.parse(values)
	if err != nil {
		return nil, estimate, err
	}
	inputs, err := cmd.read(ctx, s, tables)
	if err != nil {
		return nil, estimate, err
	}
	job, err = engine.NewJob(s, inputs, pool)
	if err == nil && cmd.File == "" {
		job, err = job.WithPresetRival(ctx, pool)
	}
	if err != nil {
		return nil, estimate, err
	}
	for _, path := range cmd.Rivals {
		if job, err = addRivals(c, job, path); err != nil {
			return nil, estimate, fmt.Errorf("%s: %w", path, err)
		}
	}
	estimate, err = cmd.limits().Admit(ctx, job)
	return job, estimate, err
}

func addRivals(c console, job *engine.Job, path string) (*engine.Job, error) {
	file, err := readInput(path)
	if err != nil {
		return nil, err
	}
	name, folder := filepath.Base(path), filepath.Base(filepath.Dir(path))
	if slices.Contains([]string{"backtest.csv", "cross_validation.csv", "forecast.csv"}, name) && folder != "." {
		name = folder + ".csv" // They are one job's.
	}
	job, reading, err := job.WithRivals(ingest.Upload{File: file, Name: name})
	for _, note := range reading.Notes {
		c.sayf("%s: %s", path, note.Text)
	}
	return job, err
}

func (cmd runCommand) parse(values settings.Values) (engine.Settings, error) {
	s, err := engine.ParseSettings(values)
	switch {
	case err != nil:
		return s, err
	case cmd.File == "" && s.Dataset != "":
		return s, fault.Invalidf("dataset names data on a server; give its file as FILE")
	case cmd.Simulations == "" && s.Links().SimulationData != "":
		return s, fault.Invalidf("simulation_data names data on a server; give its file with --simulations")
	case cmd.File != "" && !s.ReadsData():
		return s, fault.Invalidf("a %s job gathers its own data, and takes no FILE", s.Kind)
	}
	return s.Standalone(), nil
}

func (cmd runCommand) read(
	ctx context.Context, s engine.Settings, tables map[string]*table.Table,
) (in kind.Inputs, err error) {
	in.Registered = cmd.registered(control.Hopper) // Whoever runs a preset here is the operator.
	if !s.ReadsData() {
		return in, nil
	}
	in.Attachment, err = cmd.attachment()
	if err != nil {
		return in, err
	}
	var example ingest.Upload
	if cmd.File == "" {
		example, err = s.Example(ctx, in.Attachment)
		if err != nil {
			return in, err
		}
	}
	config := s.ReadConfig(in.Attachment)
	key := fmt.Sprintf("%#v %x", config, sha256.Sum256(example.File))
	if tables[key] == nil {
		tables[key], err = cmd.table(config, example.File)
	}
	in.Table = tables[key]
	return in, err
}

// table reads FILE or, without one, a generated file.
func (cmd runCommand) table(config ingest.ReadConfig, file []byte) (data *table.Table, err error) {
	if cmd.File != "" {
		file, err = readInput(cmd.File)
		if err != nil {
			return nil, err
		}
	}
	data, err = config.Read(ingest.Upload{File: file})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", cmp.Or(cmd.File, "the generated data"), err)
	}
	return data, nil
}

// inputs are the paths of the data that the job reads.
func (cmd runCommand) inputs() []string {
	if cmd.From != "" {
		return []string{cmd.File, cmd.networkPath()}
	}
	return append([]string{cmd.File, cmd.Simulations}, cmd.Rivals...)
}

func (cmd runCommand) networkPath() string {
	if filepath.Ext(cmd.From) == ".json" {
		return cmd.From
	}
	return filepath.Join(cmd.From, kind.NetworkFile)
}

func (cmd runCommand) attachment() (a kind.Attachment, err error) {
	if cmd.Simulations != "" {
		a.Simulations = make([]ingest.Upload, 1)
		a.Simulations[0].File, err = readInput(cmd.Simulations)
	}
	if cmd.From != "" {
		a.Network, err = readInput(cmd.networkPath())
	}
	return a, err
}
