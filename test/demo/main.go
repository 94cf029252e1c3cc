// Command demo runs Kerf on a simulated cluster, submits docs/examples, and stays up for the user's own pods.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"
)

func main() {
	var d demo
	flag.StringVar(&d.dashboardAddress, "dashboard-address", "127.0.0.1:0", "loopback `address` of the dashboard; port 0 takes any that is free")
	flag.Func("exit-after", "end by itself this `duration` after the workload has settled, such as 0s or 5m (default: at Ctrl-C)", func(text string) error {
		stay, err := time.ParseDuration(text)
		d.stay = &stay
		return err
	})
	flag.Parse()
	if flag.NArg() > 0 {
		fmt.Fprintf(os.Stderr, "demo: %q is not a flag\n", flag.Arg(0))
		os.Exit(2)
	}
	if err := runUntilInterrupted(&d); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

// runUntilInterrupted also cleans up when the terminal is closed, or when what reads the output has gone.
func runUntilInterrupted(d *demo) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	signal.Ignore(syscall.SIGPIPE)
	if err := d.run(ctx); ctx.Err() == nil {
		return err
	}
	return nil
}
