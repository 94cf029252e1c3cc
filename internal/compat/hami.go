package compat

import (
	"maps"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/commalist"
	"github.com/kerf-sh/kerf/internal/spelling"
)

const (
	hamiOptOut     = "hami.io/webhook"
	hamiCardPolicy = "hami.io/gpu-scheduler-policy"
	hamiNodePolicy = "hami.io/node-scheduler-policy"
	hamiNUMABind   = "nvidia.com/numa-bind"
	hamiCordon     = "hami.io/device-cordon"

	hamiPriority corev1.ResourceName = "nvidia.com/priority"
)

func (o Options) hami() translator {
	words := o.hamiVocabulary()
	return translator{
		schedulers: []string{"hami-scheduler"},
		marks: func(pod *corev1.Pod) bool {
			return pod.Labels[hamiOptOut] != "ignore" && (words.marks(pod) || namesMIG(pod))
		},
		readsMIG: true,
		translate: func(t *translation) {
			for container := range api.Containers(t.pod) {
				if _, ok := amount(container, hamiPriority); ok {
					t.warn("container %q: %s is not honoured: cores decide who runs on a busy card", container.Name, hamiPriority)
					dropResource(container, hamiPriority)
				}
			}
			if t.shares(words, func(asked *ask) { o.settleHAMi(t, words, asked) }) {
				t.hamiCardChoice()
			}
		},
	}
}

func (o Options) settleHAMi(t *translation, words vocabulary, asked *ask) {
	asked.cards = max(asked.cards, 1)
	if asked.percentage > 100 {
		t.refuse("container %q: %s is %d: write 1 to 100", asked.container, words.percentage, asked.percentage)
	}
	switch {
	case asked.cores > 100:
		t.warn("container %q: %s is %d, which counts as 100, as under HAMi", asked.container, words.cores, asked.cores)
		asked.cores = 100
	case asked.cores != unset:
	case asked.percentage == 100 || asked.memory == unset && asked.percentage == unset:
		asked.cores = 100
	default:
		asked.cores = o.HAMiDefaultCores
	}
	switch {
	case asked.memory > 0 && asked.percentage > 0:
		t.warn("container %q: %s wins over %s, as under HAMi", asked.container, words.memory, words.percentage)
	case asked.memory <= 0 && asked.percentage <= 0:
		asked.memory = o.HAMiDefaultMemoryMiB
	}
}

func (t *translation) hamiCardChoice() {
	t.models(useModels, api.AnnotationCardModels)
	t.models(avoidModels, api.AnnotationAvoidCardModels)
	t.uuids("nvidia.com/use-gpuuuid", api.AnnotationCardUUIDs)
	t.uuids("nvidia.com/nouse-gpuuuid", api.AnnotationAvoidCardUUIDs)
	t.mode("nvidia.com/vgpu-mode")
	t.librarySettings()
	t.hamiPolicy()
	t.unhonoured(map[string]string{"hami.io/device-scoring-weights": "choose a kerf.sh/policy"})
	t.unread("hami.io/", "nvidia.com/use", "nvidia.com/nouse")
}

// hamiPolicy picks Kerf's one policy from HAMi's three settings, the most particular first.
func (t *translation) hamiPolicy() {
	var chosen, chosenBy string
	offer := func(key, value, policy string) {
		switch {
		case policy == "":
			t.warn("%s: %s is not honoured: 100 cores take a card alone", key, value)
		case chosen == "":
			chosen, chosenBy = policy, key
		case chosen != policy:
			t.warn("%s: %s is not honoured: Kerf picks node and card by one policy, here %s", key, value, chosen)
		}
	}
	if text := t.annotation(hamiNUMABind); text != "" {
		if bind, err := strconv.ParseBool(text); err != nil {
			t.refuse(`annotation %s is %q: write "true" or "false"`, hamiNUMABind, text)
		} else if bind {
			t.warn("%s becomes the policy numa-first, which prefers one NUMA node and does not insist on it", hamiNUMABind)
			offer(hamiNUMABind, text, "numa-first")
		}
	}
	offerAll := func(key string, policies map[string]string) {
		for _, value := range commalist.Split(t.annotation(key)) {
			if policy, known := policies[value]; known {
				offer(key, value, policy)
			} else {
				t.refuse("annotation %s: %w", key, spelling.Unknown("policy", value, slices.Sorted(maps.Keys(policies))))
			}
		}
	}
	offerAll(hamiCardPolicy, map[string]string{
		"binpack": "best-fit", "spread": "idle-first", "numa": "numa-first", "topology-aware": "numa-first", "mutex": "",
	})
	offerAll(hamiNodePolicy, map[string]string{"binpack": "best-fit", "spread": "idle-first"})
	t.setAnnotation(api.AnnotationPolicy, chosen, chosenBy)
}

// Cordons returns, by UUID, why each card that the node's operator closed in HAMi's words takes no new pods.
func (o Options) Cordons(node *corev1.Node) map[string]string {
	if !o.Enabled(HAMi) {
		return nil
	}
	causes := map[string]string{}
	for _, uuid := range commalist.Split(node.Annotations[hamiCordon]) {
		causes[uuid] = "it is listed in the node's annotation " + hamiCordon
	}
	return causes
}
