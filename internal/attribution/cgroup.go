package attribution

import (
	"iter"
	"strings"

	"k8s.io/apimachinery/pkg/types"
)

// A place is a pod's cgroup, and the container's below it if there is one.
type place struct {
	podUID      types.UID
	containerID string
}

// places yields the pod cgroups named in a /proc/PID/cgroup file, outermost first.
// Version 2 has one line and version 1 a line for each controller. Nothing above the pod is looked at,
// since the kubelet's cgroup root varies, and a reader in a cgroup namespace sees ".." in its stead.
func places(file string) iter.Seq[place] {
	return func(yield func(place) bool) {
		for line := range strings.Lines(file) {
			fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
			if len(fields) < 3 {
				continue
			}
			steps := strings.Split(fields[2], "/")
			for i, step := range steps {
				// Without systemd's help, containerd writes SLICE:cri-containerd:ID as one step.
				step, child, joined := strings.Cut(step, ":")
				uid, ok := podUID(step)
				if !ok {
					continue
				}
				if !joined && i+1 < len(steps) {
					child = steps[i+1]
				}
				if !yield(place{uid, containerID(child)}) {
					return
				}
			}
		}
	}
}

// podUID reads cgroupfs's podUID, or systemd's kubepods-QOS-podUID.slice, where dashes are underscores.
func podUID(step string) (types.UID, bool) {
	if slice, ok := strings.CutSuffix(step, ".slice"); ok {
		step = strings.ReplaceAll(slice[strings.LastIndexByte(slice, '-')+1:], "_", "-")
	}
	uid, ok := strings.CutPrefix(step, "pod")
	return types.UID(uid), ok && uid != ""
}

// containerID reads ID, RUNTIME-ID, RUNTIME-ID.scope or RUNTIME:ID.
func containerID(step string) string {
	step = strings.TrimSuffix(step, ".scope")
	return step[strings.LastIndexAny(step, "-:")+1:]
}
