// Package rules judges Kubernetes's ordinary scheduling rules with kube-scheduler's own plugins:
// taints, affinity, topology spread, host ports and volumes; and resource claims. One goroutine must own it.
package rules

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/kerf-sh/kerf/allocator"
	"github.com/kerf-sh/kerf/scheduler/internal/claims"
)

// Rules implements allocator.Rules, for pods whose Object is Subjected.
type Rules struct {
	// Claims is nil where the API server has none.
	Claims *claims.Tracker
	// Trying is to be set while the allocator decides. A bound pod that leaves its node meanwhile does so only in a trial.
	Trying bool

	ctx     context.Context
	cluster *cluster
	plugins *plugins
	classes map[string]*class
}

// A Subject is a pod as the plugins see it.
type Subject struct {
	pod *corev1.Pod
	// info is made once, as trials put a pod back many times, and what it parses of the pod cannot change.
	info *framework.PodInfo
	// volumes and claims are set from the choice of a node until the pod is seen there.
	volumes *Volumes
	claims  *claims.Reservation
	sent    bool
}

// Update replaces the subject's pod with a newer version, as made by Slim.
func (s *Subject) Update(pod *corev1.Pod) {
	if s.pod = pod; s.info != nil {
		s.info.Pod = pod
	}
	if pod.Spec.NodeName != "" {
		s.volumes, s.claims, s.sent = nil, nil, false
	}
}

// HasClaims reports whether resource claims must be written before the pod is bound.
func (s *Subject) HasClaims() bool { return s.claims != nil }

// SendClaims returns the resource claims to write, or nil. From now on no trial changes them.
func (s *Subject) SendClaims() *claims.Reservation {
	s.sent = s.claims != nil
	return s.claims
}

// Pod returns what Update was last given.
func (s *Subject) Pod() *corev1.Pod { return s.pod }

// Subjected is an allocator.Pod's Object.
type Subjected interface{ Subject() *Subject }

func subjectOf(pod *allocator.Pod) *Subject { return pod.Object.(Subjected).Subject() }

// New registers with the factory the informers that the plugins need. Start it afterwards.
func New(ctx context.Context, client kubernetes.Interface, factory informers.SharedInformerFactory) (*Rules, error) {
	r := &Rules{ctx: ctx, cluster: newCluster(), classes: map[string]*class{}}
	var err error
	r.plugins, err = newPlugins(ctx, &handle{client: client, factory: withoutPods{factory}, cluster: r.cluster})
	return r, err
}

// SetNode adds or updates a node, and reports whether a rule could judge it differently now.
func (r *Rules) SetNode(node *corev1.Node) bool { return r.cluster.setNode(node) }

// RemoveNode takes a node out of every count.
func (r *Rules) RemoveNode(name string) { r.cluster.removeNode(name) }

// Clear forgets every node and pod. No pod may hold volumes or claims.
func (r *Rules) Clear() {
	*r.cluster = *newCluster()
	clear(r.classes)
}

// For prepares the plugins that can apply to the pod.
func (r *Rules) For(pod *allocator.Pod) allocator.PodRules {
	subject := subjectOf(pod).pod
	spec := &subject.Spec
	prefers := r.cluster.softTainted > 0 || hasPreferences(spec)
	if !prefers && r.cluster.antiAffine.empty() && !hasPodAffinity(spec) &&
		len(spec.TopologySpreadConstraints)+len(spec.Volumes)+len(spec.Containers)+len(spec.InitContainers)+len(spec.ResourceClaims) == 0 {
		return nil
	}
	c := r.newCycle(subject, r.plugins.relational)
	c.findClaims()
	if c.prefers = prefers; !prefers && len(c.filters)+len(c.claims) == 0 && c.refusal == "" {
		return nil
	}
	return c
}

// Occupy counts a pod on a node. One that is not bound yet also claims the volumes that it will get there.
func (r *Rules) Occupy(pod *allocator.Pod, node string) {
	s := subjectOf(pod)
	if s.pod.Spec.NodeName == "" && usesClaims(s.pod) {
		s.volumes = r.reserveVolumes(s.pod, node)
	}
	switch {
	case len(s.pod.Spec.ResourceClaims) == 0 || r.Claims == nil || s.sent:
	case s.pod.Spec.NodeName == "":
		s.claims = r.Claims.Reserve(s.pod, r.cluster.entry(node).Node())
	case r.Trying:
		r.Claims.Lift(s.pod, false)
	}
	if s.info == nil {
		// A term that does not parse is left out; the API server lets none in.
		s.info, _ = framework.NewPodInfo(s.pod)
	}
	r.cluster.change(node, s.pod, 1, func(info *framework.NodeInfo) { info.AddPodInfo(s.info) })
}

// Vacate undoes Occupy.
func (r *Rules) Vacate(pod *allocator.Pod, node string) {
	s := subjectOf(pod)
	if s.volumes != nil {
		s.volumes.release(r.ctx)
	}
	switch {
	case r.Claims == nil || r.Trying && s.sent:
	case s.claims != nil:
		s.claims.Release()
		s.claims, s.sent = nil, false
	case r.Trying:
		r.Claims.Lift(s.pod, true)
	}
	r.cluster.change(node, s.pod, -1, func(info *framework.NodeInfo) {
		if err := info.RemovePod(klog.FromContext(r.ctx), s.pod); err != nil {
			klog.FromContext(r.ctx).Error(err, "A pod left a node where it was not counted")
		}
	})
	s.volumes = nil
}

func hasPodAffinity(spec *corev1.PodSpec) bool {
	return spec.Affinity != nil && (spec.Affinity.PodAffinity != nil || spec.Affinity.PodAntiAffinity != nil)
}

func hasPreferences(spec *corev1.PodSpec) bool {
	soft := func(c corev1.TopologySpreadConstraint) bool { return c.WhenUnsatisfiable == corev1.ScheduleAnyway }
	a := spec.Affinity
	return slices.ContainsFunc(spec.TopologySpreadConstraints, soft) || a != nil &&
		(a.NodeAffinity != nil && len(a.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution) > 0 ||
			a.PodAffinity != nil && len(a.PodAffinity.PreferredDuringSchedulingIgnoredDuringExecution) > 0 ||
			a.PodAntiAffinity != nil && len(a.PodAntiAffinity.PreferredDuringSchedulingIgnoredDuringExecution) > 0)
}
