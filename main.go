// Prequel keeps a probabilistic forecaster up to date as observations arrive.
package main

//go:generate go run ./internal/settingsdoc docs/reference/settings.md

import (
	"context"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/prequel/prequel/internal/cli"
)

func main() {
	debug.SetGCPercent(70) // Reading a large file keeps much alive, and the usual 100 would let the heap double that.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second Ctrl-C ends the process at once.
	os.Exit(cli.Main(ctx, os.Args[1:], os.Stdout, os.Stderr))
}
