package compat

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/kerf-sh/kerf/api"
)

const coschedulingGroup = "scheduling.x-k8s.io/pod-group"

// coscheduling also reads Kubernetes's own spec.schedulingGroup, which grew out of it.
func coscheduling() translator {
	group := func(pod *corev1.Pod) string { return firstOf(pod.Labels[coschedulingGroup], schedulingGroup(pod)) }
	return translator{
		schedulers: []string{"scheduler-plugins-scheduler"},
		marks:      func(pod *corev1.Pod) bool { return group(pod) != "" },
		place:      func(pod *corev1.Pod) place { return place{group: group(pod)} },
		translate: func(t *translation) {
			t.setLabel(api.LabelPodGroup, Name(t.label(coschedulingGroup)), coschedulingGroup)
			t.setLabel(api.LabelPodGroup, Name(schedulingGroup(t.pod)), "spec.schedulingGroup")
		},
	}
}

func schedulingGroup(pod *corev1.Pod) string {
	if group := pod.Spec.SchedulingGroup; group != nil && group.PodGroupName != nil {
		return *group.PodGroupName
	}
	return ""
}
