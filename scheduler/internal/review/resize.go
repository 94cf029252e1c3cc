package review

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/units"
)

// A resize is an update that asks for other cards than the pod has.
type resize struct{ container, from, to string }

func (r resize) Error() string {
	return fmt.Sprintf("container %q asks for %s, and cannot change to %s: a pod's cards are fixed, so delete it and create it again", r.container, r.from, r.to)
}

// checkKeepsCards admits the pod as if it were new, and compares what it then asks for.
func (r Reviewer) checkKeepsCards(ctx context.Context, pod, stored *corev1.Pod) error {
	pod.Spec.NodeName = ""
	if _, err := r.admit(ctx, pod); err != nil {
		return err
	}
	now, errNow := api.ParseRequests(pod)
	was, errWas := api.ParseRequests(stored)
	if err := errors.Join(errNow, errWas); err != nil {
		return err
	}
	for _, name := range containerNames(stored) {
		if from, to := describe(was, name), describe(now, name); from != to {
			return resize{name, from, to}
		}
	}
	return nil
}

// checkManifestKeepsCards catches a manifest that loses a resource which admission moved or renamed.
// That changes nothing in the spec, and shows only in kubectl's record of the manifest.
func (r Reviewer) checkManifestKeepsCards(ctx context.Context, pod, stored *corev1.Pod) error {
	resized := func(of *corev1.Pod) error {
		manifest := &corev1.Pod{}
		if json.Unmarshal([]byte(of.Annotations[corev1.LastAppliedConfigAnnotation]), manifest) != nil {
			return errors.ErrUnsupported
		}
		manifest.Namespace = pod.Namespace
		return r.checkKeepsCards(ctx, manifest, stored)
	}
	// A manifest may describe just part of a pod, so it counts only if the one before it gave the cards.
	if err := resized(pod); errors.As(err, &resize{}) && resized(stored) == nil {
		return err
	}
	return nil
}

// withoutLeftovers returns a copy of an updated pod with only the card resources that the update means.
// A patch is merged into the stored pod, so "4Gi" in the limits meets the "4096" that admission put in the requests.
func (r Reviewer) withoutLeftovers(updated, stored *corev1.Pod) *corev1.Pod {
	pod, old := updated.DeepCopy(), containers(stored)
	for i, container := range containers(pod) {
		foreign := r.Dialects.AsksForCards(container) && !r.Dialects.AsksForCards(old[i])
		if foreign {
			delete(pod.Annotations, api.AnnotationMemoryPercentages)
		}
		now, was := container.Resources, old[i].Resources
		for _, name := range api.Resources() {
			if same(name, now.Requests, was.Requests) {
				delete(now.Requests, name)
			}
			if _, requested := now.Requests[name]; (foreign || requested) && same(name, now.Limits, was.Limits) {
				delete(now.Limits, name)
			}
		}
	}
	return pod
}

func same(name corev1.ResourceName, a, b corev1.ResourceList) bool {
	_, named := b[name]
	return named && a[name].Equal(b[name])
}

func describe(requests []api.Request, container string) string {
	i := slices.IndexFunc(requests, func(request api.Request) bool { return request.Container == container })
	if i < 0 {
		return "no card"
	}
	request := requests[i]
	memory := units.MiB(request.MemoryMiB)
	if request.MemoryPercent > 0 {
		memory = fmt.Sprintf("%d%% of the memory", request.MemoryPercent)
	}
	if request.MIG {
		memory = "a MIG instance with " + memory
	}
	return fmt.Sprintf("%s and %s of %s", memory, units.Count(request.Cores, "core"), units.Count(request.Cards, "card"))
}
