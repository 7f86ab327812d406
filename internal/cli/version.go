package cli

import (
	"fmt"
	"runtime"

	"github.com/prequel/prequel/engine"
)

type versionCommand struct{}

func (versionCommand) Run(c console) error {
	_, err := fmt.Fprintf(c.out, "prequel %s, %s, %s\n", engine.Version(), runtime.Version(), engine.CodePath())
	return err
}
