package simcluster

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/kerf-sh/kerf/internal/testbed/controlplane"
	"github.com/kerf-sh/kerf/internal/testbed/webhook"
)

// programs are the paths of Kerf's servers.
type programs struct{ scheduler, plugin, monitor string }

func buildPrograms() (p programs, err error) {
	if p.scheduler, err = controlplane.Program("kerf-scheduler"); err != nil {
		return p, err
	}
	if p.plugin, err = controlplane.Program("kerf-device-plugin"); err != nil {
		return p, err
	}
	p.monitor, err = controlplane.Program("kerf-monitor")
	return p, err
}

func (c *Cluster) startScheduler(ctx context.Context, extra []string) error {
	port, err := controlplane.ReservePort()
	if err != nil {
		return err
	}
	admission, err := webhook.Install(ctx, c.Config, port, c.chartValues...)
	if err != nil {
		return err
	}
	address, err := reserveAddress()
	if err != nil {
		return err
	}
	flags := []string{"--kubeconfig", c.Kubeconfig, "--leader-elect-namespace", webhook.Namespace, "--metrics-bind-address", address, "--health-probe-bind-address=0"}
	if c.Scheduler, err = c.Run(c.programs.scheduler, slices.Concat(flags, admission, extra)...); err != nil {
		return err
	}
	c.SchedulerURL = "http://" + address
	if err := c.Scheduler.Await(ctx, answers(c.SchedulerURL+"/metrics")); err != nil {
		return err
	}
	if err := webhook.Await(ctx, c.Config); err != nil {
		return fmt.Errorf("%w\n%s", err, c.Scheduler.Log())
	}
	return nil
}

// RestartScheduler stops the scheduler and starts another, with these flags in place of Options.SchedulerFlags.
func (c *Cluster) RestartScheduler(ctx context.Context, flags ...string) error {
	c.Scheduler.Stop()
	return c.startScheduler(ctx, flags)
}

func (c *Cluster) startMonitor(ctx context.Context, extra []string) error {
	address, err := reserveAddress()
	if err != nil {
		return err
	}
	flags := []string{"--kubeconfig", c.Kubeconfig, "--simulate", "--node-name=*", "--bind-address", address}
	if c.Monitor, err = c.Run(c.programs.monitor, append(flags, extra...)...); err != nil {
		return err
	}
	c.MonitorURL = "http://" + address
	return c.Monitor.Await(ctx, answers(c.MonitorURL+"/readyz"))
}

func reserveAddress() (string, error) {
	port, err := controlplane.ReservePort()
	return fmt.Sprintf("127.0.0.1:%d", port), err
}

func answers(url string) func(context.Context) error {
	return func(ctx context.Context) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
		if err != nil {
			return err
		}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return fmt.Errorf("%s answers %s", url, response.Status)
		}
		return nil
	}
}
