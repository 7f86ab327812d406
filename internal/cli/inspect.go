package cli

import (
	"encoding/json"

	"github.com/prequel/prequel/engine"
	"github.com/prequel/prequel/engine/ingest/schema"
	"github.com/prequel/prequel/engine/table"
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
	d, err := readDataset(cmd.File, s.Options)
	if err != nil {
		return err
	}
	encoder := json.NewEncoder(c.out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(struct {
		table.Summary
		Schema *schema.Schema `json:"schema"`
	}{d.Summary, d.Schema()})
}
