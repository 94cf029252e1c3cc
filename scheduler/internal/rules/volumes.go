package rules

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
)

// Volumes are the claims of one pod, matched to volumes on one node but not yet bound to them.
type Volumes struct {
	plugin fwk.Plugin
	cycle  *cycle
	node   string
	err    error
}

func usesClaims(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.PersistentVolumeClaim != nil || v.Ephemeral != nil })
}

func (r *Rules) reserveVolumes(pod *corev1.Pod, node string) *Volumes {
	// The plugin expects the pod to name its node from here on.
	pod = new(*pod)
	pod.Spec.NodeName = node
	v := &Volumes{plugin: r.plugins.volumes.FilterPlugin, cycle: r.newCycle(pod, []filter{r.plugins.volumes}), node: node}
	if refusal := v.cycle.Reject(node); refusal != "" {
		v.err = errors.New("node " + node + " " + refusal)
	} else {
		v.err = v.plugin.(fwk.ReservePlugin).Reserve(r.ctx, v.cycle.state, pod, node).AsError()
	}
	return v
}

func (v *Volumes) release(ctx context.Context) {
	v.plugin.(fwk.ReservePlugin).Unreserve(ctx, v.cycle.state, v.cycle.pod, v.node)
}

// Volumes returns what must be bound before the pod is, or nil.
func (s *Subject) Volumes() *Volumes { return s.volumes }

// Bind binds the claims, and waits for any that must be provisioned. It may be called from any goroutine.
func (v *Volumes) Bind(ctx context.Context) error {
	if v.err != nil {
		return v.err
	}
	if status := v.plugin.(fwk.PreBindPlugin).PreBind(ctx, v.cycle.state, v.cycle.pod, v.node); !status.IsSuccess() {
		// Not wrapped, or a claim's conflict would pass for one about the pod.
		return errors.New(status.Message())
	}
	return nil
}
