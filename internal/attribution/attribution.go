// Package attribution tells which pod and container a host process belongs to, from its cgroup.
// NVML knows processes only by host PID, and the cgroup is the one link that a process cannot drop.
package attribution

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

var (
	// ErrNoProcess marks a PID that has ended, or that lies outside the proc file system's PID namespace.
	ErrNoProcess = errors.New("no such process")
	// ErrNoPod marks a process that is in none of the index's pods.
	ErrNoPod = errors.New("the process belongs to no pod")
)

// An Owner is the container in which a process runs.
type Owner struct {
	PodUID         types.UID
	Namespace, Pod string
	// Container is empty in a pod of several containers, until the kubelet reports the new container's ID.
	Container string
}

// An Index finds owners among one node's pods. It never changes, so goroutines may share it.
// It keeps nothing by PID, as PIDs are reused.
type Index struct {
	procRoot    string
	byPod       map[types.UID]Owner
	byContainer map[string]Owner
}

// NewIndex indexes pods by their metadata, their containers' names and their containers' statuses.
// procRoot is where the host's /proc is mounted.
func NewIndex(procRoot string, pods []*corev1.Pod) *Index {
	index := &Index{procRoot, map[types.UID]Owner{}, map[string]Owner{}}
	for _, pod := range pods {
		index.add(pod)
	}
	return index
}

func (x *Index) add(pod *corev1.Pod) {
	owner := Owner{PodUID: pod.UID, Namespace: pod.Namespace, Pod: pod.Name}
	if len(pod.Spec.Containers) == 1 && len(pod.Spec.InitContainers)+len(pod.Spec.EphemeralContainers) == 0 {
		owner.Container = pod.Spec.Containers[0].Name
	}
	x.byPod[pod.UID] = owner
	// A static pod's cgroup carries the UID that the kubelet gave it, not its mirror's.
	if static, ok := pod.Annotations[corev1.MirrorPodAnnotationKey]; ok {
		x.byPod[types.UID(static)] = owner
	}
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses, pod.Status.EphemeralContainerStatuses) {
		if _, id, ok := strings.Cut(status.ContainerID, "://"); ok && id != "" {
			owner.Container = status.Name
			x.byContainer[id] = owner
		}
	}
}

// Owner returns the container of the process with this host PID.
func (x *Index) Owner(pid int) (Owner, error) {
	file, err := os.ReadFile(filepath.Join(x.procRoot, strconv.Itoa(pid), "cgroup"))
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ESRCH) {
		return Owner{}, ErrNoProcess
	}
	if err != nil {
		return Owner{}, fmt.Errorf("finding the container of process %d: %w", pid, err)
	}
	// The outermost known pod wins: a container may name the cgroups below its own as it likes.
	for place := range places(string(file)) {
		pod, known := x.byPod[place.podUID]
		if !known {
			continue
		}
		if container, ok := x.byContainer[place.containerID]; ok && container.PodUID == pod.PodUID {
			return container, nil
		}
		return pod, nil
	}
	return Owner{}, ErrNoPod
}
