package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/kerf-sh/kerf/internal/testbed/controlplane"
	"github.com/kerf-sh/kerf/internal/testbed/simcluster"
)

type demo struct {
	dashboardAddress string
	// stay is nil to stay until Ctrl-C.
	stay    *time.Duration
	cluster *simcluster.Cluster
}

func nodes() []simcluster.Node {
	zone := func(name string) map[string]string { return map[string]string{corev1.LabelTopologyZone: name} }
	return []simcluster.Node{
		{Name: "gpu-1", Cards: "4xH100-80GB", Labels: zone("east")},
		{Name: "gpu-2", Cards: "4xA100-40GB", Labels: zone("east")},
		{Name: "gpu-3", Cards: "4xA100-40GB", Labels: zone("west")},
		{Name: "gpu-4", Cards: "2xL40S", Labels: zone("west")},
		{Name: "gpu-5", Cards: "2xT4", Labels: zone("west")},
		{Name: "gpu-6", Cards: "1xH100-80GB:mig", Labels: zone("west")},
	}
}

func (d *demo) run(ctx context.Context) error {
	fmt.Println("Kerf's programs and the control plane are real. The cards, their load and the kubelets are SIMULATED.")
	tools, err := findTools()
	if err != nil {
		return err
	}
	fmt.Printf("Starting etcd, the API server, the controller manager, and Kerf on %d nodes...\n", len(nodes()))
	if d.cluster, err = simcluster.Start(ctx, simcluster.Options{Nodes: nodes(), ControllerManager: true}); err != nil {
		return err
	}
	defer func() {
		d.cluster.Stop()
		fmt.Println("\nThe demo has ended, and its files are removed.")
	}()
	shell, err := d.prepareShell(tools)
	if err != nil {
		return err
	}
	address, err := d.startDashboard(ctx, tools["kerf"])
	if err != nil {
		return err
	}
	pods, err := d.submitExamples(ctx)
	if err != nil {
		return err
	}
	if err := d.printPlacements(ctx, pods); err != nil {
		return err
	}
	fmt.Printf(invitation, address, shell)
	return d.wait(ctx)
}

const invitation = `
The dashboard is at %s

In another terminal:

  %s
  kerf top
  kerf top pods -A --idle
  kerf top queues
  kerf top by topology.kubernetes.io/zone
  kerf why -n sandbox large-model
  kerf why -n vision group/pretrain
  kerf why -n vision forgotten
  kerf doctor
  kerf drain gpu-1 2 --dry-run --force
  kerf cordon gpu-1 2
  kerf top cards gpu-1
  kerf uncordon gpu-1 2
  kerf top cards gpu-6
  kubectl run large --image=any --annotations=kerf.sh/card-models=L40S --overrides='{"spec":{"containers":[{"name":"main","image":"any","resources":{"limits":{"kerf.sh/vgpu-memory":"26Gi"}}}]}}'
  kerf simulate moves
  kubectl get podgroups,queues -A
  kubectl run mine --image=any --overrides='{"spec":{"containers":[{"name":"main","image":"any","resources":{"limits":{"kerf.sh/vgpu-memory":"2Gi"}}}]}}'
`

// submitExamples lets each file settle before the next, so that the same pods wait in every run.
func (d *demo) submitExamples(ctx context.Context) (pods []corev1.Pod, err error) {
	root, err := controlplane.Root()
	if err != nil {
		return nil, err
	}
	files, err := filepath.Glob(filepath.Join(root, "docs", "examples", "*.yaml"))
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		fmt.Println("Applying docs/examples/" + filepath.Base(file))
		if err := d.cluster.Apply(ctx, file); err != nil {
			return nil, err
		}
		if pods, err = d.cluster.Settle(ctx); err != nil {
			return nil, err
		}
	}
	return pods, nil
}

func (d *demo) wait(ctx context.Context) error {
	var over <-chan time.Time
	if d.stay != nil {
		over = time.After(*d.stay)
	} else {
		fmt.Println("\nCtrl-C ends the demo.")
	}
	select {
	case <-ctx.Done():
	case <-over:
	case <-d.cluster.Scheduler.Done():
		return errors.New("the scheduler has ended:\n" + d.cluster.Scheduler.Log())
	}
	return nil
}
