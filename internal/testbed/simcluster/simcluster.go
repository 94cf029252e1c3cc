// Package simcluster runs Kerf's real programs on a real control plane, with no root and no GPU.
// Only the cards, their load and the kubelets are simulated.
package simcluster

import (
	"context"
	"fmt"
	"testing"

	"github.com/go-logr/logr"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/kerf-sh/kerf/internal/testbed/controlplane"
	"github.com/kerf-sh/kerf/internal/testbed/kubelet"
)

// Options say what the cluster has.
type Options struct {
	Nodes []Node
	// ControllerManager makes Jobs and Deployments work.
	ControllerManager bool
	// SchedulerFlags and MonitorFlags come after the usual ones.
	SchedulerFlags, MonitorFlags []string
	// ChartValues are as for helm's --set. Only those of admission and the dialects have an effect.
	ChartValues []string
}

// A Cluster is a control plane with a scheduler and its webhook, one monitor, and a kubelet and device plugin for each node.
type Cluster struct {
	*controlplane.ControlPlane
	Client kubernetes.Interface
	// MonitorURL serves /metrics and /usage, and SchedulerURL /metrics.
	MonitorURL, SchedulerURL string
	Scheduler, Monitor       *controlplane.Process
	// Kubelets and Plugins are by node name.
	Kubelets map[string]*kubelet.Kubelet
	Plugins  map[string]*controlplane.Process

	programs    programs
	chartValues []string
}

// Start returns once a pod that asks for a card would be admitted, placed and run. The context bounds only the start.
func Start(ctx context.Context, options Options) (*Cluster, error) {
	// Its clients are used below, and print a stack trace if nobody has chosen a logger within 30 seconds.
	log.SetLogger(logr.Discard())
	programs, err := buildPrograms()
	if err != nil {
		return nil, err
	}
	plane, err := controlplane.Start(ctx, controlplane.Options{ControllerManager: options.ControllerManager})
	if err != nil {
		return nil, err
	}
	c := &Cluster{ControlPlane: plane, programs: programs, Kubelets: map[string]*kubelet.Kubelet{}, Plugins: map[string]*controlplane.Process{}}
	if err := c.start(ctx, options); err != nil {
		c.Stop()
		return nil, fmt.Errorf("starting the simulated cluster: %w", err)
	}
	return c, nil
}

// ForTest starts a cluster that stops when the test ends.
func ForTest(t testing.TB, options Options) *Cluster {
	t.Helper()
	c, err := Start(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Stop)
	return c
}

func (c *Cluster) start(ctx context.Context, options Options) (err error) {
	c.chartValues = options.ChartValues
	if c.Client, err = kubernetes.NewForConfig(c.Config); err != nil {
		return err
	}
	for _, node := range options.Nodes {
		if err := c.StartNode(ctx, node); err != nil {
			return err
		}
	}
	if err := c.startScheduler(ctx, options.SchedulerFlags); err != nil {
		return err
	}
	for _, node := range options.Nodes {
		if err := c.awaitNode(ctx, node.Name); err != nil {
			return err
		}
	}
	return c.startMonitor(ctx, options.MonitorFlags)
}

// Stop ends everything and removes Dir. It may be called more than once.
func (c *Cluster) Stop() {
	for _, plugin := range c.Plugins {
		plugin.Kill()
	}
	for _, node := range c.Kubelets {
		node.Stop()
	}
	c.ControlPlane.Stop()
}

// Apply runs `kubectl apply` on a file or a folder.
func (c *Cluster) Apply(ctx context.Context, path string) error {
	_, err := c.Kubectl(ctx, "", "apply", "--server-side", "--filename", path)
	return err
}
