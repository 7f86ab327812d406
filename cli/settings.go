package cli

import (
	"fmt"

	"github.com/prequel/prequel/engine"
	"github.com/prequel/prequel/engine/settings"
)

type settingsCommand struct {
	Kind string `arg:"" optional:"" enum:"assimilate" default:"assimilate" help:"The kind of job."`
}

func (settingsCommand) Run(c console) error {
	for _, key := range settings.Keys[engine.Settings]() {
		if _, err := fmt.Fprintf(c.out, "%s\n    %s\n    Takes %s. Default: %s.\n", key.Name, key.Doc, key.Allowed(), key.DefaultInWords()); err != nil {
			return err
		}
	}
	return nil
}
