// Command driftgate gates CI and deployments on one question: is this LLM
// endpoint still the backend that was approved, and does it bill honestly?
//
// It exits 0 when every target is admitted, 1 when one is rejected, 2 on a usage
// error and 3 when it could not tell.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal ends the windows so that reports get written. A second one kills.
	context.AfterFunc(ctx, stop)
	// A reader that closes the pipe early must not turn the decision into a signal.
	signal.Ignore(syscall.SIGPIPE)
	os.Exit(run(ctx, os.Args, os.Stdin, os.Stdout, os.Stderr))
}
