package compat

import (
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kerf-sh/kerf/api"
)

// Each dialect's way to ask that a pod not be evicted. Any may be a label or an annotation.
const (
	volcanoPreemptable      = "volcano.sh/preemptable"
	kaiPreemptibility       = kaiPrefix + "preemptibility"
	yunikornAllowPreemption = yunikornPrefix + "allow-preemption"
)

// parsePreemptible reads the value of any of these keys. One that is empty, or cannot be read, means preemptible.
func parsePreemptible(text string) (preemptible, ok bool) {
	switch text = strings.ToLower(strings.TrimSpace(text)); text {
	case "", "preemptible":
		return true, true
	case "non-preemptible":
		return false, true
	}
	preemptible, err := strconv.ParseBool(text)
	return preemptible || err != nil, err == nil
}

// readPreemptible is parsePreemptible for a value that a user gave the key. It warns of what Kerf does differently.
func (n *notes) readPreemptible(key, text string) bool {
	preemptible, ok := parsePreemptible(text)
	if !ok {
		n.warn("%s is not honoured: %.40q says neither yes nor no", key, text)
	} else if !preemptible {
		n.warn("%s holds against other queues only within its Queue's guarantee; beyond that, the Queue needs neverEvict", key)
	}
	return preemptible
}

func (t *translation) preemptible(key string) {
	if !t.readPreemptible(key, firstOf(t.label(key), t.inheritable(key))) {
		t.setAnnotation(api.AnnotationPreemptible, "false", key)
	}
}

// NonPreemptible reports whether a pod asks so in the words of a dialect. One that another scheduler bound has not been translated.
func (o Options) NonPreemptible(pod *corev1.Pod) bool {
	for dialect, key := range map[Dialect]string{Volcano: volcanoPreemptable, KAI: kaiPreemptibility, YuniKorn: yunikornAllowPreemption} {
		if preemptible, _ := parsePreemptible(firstOf(pod.Labels[key], pod.Annotations[key])); !preemptible && o.EnabledIn(dialect, pod.Namespace) {
			return true
		}
	}
	return false
}
