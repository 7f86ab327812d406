package cli

import (
	"context"

	"github.com/prequel/prequel/engine/amortize"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/simulate"
	"github.com/prequel/prequel/engine/table"
)

type simulateCommand struct {
	System  string `arg:"" optional:"" help:"lorenz96 or lorenz63."`
	Rows    int    `default:"12000" help:"Records of a system to print."`
	Formula string `placeholder:"FILE" help:"In place of a system: a model whose priors to draw data sets from."`
	Sets    int    `default:"100" help:"Data sets of a formula to print."`
	Like    string `placeholder:"FILE" help:"Data whose first data set gives them their rows, inputs and groups."`
	Seed    uint64 `default:"1" help:"Chooses the starting state, or the draws."`
}

func (cmd simulateCommand) Run(ctx context.Context, c console) error {
	if cmd.Formula != "" && cmd.System == "" {
		return cmd.writePrior(ctx, c)
	}
	system, isKnown := simulate.Systems[cmd.System]
	if !isKnown || cmd.Formula != "" {
		return fault.Invalidf("name one thing to simulate: lorenz96, lorenz63, or a model with --formula")
	}
	if cmd.Rows < 1 || cmd.Rows > table.MaxSteps {
		return fault.Invalidf("--rows must be from 1 to %d", table.MaxSteps)
	}
	return system.WriteCSV(ctx, c.out, cmd.Rows, random.Key(cmd.Seed))
}

func (cmd simulateCommand) writePrior(ctx context.Context, c console) error {
	if cmd.Sets < 1 || cmd.Sets > table.MaxSteps {
		return fault.Invalidf("--sets must be from 1 to %d", table.MaxSteps)
	}
	text, err := readFormula(cmd.Formula)
	var like []byte
	if err == nil && cmd.Like != "" {
		like, err = readInput(cmd.Like)
	}
	if err != nil {
		return err
	}
	return amortize.WritePrior(ctx, c.out, text, like, cmd.Sets, random.Key(cmd.Seed))
}
