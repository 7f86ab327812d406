package cli

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/prequel/prequel/engine"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/parallel"
)

type rerunCommand struct {
	Bundle  string `arg:"" help:"A job's bundle.zip."`
	Threads uint16 `placeholder:"N" help:"Threads to use (default: one for each core)."`
	Out     string `required:"" placeholder:"DIR" help:"The folder for the result files."`
	limitFlags
	programFlags
}

func (cmd rerunCommand) Run(ctx context.Context, c console) error {
	data, err := os.ReadFile(cmd.Bundle)
	if err != nil {
		return fault.Invalidf("%v", err)
	}
	bundle, err := engine.OpenBundle(data)
	if err != nil {
		return fmt.Errorf("%s: %w", cmd.Bundle, err)
	}
	bundle.Inputs.Registered = cmd.registered()
	job, err := engine.NewJob(bundle.Settings, bundle.Inputs, parallel.NewPool(int(cmd.Threads)))
	if err != nil {
		return err
	}
	if _, err := cmd.limits().Admit(ctx, job); err != nil {
		return err
	}
	theirs, ours := bundle.Provenance, job.Provenance()
	for _, pair := range [][3]string{
		{"data", theirs.DataSHA256, ours.DataSHA256}, {"version", theirs.Version, ours.Version},
		{"processor's code path", theirs.CodePath, ours.CodePath},
	} {
		if pair[1] != pair[2] {
			c.sayf("The %s differs: it was %s, and here it is %s. The results may then differ too.",
				pair[0], fault.Quote(pair[1]), fault.Quote(pair[2]))
		}
	}
	episodes := min(bundle.Episode, job.Episodes())
	results, err := runJob(ctx, c, job, episodes, folderFor(job, episodes, cmd.Out, []string{cmd.Bundle}))
	if err != nil {
		return err
	}
	differing, err := bundle.Differing(ctx, job, results)
	if err != nil {
		return err
	}
	if differing != nil {
		return fmt.Errorf("these tables differ from the bundle's: %s", strings.Join(differing, ", "))
	}
	c.sayf("Every table is the same as the bundle's, byte for byte.")
	return nil
}
