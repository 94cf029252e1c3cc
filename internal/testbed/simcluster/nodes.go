package simcluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/testbed/controlplane"
	"github.com/kerf-sh/kerf/internal/testbed/kubelet"
)

// A Node is a simulated machine with 64 CPUs and 512 GiB of memory.
type Node struct {
	Name string
	// Cards is as for the device plugin's --simulated-cards, such as "4xA100-40GB". Those in MIG mode are cut on demand.
	Cards  string
	Labels map[string]string
	// Registered says that the Node exists already, as an autoscaler's test provider makes it.
	Registered bool
}

// StartNode adds a machine to a running cluster. Neither it nor StopNode may be called while another goroutine uses Kubelets or Plugins.
func (c *Cluster) StartNode(ctx context.Context, node Node) error {
	// Numbered, not named, to keep the sockets' paths short.
	dir := filepath.Join(c.Dir, fmt.Sprint(len(c.Kubelets)))
	running, err := kubelet.Start(ctx, kubelet.Options{
		Client: c.Client, Node: node.Name, Labels: node.Labels, Registered: node.Registered, Dir: dir,
		Capacity: corev1.ResourceList{
			corev1.ResourceCPU: resource.MustParse("64"), corev1.ResourceMemory: resource.MustParse("512Gi"), corev1.ResourcePods: resource.MustParse("110"),
		},
	})
	if err != nil {
		return err
	}
	c.Kubelets[node.Name] = running
	config := filepath.Join(dir, "pools.yaml")
	if err := os.WriteFile(config, []byte("defaults: {mig: onDemand}"), 0o600); err != nil {
		return err
	}
	// No container is started, so there is nothing for the limiter to be loaded into.
	process, err := controlplane.StartProcess(filepath.Join(c.Dir, "kerf-device-plugin-"+node.Name+".log"), c.programs.plugin,
		"--kubeconfig", c.Kubeconfig, "--node-name", node.Name, "--simulated-cards", node.Cards, "--limiter=false", "--config", config,
		"--kubelet-dir", dir, "--state-dir", filepath.Join(dir, "state"), "--health-probe-bind-address=0")
	if err == nil {
		c.Plugins[node.Name] = process
	}
	return err
}

// StopNode turns a machine off. Its Node stays.
func (c *Cluster) StopNode(name string) {
	c.Plugins[name].Kill()
	c.Kubelets[name].Stop()
}

func (c *Cluster) awaitNode(ctx context.Context, name string) error {
	return c.Plugins[name].Await(ctx, func(ctx context.Context) error {
		node, err := c.Client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
		switch {
		case err != nil:
			return err
		case node.Annotations[api.AnnotationCards] == "" || node.Status.Allocatable.Name(api.ResourceNumber, resource.DecimalSI).IsZero():
			return errors.New("the node offers no cards yet")
		case len(node.Spec.Taints) > 0:
			return fmt.Errorf("the node has the taint %s", node.Spec.Taints[0].ToString())
		}
		return nil
	})
}
