// Package kubelet is a stand-in for the kubelet that needs no root and starts no containers.
//
// Towards a device plugin it behaves as the real one does: it takes the registration, follows ListAndWatch,
// serves PodResources, admits one pod at a time through Allocate, and calls PreStartContainer.
// Towards the API server it keeps a node Ready, reports its pods as running, and finishes their deletion.
package kubelet

import (
	"context"
	"net"
	"os"
	"path/filepath"
	"sync"

	"github.com/go-logr/logr"
	"google.golang.org/grpc"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	deviceplugin "k8s.io/kubelet/pkg/apis/deviceplugin/v1beta1"
	podresources "k8s.io/kubelet/pkg/apis/podresources/v1"
)

// AnnotationRunFor makes a pod succeed after a duration such as "90s". Other pods run until they are deleted.
const AnnotationRunFor = "simulated.kerf.sh/run-for"

// Options describe the node.
type Options struct {
	Client kubernetes.Interface
	Node   string
	Labels map[string]string
	// Registered says that the Node exists already, as an autoscaler's test provider makes it.
	Registered bool
	// Capacity is the node's CPU, memory and pods.
	Capacity corev1.ResourceList
	// Dir stands for /var/lib/kubelet. Keep it short: a socket's path has room for about 100 bytes.
	Dir string
}

// A Kubelet is one running node.
type Kubelet struct {
	options Options
	devices *deviceManager
	servers []*grpc.Server
	cancel  context.CancelFunc
	running sync.WaitGroup
}

// Start registers the node and serves it until Stop. The context bounds only the start.
func Start(ctx context.Context, options Options) (*Kubelet, error) {
	// client-go would log as an error each request that Stop cuts short.
	lifetime, cancel := context.WithCancel(logr.NewContext(context.WithoutCancel(ctx), logr.Discard()))
	k := &Kubelet{options: options, cancel: cancel, devices: newDeviceManager()}
	if err := k.start(ctx, lifetime); err != nil {
		k.Stop()
		return nil, err
	}
	return k, nil
}

func (k *Kubelet) start(ctx, lifetime context.Context) error {
	if err := k.registerNode(ctx); err != nil {
		return err
	}
	plugins := &registry{dir: filepath.Join(k.options.Dir, "device-plugins"), devices: k.devices, lifetime: lifetime}
	if err := k.serve(plugins.dir, &deviceplugin.Registration_ServiceDesc, plugins); err != nil {
		return err
	}
	lister := podResourcesLister{devices: k.devices}
	if err := k.serve(filepath.Join(k.options.Dir, "pod-resources"), &podresources.PodResourcesLister_ServiceDesc, lister); err != nil {
		return err
	}
	pods, err := newPodRunner(k.options, k.devices)
	if err != nil {
		return err
	}
	k.running.Go(func() { k.keepNodeReady(lifetime) })
	k.running.Go(func() { pods.run(lifetime) })
	return nil
}

func (k *Kubelet) serve(dir string, description *grpc.ServiceDesc, service any) error {
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return err
	}
	listener, err := net.Listen("unix", filepath.Join(dir, "kubelet.sock"))
	if err != nil {
		return err
	}
	server := grpc.NewServer()
	server.RegisterService(description, service)
	k.servers = append(k.servers, server)
	k.running.Go(func() { _ = server.Serve(listener) })
	return nil
}

// Stop returns once the kubelet has ended. The node stays in the cluster.
func (k *Kubelet) Stop() {
	k.cancel()
	for _, server := range k.servers {
		server.Stop()
	}
	k.running.Wait()
}

// Environment returns the variables that the device plugin gave a container of an admitted, unfinished pod.
func (k *Kubelet) Environment(pod *corev1.Pod, container string) map[string]string {
	return k.devices.environment(pod.UID, container)
}
