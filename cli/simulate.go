package cli

import (
	"context"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/simulate"
)

type simulateCommand struct {
	System string `arg:"" enum:"lorenz96,lorenz63" help:"lorenz96 or lorenz63."`
	Rows   int    `default:"12000" help:"Records to print."`
	Seed   uint64 `default:"1" help:"Chooses the starting state."`
}

func (cmd simulateCommand) Run(ctx context.Context, c console) error {
	if cmd.Rows < 1 || cmd.Rows > ingest.MaxRows {
		return fault.Invalidf("--rows must be from 1 to %d", ingest.MaxRows)
	}
	return simulate.Systems[cmd.System].WriteCSV(ctx, c.out, cmd.Rows, random.Key(cmd.Seed))
}
