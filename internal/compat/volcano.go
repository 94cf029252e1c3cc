package compat

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/kerf-sh/kerf/api"
)

const (
	volcanoGroup     = "scheduling.k8s.io/group-name"
	volcanoOwnGroup  = "scheduling.volcano.sh/group-name"
	volcanoRole      = "volcano.sh/task-spec"
	volcanoMinimum   = "scheduling.volcano.sh/group-min-member"
	kubeBatchMinimum = "scheduling.k8s.io/group-min-member"

	// VolcanoQueueKey is the annotation that names a queue, on a pod, its controller or its namespace.
	VolcanoQueueKey = "scheduling.volcano.sh/queue-name"
	// VolcanoDefaultQueue always exists, and takes the work that names no other.
	VolcanoDefaultQueue = "default"
)

func (o Options) volcano() translator {
	words := o.volcanoVocabulary()
	return translator{
		schedulers: []string{"volcano", "kube-batch"},
		marks: func(pod *corev1.Pod) bool {
			group, _ := volcanoMembership(pod)
			return group != "" || pod.Annotations[kubeBatchMinimum] != "" || words.marks(pod)
		},
		place: func(pod *corev1.Pod) place {
			if group, role := volcanoMembership(pod); group != "" {
				return place{group: group, role: role}
			}
			return place{queue: VolcanoQueueIn(pod.Annotations)}
		},
		translate: func(t *translation) {
			t.volcanoGang()
			t.preemptible(volcanoPreemptable)
			o.volcanoTopology(t)
			t.unhonoured(volcanoUnhonoured())
			t.unread("scheduling.volcano.sh/")
			if t.shares(words, func(asked *ask) { t.settleVolcano(words, asked) }) {
				t.volcanoCardChoice()
			}
		},
	}
}

func volcanoMembership(pod *corev1.Pod) (group, role string) {
	return firstOf(pod.Annotations[volcanoGroup], pod.Annotations[volcanoOwnGroup]),
		firstOf(pod.Annotations[volcanoRole], pod.Labels[volcanoRole])
}

func (t *translation) settleVolcano(words vocabulary, asked *ask) {
	if asked.cards == unset && asked.memory == unset {
		t.warn("container %q gets no card, as under Volcano: it names neither %s nor %s", asked.container, words.number, words.memory)
		return
	}
	asked.cards = max(asked.cards, 1)
	if asked.percentage == 0 || asked.percentage > 100 {
		t.refuse("container %q: %s is %d: write 1 to 100", asked.container, words.percentage, asked.percentage)
	}
	if asked.cores > 100 {
		t.refuse("container %q: %s is %d: write 0 to 100", asked.container, words.cores, asked.cores)
	}
	if asked.memory > 0 && asked.percentage > 0 {
		t.warn("container %q: %s wins over %s, as under Volcano", asked.container, words.percentage, words.memory)
		asked.memory = unset
	}
}

func (t *translation) volcanoCardChoice() {
	t.models(useModels, api.AnnotationCardModels)
	if t.annotation(useModels) == "" {
		t.models(avoidModels, api.AnnotationAvoidCardModels)
	} else if t.annotation(avoidModels) != "" {
		t.warn("%s is ignored beside %s, as under Volcano", avoidModels, useModels)
	}
	t.uuids("volcano.sh/vgpu-use-gpuuuid", api.AnnotationCardUUIDs)
	t.uuids("volcano.sh/vgpu-nouse-gpuuuid", api.AnnotationAvoidCardUUIDs)
	t.mode("volcano.sh/vgpu-mode")
	t.librarySettings()
	t.unread("volcano.sh/vgpu-", "nvidia.com/use", "nvidia.com/nouse")
}

func (t *translation) volcanoGang() {
	if a, b := t.annotation(volcanoGroup), t.annotation(volcanoOwnGroup); a != "" && b != "" && a != b {
		t.refuse("annotations %s (%q) and %s (%q) name different groups: keep one", volcanoGroup, a, volcanoOwnGroup, b)
	}
	if group, _ := volcanoMembership(t.pod); group != "" {
		t.setLabel(api.LabelPodGroup, Name(group), volcanoGroup)
		t.setLabel(api.LabelTaskGroup, roleName(firstOf(t.annotation(volcanoRole), t.label(volcanoRole))), volcanoRole)
		// The PodGroup decides these, as under Volcano.
		t.Carried = append(t.Carried, VolcanoQueueKey, volcanoMinimum)
		return
	}
	t.minimum(volcanoMinimum, t.inheritable(volcanoMinimum))
	t.minimum(kubeBatchMinimum, t.annotation(kubeBatchMinimum))
	if own := t.annotation(VolcanoQueueKey); own != "" || t.pod.Labels[api.LabelQueue] == "" {
		t.setLabel(api.LabelQueue, Name(t.inheritable(VolcanoQueueKey)), VolcanoQueueKey)
	}
	t.DefaultQueue = VolcanoDefaultQueue
}

func volcanoUnhonoured() map[string]string {
	const (
		eviction = "priorities, disruption budgets and a Queue's reclaimable decide what is evicted"
		topology = "use kerf.sh/topology-required or kerf.sh/topology-preferred, or a task group's placement.near"
	)
	return map[string]string{
		"volcano.sh/vgpu-podgroup-policy":           "members may share a card; kerf.sh/policy: idle-first makes that rare",
		"scheduling.volcano.sh/group-min-resources": "give the pods a PodGroup with minResources",
		"volcano.sh/sla-waiting-time":               "Kerf reserves room for any group that waits",
		"volcano.sh/cooldown-time":                  "give its Queue minRunSeconds",
		"volcano.sh/revocable-zone":                 eviction,
		"volcano.sh/jdb-min-available":              eviction,
		"volcano.sh/jdb-max-unavailable":            eviction,
		"volcano.sh/task-priority":                  "give the pod a PriorityClass",
		"volcano.sh/numa-topology-policy":           "kerf.sh/policy: numa-first keeps cards on few NUMA nodes",
		"volcano.sh/task-topology-affinity":         topology,
		"volcano.sh/task-topology-anti-affinity":    topology,
	}
}

// Inherits reports whether Pod would read the annotations of this pod's controller and namespace.
func (o Options) Inherits(pod *corev1.Pod) bool {
	if group, _ := volcanoMembership(pod); group != "" || !o.EnabledIn(Volcano, pod.Namespace) {
		return false
	}
	volcano := o.volcano()
	return o.Claims(pod) && (volcano.marks(pod) || slices.Contains(volcano.schedulers, pod.Spec.SchedulerName))
}

// VolcanoQueueIn returns the queue that these annotations name, or "".
func VolcanoQueueIn(annotations map[string]string) string {
	return Name(firstOf(annotations[VolcanoQueueKey]))
}
