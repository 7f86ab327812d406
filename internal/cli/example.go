package cli

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/prequel/prequel/engine"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/examples"
)

type exampleCommand struct {
	Name string `arg:"" optional:"" help:"The file to print, such as shop.csv or epidemic.model. Without it, all are listed."`
}

func (cmd exampleCommand) Run(ctx context.Context, c console) error {
	makers := exampleMakers()
	names := slices.Sorted(maps.Keys(makers))
	if cmd.Name == "" {
		_, err := fmt.Fprintln(c.out, strings.Join(names, "\n"))
		return err
	}
	maker, isKnown := makers[cmd.Name]
	if !isKnown {
		return fault.Invalidf("there is no example %s%s; prequel example lists them", fault.Quote(cmd.Name),
			fault.Suggest(cmd.Name, names))
	}
	content, err := maker(ctx)
	if err == nil {
		_, err = c.out.Write(content)
	}
	return err
}

// exampleMakers has the files of package examples, and the data of each preset that has its own.
func exampleMakers() map[string]func(context.Context) ([]byte, error) {
	makers := map[string]func(context.Context) ([]byte, error){}
	names, _ := fs.Glob(examples.Files, "*") // The pattern is sound.
	for _, name := range names {
		makers[name] = func(context.Context) ([]byte, error) { return examples.Files.ReadFile(name) }
	}
	for _, preset := range engine.Presets() {
		if preset.Data != nil {
			makers[preset.Name+".csv"] = preset.Data
		}
	}
	return makers
}
