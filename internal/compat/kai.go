package compat

import (
	"math"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/kerf-sh/kerf/api"
)

const (
	kaiScheduler = "kai-scheduler"
	kaiPrefix    = "kai.scheduler/"

	kaiFraction  = "gpu-fraction"
	kaiMemory    = "gpu-memory"
	kaiDevices   = "gpu-fraction-num-devices"
	kaiContainer = "gpu-fraction-container-name"
	kaiGroup     = "pod-group-name"
	kaiRole      = kaiPrefix + "subgroup-name"
	kaiQueue     = kaiPrefix + "queue"
	kaiRequired  = kaiPrefix + "topology-required-placement"
	kaiPreferred = kaiPrefix + "topology-preferred-placement"
)

const kaiWholeCards corev1.ResourceName = "nvidia.com/gpu"

// kai reads only the pods that name its scheduler, as KAI does: its other keys are too plain to tell by.
func (o Options) kai() translator {
	return translator{
		schedulers: []string{kaiScheduler},
		marks:      func(*corev1.Pod) bool { return false },
		readsMIG:   true,
		translate: func(t *translation) {
			o.kaiShares(t)
			t.kaiGang()
			t.preemptible(kaiPreemptibility)
			t.unhonoured(map[string]string{"mps": "containers on one card take turns"})
			t.unread(kaiPrefix)
		},
	}
}

// ReadsTopOwner reports whether Pod would read the labels and annotations of the pod's topmost owner.
func (o Options) ReadsTopOwner(pod *corev1.Pod) bool {
	return pod.Spec.SchedulerName == kaiScheduler && o.EnabledIn(KAI, pod.Namespace)
}

func (o Options) kaiShares(t *translation) {
	var containers []*corev1.Container
	wholeCards := false
	for container := range api.Containers(t.pod) {
		containers = append(containers, container)
		cards := t.whole(container, kaiWholeCards)
		if dropResource(container, kaiWholeCards); cards > 0 {
			wholeCards = true
			ask{cards: cards, cores: 100}.writeTo(container)
		}
	}
	fraction, memory, devices, name := t.annotation(kaiFraction), t.annotation(kaiMemory), t.annotation(kaiDevices), t.annotation(kaiContainer)
	asked, at := ask{cards: 1}, len(t.pod.Spec.InitContainers)
	if name != "" {
		at = slices.IndexFunc(containers, func(c *corev1.Container) bool { return c.Name == name })
	}
	switch {
	case fraction+memory == "" && devices != "":
		t.refuse("annotation %s needs %s or %s", kaiDevices, kaiFraction, kaiMemory)
	case fraction+memory == "":
	case fraction != "" && memory != "" || wholeCards:
		t.refuse("%s, %s and %s exclude each other: keep one", kaiFraction, kaiMemory, kaiWholeCards)
	case at < 0 || at >= len(containers):
		t.refuse("annotation %s is %.80q, but the pod has no such container", kaiContainer, name)
	default:
		if devices != "" {
			asked.cards = t.kaiNumber(kaiDevices, devices, api.MaxCards)
		}
		if memory != "" {
			asked.memory = t.kaiNumber(kaiMemory, memory, api.MaxMemoryMiB)
		} else {
			// The cores are what a queue's quota of GPUs is counted in.
			asked.percentage = t.kaiPercentage(fraction)
			asked.cores = asked.percentage
		}
		asked.writeTo(containers[at])
	}
}

func (t *translation) kaiNumber(key, text string, most int64) int64 {
	number, err := strconv.ParseInt(text, 10, 64)
	if err != nil || number < 1 || number > most {
		t.refuse("annotation %s is %.40q: write a whole number from 1 to %d", key, text, most)
	}
	return number
}

// kaiPercentage rounds down, so that as many pods fit on a card as did.
func (t *translation) kaiPercentage(text string) int64 {
	const slack = 1e-9
	fraction, err := strconv.ParseFloat(text, 64)
	if inRange := fraction >= 0.01 && fraction < 1; err != nil || !inRange {
		t.refuse("annotation %s is %.40q: write a number from 0.01 to below 1", kaiFraction, text)
		return 0
	}
	percent := math.Floor(100*fraction + slack)
	if 100*fraction-percent > slack {
		t.warn("%s: %s becomes %g%% of a card, since Kerf counts whole percents", kaiFraction, text, percent)
	}
	return int64(percent)
}

// kaiGang reads the topmost owner's keys before the pod's own, as KAI's pod grouper does.
func (t *translation) kaiGang() {
	owners := func(key string) string {
		return firstOf(t.carry("annotation", key, t.inherited), t.label(key), t.annotation(key))
	}
	t.setLabel(api.LabelQueue, Name(owners(kaiQueue)), kaiQueue)
	t.DefaultQueue = "default-queue"
	if group := t.annotation(kaiGroup); group != "" {
		t.setLabel(api.LabelPodGroup, Name(group), kaiGroup)
		t.setLabel(api.LabelTaskGroup, roleName(t.label(kaiRole)), kaiRole)
		return
	}
	if owners(kaiPrefix+"segment-topology-required-placement") != "" {
		t.refuse("%ssegment-topology-required-placement cannot be honoured: give each segment a task group with topology.required", kaiPrefix)
	}
	// The pod grouper makes a gang of an operator's object. Whoever found the owner has worked that out.
	if t.pod.Annotations[api.AnnotationMinMember] == "" && t.pod.Labels[api.LabelPodGroup] == "" {
		t.setLabel(api.LabelPodGroup, t.inherited[api.LabelPodGroup], kaiScheduler)
		t.setAnnotation(api.AnnotationMinMember, t.inherited[api.AnnotationMinMember], kaiScheduler)
		t.setAnnotation(api.AnnotationMinResources, t.inherited[api.AnnotationMinResources], kaiScheduler)
	}
	// The levels are node labels, so the Topology object that lists them adds nothing.
	_, required, preferred := owners(kaiPrefix+"topology"), owners(kaiRequired), owners(kaiPreferred)
	if required+preferred == "" {
		return
	}
	if t.pod.Annotations[api.AnnotationMinMember] == "" && t.pod.Labels[api.LabelPodGroup] == "" {
		t.setAnnotation(api.AnnotationMinMember, "1", kaiRequired)
	}
	t.setAnnotation(api.AnnotationTopologyRequired, required, kaiRequired)
	t.setAnnotation(api.AnnotationTopologyPreferred, preferred, kaiPreferred)
}

// holdsKAIsCards reports whether KAI has given a bound pod cards, which it records nowhere that Kerf can read.
func holdsKAIsCards(pod *corev1.Pod) bool {
	if pod.Spec.SchedulerName != kaiScheduler {
		return false
	}
	for container := range api.Containers(pod) {
		if !container.Resources.Limits.Name(kaiWholeCards, "").IsZero() {
			return true
		}
	}
	return pod.Annotations[kaiFraction]+pod.Annotations[kaiMemory] != ""
}
