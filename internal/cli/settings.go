package cli

import (
	"fmt"

	"github.com/prequel/prequel/engine"
)

type settingsCommand struct {
	Kind string `arg:"" optional:"" enum:"${kinds}" default:"${first_kind}" help:"The kind of job."`
}

func (cmd settingsCommand) Run(c console) error {
	for _, key := range engine.Keys(cmd.Kind) {
		_, err := fmt.Fprintf(c.out, "%s\n    %s\n    Takes %s. Default: %s.\n",
			key.Name, key.Doc, key.Allowed(), key.DefaultInWords())
		if err != nil {
			return err
		}
	}
	return nil
}
