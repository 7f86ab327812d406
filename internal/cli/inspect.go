package cli

import (
	"encoding/json"

	"github.com/prequel/prequel/engine"
)

type inspectCommand struct {
	File string      `arg:"" help:"A file of observations."`
	Set  assignments `sep:"none" placeholder:"KEY=VALUE" help:"A reading option; may be repeated."`
}

func (cmd inspectCommand) Run(c console) error {
	values, err := cmd.Set.values()
	if err != nil {
		return err
	}
	s, err := engine.ParseSettings(values)
	if err != nil {
		return err
	}
	table, err := readTable(cmd.File, s.Options)
	if err != nil {
		return err
	}
	encoder := json.NewEncoder(c.out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(table.Summary)
}
