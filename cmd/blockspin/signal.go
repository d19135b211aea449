package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"
)

// shutdownTimeout is how long a command may take after a signal to write checkpoints and remove temporary files.
const shutdownTimeout = 30 * time.Second

// needsShutdown is set once a command has state to save or to remove. Until then a signal ends the process at once,
// whatever it is reading or waiting for.
var needsShutdown atomic.Bool

// handleSignals returns a context that SIGINT and SIGTERM cancel. A second signal kills the process.
func handleSignals() context.Context {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, func() {
		stop()
		if needsShutdown.Load() {
			time.Sleep(shutdownTimeout)
		}
		fmt.Fprintln(os.Stderr, "interrupted")
		os.Exit(exitFailed)
	})
	return ctx
}
