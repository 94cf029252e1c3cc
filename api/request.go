package api

import (
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/kerf-sh/kerf/internal/spelling"
)

const (
	// MiB is the unit of card memory, in bytes.
	MiB = 1 << 20
	// MaxMemoryMiB is the largest share. One more, written in MiB, would read as bytes.
	MaxMemoryMiB = MiB - 1
	// MaxCards is the most cards that a node may have, and so that a container may ask for.
	MaxCards = 64
	// maxRequests is the most containers of one pod that may ask for cards. It bounds the search for their places.
	maxRequests = 64
)

// A Request is what one container asks for, with defaults filled in.
// Exactly one of MemoryMiB and MemoryPercent is set.
type Request struct {
	Container string
	// RunsAlone marks a plain init container, which ends before the next container starts.
	RunsAlone     bool
	Cards         int
	MemoryMiB     int64
	MemoryPercent int64
	Cores         int64
	// MIG asks for an instance on each card.
	MIG bool
}

// ParseRequests returns the requests of the containers that want a card, in the order that the
// kubelet admits them. The error names the container and, where there is one, the right spelling.
func ParseRequests(pod *corev1.Pod) ([]Request, error) {
	percentages, err := movedPercentages(pod)
	if err != nil {
		return nil, err
	}
	mig, err := WantsMIG(pod.Annotations)
	if err != nil {
		return nil, err
	}
	var requests []Request
	for container, runsAlone := range Containers(pod) {
		request, err := parseRequest(container, percentages[container.Name])
		if err != nil {
			return nil, fmt.Errorf("container %q: %w", container.Name, err)
		}
		if request.Cards > 0 {
			request.Container, request.RunsAlone, request.MIG = container.Name, runsAlone, mig
			requests = append(requests, request)
		}
	}
	if len(requests) > maxRequests {
		return nil, fmt.Errorf("%d containers ask for cards; the limit is %d", len(requests), maxRequests)
	}
	return requests, nil
}

// Containers yields init containers and then the others, each with whether it is a plain init container.
func Containers(pod *corev1.Pod) iter.Seq2[*corev1.Container, bool] {
	return func(yield func(*corev1.Container, bool) bool) {
		for i := range pod.Spec.InitContainers {
			container := &pod.Spec.InitContainers[i]
			sidecar := container.RestartPolicy != nil && *container.RestartPolicy == corev1.ContainerRestartPolicyAlways
			if !yield(container, !sidecar) {
				return
			}
		}
		for i := range pod.Spec.Containers {
			if !yield(&pod.Spec.Containers[i], false) {
				return
			}
		}
	}
}

func parseRequest(container *corev1.Container, movedPercent int64) (Request, error) {
	asked, err := kerfResources(container.Resources)
	if err != nil || len(asked) == 0 {
		return Request{}, err
	}
	request := Request{Cards: 1}
	if quantity, ok := asked[ResourceNumber]; ok {
		if quantity.IsZero() && len(asked) == 1 {
			return Request{}, nil
		}
		cards, err := wholeNumber(ResourceNumber, quantity, 1, MaxCards)
		if err != nil {
			return Request{}, err
		}
		request.Cards = int(cards)
	}

	memory, hasMemory := asked[ResourceMemory]
	percent, hasPercent := asked[ResourceMemoryPercentage]
	switch {
	case hasMemory && (hasPercent || movedPercent > 0):
		err = fmt.Errorf("%s and %s cannot be used together: keep one", ResourceMemory, ResourceMemoryPercentage)
	case hasMemory:
		request.MemoryMiB, err = ParseMemory(memory)
	case hasPercent:
		request.MemoryPercent, err = wholeNumber(ResourceMemoryPercentage, percent, 1, 100)
	case movedPercent > 0:
		request.MemoryPercent = movedPercent
	default:
		request.MemoryPercent, request.Cores = 100, 100
	}
	if cores, ok := asked[ResourceCores]; ok && err == nil {
		request.Cores, err = wholeNumber(ResourceCores, cores, 0, 100)
	}
	return request, err
}

// kerfResources picks Kerf's resources out of the limits and requests.
func kerfResources(resources corev1.ResourceRequirements) (corev1.ResourceList, error) {
	var asked corev1.ResourceList
	for _, list := range []corev1.ResourceList{resources.Limits, resources.Requests} {
		for name, quantity := range list {
			if !strings.HasPrefix(string(name), Prefix) {
				continue
			}
			if !slices.Contains(Resources(), name) {
				return nil, spelling.Unknown("resource", name, Resources())
			}
			if limit, ok := asked[name]; ok && !sameAmount(name, limit, quantity) {
				return nil, fmt.Errorf("%s has limit %s but request %s: give the limit alone", name, limit.String(), quantity.String())
			}
			if asked == nil {
				asked = corev1.ResourceList{}
			}
			asked[name] = quantity
		}
	}
	return asked, nil
}

func sameAmount(name corev1.ResourceName, a, b resource.Quantity) bool {
	if name == ResourceMemory {
		mibA, errA := ParseMemory(a)
		mibB, errB := ParseMemory(b)
		if errA == nil && errB == nil {
			return mibA == mibB
		}
	}
	return a.Equal(b)
}

// ParseMemory reads a value of ResourceMemory as MiB: numbers below 1048576 are MiB already, and the rest are bytes.
func ParseMemory(quantity resource.Quantity) (int64, error) {
	if quantity.CmpInt64(MaxMemoryMiB*MiB) > 0 {
		return 0, fmt.Errorf("%s is %s, but a share must be under 1Ti", ResourceMemory, quantity.String())
	}
	// Value rounds up, so 1.1Gi is fine; a fraction of a MiB count, such as 0.5 or 500m, is a mistake.
	value := quantity.Value()
	if value >= MiB {
		return (value + MiB - 1) / MiB, nil
	}
	if value < 1 || quantity.CmpInt64(value) != 0 {
		return 0, fmt.Errorf("%s is %s: write a size such as 4Gi, 500Mi or 4096 (MiB), or leave it out for all of the card",
			ResourceMemory, quantity.String())
	}
	return value, nil
}

func wholeNumber(name corev1.ResourceName, quantity resource.Quantity, least, most int64) (int64, error) {
	if quantity.CmpInt64(least) < 0 || quantity.CmpInt64(most) > 0 || quantity.CmpInt64(quantity.Value()) != 0 {
		return 0, fmt.Errorf("%s is %s: write a whole number from %d to %d", name, quantity.String(), least, most)
	}
	return quantity.Value(), nil
}

func movedPercentages(pod *corev1.Pod) (map[string]int64, error) {
	text, ok := pod.Annotations[AnnotationMemoryPercentages]
	if !ok {
		return nil, nil
	}
	var percentages map[string]int64
	if err := json.Unmarshal([]byte(text), &percentages); err != nil {
		return nil, fmt.Errorf(`annotation %s must look like {"main":50}: %w`, AnnotationMemoryPercentages, err)
	}
	for _, container := range slices.Sorted(maps.Keys(percentages)) {
		if percent := percentages[container]; percent < 1 || percent > 100 {
			return nil, fmt.Errorf("annotation %s gives container %q %d: write 1 to 100", AnnotationMemoryPercentages, container, percent)
		}
	}
	return percentages, nil
}
