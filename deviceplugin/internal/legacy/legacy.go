// Package legacy keeps serving another system's resource name, after its plugin has left, to the pods
// that still hold it. Without a plugin their containers could not restart, and a restarted kubelet would reject them.
package legacy

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	pluginapi "k8s.io/kubelet/pkg/apis/deviceplugin/v1beta1"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/deviceplugin/internal/cluster"
	"github.com/kerf-sh/kerf/deviceplugin/internal/kubelet"
)

const (
	interval    = time.Second
	callTimeout = 10 * time.Second
)

// A Resource serves one old name, with exactly the device IDs that are held, so that none is ever free.
type Resource struct {
	kubelet.DeviceList

	Name    corev1.ResourceName
	Kubelet kubelet.Dir
	View    *cluster.View
}

// Run serves the name whenever pods hold it and no other plugin does, until the context ends.
func (r *Resource) Run(ctx context.Context) {
	for r.await(ctx, r.abandoned) {
		slog.Info("Taking over a resource for the pods that hold it", "resource", r.Name)
		serving, stop := context.WithCancel(ctx)
		var endpoint sync.WaitGroup
		endpoint.Go(func() { (&kubelet.Endpoint{Dir: r.Kubelet, Resource: r.Name, Plugin: r}).Serve(serving) })
		if r.await(ctx, r.released) {
			slog.Info("No pod holds the resource any more", "resource", r.Name)
		}
		stop()
		endpoint.Wait()
	}
}

// await reports whether the condition came true before the context ended. An error counts as not yet.
func (r *Resource) await(ctx context.Context, condition func(context.Context) (bool, error)) bool {
	return wait.PollUntilContextCancel(ctx, interval, true, func(ctx context.Context) (bool, error) {
		ctx, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		met, err := condition(ctx)
		return met && err == nil, nil
	}) == nil && ctx.Err() == nil
}

func (r *Resource) abandoned(ctx context.Context) (bool, error) {
	if released, err := r.released(ctx); released || err != nil {
		return false, err
	}
	healthy, err := r.Kubelet.Healthy(ctx)
	return len(healthy[r.Name]) == 0, err
}

// released brings the device list up to date, and reports whether it is empty.
func (r *Resource) released(ctx context.Context) (bool, error) {
	ids, err := r.held(ctx)
	if err != nil {
		return false, err
	}
	r.Set(ids)
	return len(ids) == 0, nil
}

func (r *Resource) held(ctx context.Context) ([]string, error) {
	synced, holders := r.View.Synced(), sets.New[types.UID]()
	for _, pod := range r.View.Pods() {
		if r.askedForBy(pod) {
			holders.Insert(pod.UID)
		}
	}
	if synced && len(holders) == 0 {
		return nil, nil
	}
	var ids []string
	if entries, err := r.Kubelet.Checkpoint(); err == nil {
		for _, entry := range entries {
			if entry.Resource == r.Name && (!synced || holders.Has(entry.PodUID)) {
				ids = append(ids, entry.IDs...)
			}
		}
		return ids, nil
	}
	// The list is second best: it leaves out init containers, and is empty in a kubelet that has just started.
	pods, err := r.Kubelet.Pods(ctx)
	for _, pod := range pods {
		for _, devices := range pod.Containers {
			ids = append(ids, devices[r.Name]...)
		}
	}
	return ids, err
}

func (r *Resource) askedForBy(pod *corev1.Pod) bool {
	for container := range api.Containers(pod) {
		if _, ok := container.Resources.Limits[r.Name]; ok {
			return true
		}
	}
	return false
}

// GetDevicePluginOptions implements the device plugin API.
func (*Resource) GetDevicePluginOptions(context.Context, *pluginapi.Empty) (*pluginapi.DevicePluginOptions, error) {
	return &pluginapi.DevicePluginOptions{}, nil
}

// Allocate refuses: the kubelet replays the old plugin's answers by itself, and asks only for a new pod.
func (r *Resource) Allocate(context.Context, *pluginapi.AllocateRequest) (*pluginapi.AllocateResponse, error) {
	return nil, status.Errorf(codes.FailedPrecondition,
		"this node has moved to Kerf, and serves %s only to pods that were already running: create the pod again, through Kerf's admission", r.Name)
}
