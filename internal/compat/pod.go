package compat

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kerf-sh/kerf/api"
)

// A translator is one dialect's reading of pods.
type translator struct {
	// schedulers are the names that its users write in spec.schedulerName.
	schedulers []string
	// marks reports whether the pod is written in the dialect, whichever scheduler it names.
	marks func(*corev1.Pod) bool
	// place is nil for a dialect with no gangs or queues.
	place     func(*corev1.Pod) place
	translate func(*translation)
	// readsMIG says that its users ask for instances by NVIDIA's resources.
	readsMIG bool
}

// A place is where a running pod belongs: the foreign names of its group and role, and Kerf's name for its queue.
type place struct{ group, role, queue string }

func (o Options) translators(namespace string) []translator {
	var enabled []translator
	// KAI comes first, as its pods' nvidia.com/gpu is not HAMi's.
	if o.EnabledIn(KAI, namespace) {
		enabled = append(enabled, o.kai())
	}
	for _, dialect := range Dialects() {
		if !o.EnabledIn(dialect, namespace) {
			continue
		}
		switch dialect {
		case Volcano:
			enabled = append(enabled, o.volcano())
		case HAMi:
			enabled = append(enabled, o.hami())
		case Coscheduling:
			enabled = append(enabled, coscheduling())
		case YuniKorn:
			enabled = append(enabled, o.yunikorn())
		case KAI:
		}
	}
	return enabled
}

// spoken returns the dialects that the pod is written in, and none if it names a scheduler that is not theirs or Kerf.
func (o Options) spoken(pod *corev1.Pod) []translator {
	scheduler := pod.Spec.SchedulerName
	ours := scheduler == "" || scheduler == corev1.DefaultSchedulerName || scheduler == api.SchedulerName
	var spoken []translator
	for _, dialect := range o.translators(pod.Namespace) {
		named := slices.Contains(dialect.schedulers, scheduler)
		if ours = ours || named; named || dialect.marks(pod) {
			spoken = append(spoken, dialect)
		}
	}
	if !ours {
		return nil
	}
	return spoken
}

// Claims reports whether Pod would translate this pod.
func (o Options) Claims(pod *corev1.Pod) bool {
	return len(o.spoken(pod)) > 0
}

// A Result is what a translation has to say, besides the changed pod.
type Result struct {
	notes
	// Carried lists the foreign labels and annotations whose meaning is now in Kerf's words. They stay on the
	// pod, since the controller that made it may read them.
	Carried []string
	// DefaultQueue is where the dialect puts a pod that neither names a queue nor has a PodGroup.
	DefaultQueue string
}

// Pod rewrites a pod in Kerf's words and hands it to Kerf's scheduler. Inherited holds the annotations of its
// controller and namespace. It is idempotent, and changes nothing on error or in a pod that it does not claim.
func (o Options) Pod(pod *corev1.Pod, inherited map[string]string) (Result, error) {
	spoken := o.spoken(pod)
	if len(spoken) == 0 {
		return Result{}, nil
	}
	t := &translation{pod: pod.DeepCopy(), inherited: inherited}
	for _, dialect := range spoken {
		dialect.translate(t)
	}
	if slices.ContainsFunc(spoken, func(dialect translator) bool { return dialect.readsMIG }) {
		t.instances()
	}
	if err := errors.Join(t.faults...); err != nil {
		return Result{}, err
	}
	t.pod.Spec.SchedulerName = api.SchedulerName
	*pod = *t.pod
	return t.Result, nil
}

// Translate is Pod for a waiting pod that the webhook did not see. It returns a translated copy, or nil for a pod
// that needs none or that kube-scheduler will place. Foreign card resources are an error: they can no longer be
// renamed, and the kubelet would not call Kerf's device plugin for them.
func (o Options) Translate(pod *corev1.Pod) (*corev1.Pod, error) {
	if pod.Spec.NodeName != "" || pod.Spec.SchedulerName == corev1.DefaultSchedulerName || !o.Claims(pod) {
		return nil, nil
	}
	translated := pod.DeepCopy()
	if _, err := o.Pod(translated, nil); err != nil {
		return nil, err
	}
	after := slices.Concat(translated.Spec.InitContainers, translated.Spec.Containers)
	for i, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		var renamed []string
		if container.Resources.Limits.Name(api.ResourceNumber, "").IsZero() && pod.Spec.SchedulerName == kaiScheduler &&
			pod.Annotations[kaiFraction]+pod.Annotations[kaiMemory] != "" && !after[i].Resources.Limits.Name(api.ResourceNumber, "").IsZero() {
			renamed = append(renamed, "part of a card in KAI's annotations")
		}
		for name, quantity := range container.Resources.Limits {
			if _, kept := after[i].Resources.Limits[name]; !kept && !quantity.IsZero() {
				renamed = append(renamed, string(name))
			}
		}
		if slices.Sort(renamed); len(renamed) > 0 {
			return nil, fmt.Errorf(`container %q asks for %s, which only the admission webhook can rename: create the pod again with the webhook on, or use "kerf convert"`,
				container.Name, strings.Join(renamed, ", "))
		}
	}
	return translated, nil
}
