package compat

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kerf-sh/kerf/api"
)

// migPrefix starts the resources by which NVIDIA's device plugin offers instances. HAMi's and KAI's users write them too.
const migPrefix = "nvidia.com/mig-"

// migProfile matches a profile's name, which gives its sevenths of the SMs and its memory, rounded up.
var migProfile = regexp.MustCompile(`^([1-8])g\.([1-9]\d{0,2})gb$`)

// Of what a profile's name says, these are what it has on every card of NVIDIA's MIG User Guide.
// They are also more than the next smaller profile has, so a card that has the named one grants just that.
const (
	mibPerNamedGB = 1024 * 7 / 8
	coresPerG     = 12
)

func isMIG(name corev1.ResourceName) bool { return strings.HasPrefix(string(name), migPrefix) }

// migNames returns the profiles of which the container asks for any.
func migNames(container *corev1.Container) []corev1.ResourceName {
	return slices.DeleteFunc(resourceNames(container), func(name corev1.ResourceName) bool {
		quantity, _ := amount(container, name)
		return !isMIG(name) || quantity.IsZero()
	})
}

func namesMIG(pod *corev1.Pod) bool {
	for container := range api.Containers(pod) {
		if len(migNames(container)) > 0 {
			return true
		}
	}
	return false
}

// instances replaces NVIDIA's MIG resources with Kerf's. All other shares must be in Kerf's words by now.
func (t *translation) instances() {
	if !namesMIG(t.pod) {
		return
	}
	isolated, _ := api.WantsMIG(t.pod.Annotations) // A wrong value conflicts with the one that is set below.
	for container := range api.Containers(t.pod) {
		names := migNames(container)
		sharing := slices.ContainsFunc(resourceNames(container), func(name corev1.ResourceName) bool { return strings.HasPrefix(string(name), api.Prefix) })
		switch {
		case len(names) > 1:
			t.refuse("container %q asks for both %s and %s, but all of a container's instances have one size: keep one", container.Name, names[0], names[1])
		case len(names) == 1 && sharing:
			t.refuse("container %q asks for %s and for a share of a card too: keep one", container.Name, names[0])
		case len(names) == 1:
			t.instance(container, names[0])
		case sharing && !isolated:
			t.refuse("container %q asks for a share, and another for a MIG instance. A pod has only one kind: to make both instances, add the annotation %s: %s",
				container.Name, api.AnnotationIsolation, api.IsolationMIG)
		}
	}
	if !isolated {
		t.setAnnotation(api.AnnotationIsolation, api.IsolationMIG, migPrefix+"*")
	}
}

func (t *translation) instance(container *corev1.Container, name corev1.ResourceName) {
	parts, count := migProfile.FindStringSubmatch(strings.TrimPrefix(string(name), migPrefix)), t.whole(container, name)
	switch {
	case parts == nil:
		t.refuse("container %q: %s is not a plain profile, such as %s1g.10gb: Kerf grants whole instances, and does not choose them by their engines",
			container.Name, name, migPrefix)
		return
	case count > api.MaxCards:
		t.refuse("container %q: %s is %d; the limit is %d", container.Name, name, count, api.MaxCards)
	case count > 1:
		t.warn("container %q: its %d instances will be on %[2]d different cards of one node", container.Name, count)
	}
	// The pattern has checked both.
	sevenths, _ := strconv.ParseInt(parts[1], 10, 64)
	gigabytes, _ := strconv.ParseInt(parts[2], 10, 64)
	dropResource(container, name)
	ask{cards: count, memory: gigabytes * mibPerNamedGB, cores: sevenths * coresPerG}.writeTo(container)
}
