package api

import (
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// ErrNoGrant marks a pod that has no grant annotation.
var ErrNoGrant = errors.New("no " + AnnotationGrant + " annotation")

// A Grant is all the shares of one pod. It is written with the binding and never changes.
type Grant struct {
	Version int       `json:"version"`
	PodUID  types.UID `json:"podUID"`
	Node    string    `json:"node"`
	// Containers maps a container's name to its shares, one for each card.
	Containers map[string][]Share `json:"containers"`
	// Queue, Group and TaskGroup are recorded so that relabelling the pod moves no charge.
	Queue     string `json:"queue,omitempty"`
	Group     string `json:"group,omitempty"`
	TaskGroup string `json:"taskGroup,omitempty"`
}

// A Share is one container's memory and cores on one card.
type Share struct {
	UUID      string `json:"uuid"`
	MemoryMiB int64  `json:"memoryMiB"`
	Cores     int64  `json:"cores"`
	// MIG is the instance that the share is, on a card in MIG mode. MemoryMiB and Cores are then its profile's.
	MIG MIGInstance `json:"mig,omitzero"`
}

// Encode returns the annotation's value, in the current version.
func (g Grant) Encode() string {
	g.Version = FormatVersion
	if g.Containers == nil {
		g.Containers = map[string][]Share{}
	}
	return encode(g)
}

// DecodeGrant reads the annotation's value. Use GrantOf to learn whether it counts for a pod.
func DecodeGrant(text string) (Grant, error) {
	var grant Grant
	if err := decode(AnnotationGrant, text, &grant, &grant.Version); err != nil {
		return Grant{}, err
	}
	for container, shares := range grant.Containers {
		if err := checkShares(shares); err != nil {
			return Grant{}, fmt.Errorf("annotation %s: container %q %w", AnnotationGrant, container, err)
		}
	}
	return grant, nil
}

func checkShares(shares []Share) error {
	if len(shares) > MaxCards {
		return fmt.Errorf("has %d cards; the limit is %d", len(shares), MaxCards)
	}
	for i, share := range shares {
		if share.UUID == "" || share.MemoryMiB < 1 || share.MemoryMiB > MaxMemoryMiB || share.Cores < 0 || share.Cores > 100 {
			return fmt.Errorf("has an impossible share: %d MiB and %d cores of card %q", share.MemoryMiB, share.Cores, share.UUID)
		}
		if !share.MIG.IsZero() {
			if err := checkPlace(share.MIG.Start, share.MIG.Size); err != nil {
				return fmt.Errorf("has an instance of card %s at %w", share.UUID, err)
			}
		}
		for _, earlier := range shares[:i] {
			if earlier.UUID == share.UUID {
				return fmt.Errorf("has card %s twice", share.UUID)
			}
		}
	}
	return nil
}

// GrantOf returns the pod's grant, provided that it names this very pod and its node.
func GrantOf(pod *corev1.Pod) (Grant, error) {
	text, ok := pod.Annotations[AnnotationGrant]
	if !ok {
		return Grant{}, ErrNoGrant
	}
	grant, err := DecodeGrant(text)
	switch {
	case err != nil:
		return Grant{}, err
	case grant.PodUID != pod.UID:
		return Grant{}, fmt.Errorf("the grant is for the pod with UID %q, not this one (%s)", grant.PodUID, pod.UID)
	case grant.Node != pod.Spec.NodeName:
		return Grant{}, fmt.Errorf("the grant is for node %q, but the pod is on %q", grant.Node, pod.Spec.NodeName)
	}
	return grant, nil
}

// A Charge is what a pod takes from one card.
type Charge struct {
	MemoryMiB, Cores, Slots int64
}

// Charges returns, by card UUID, the most that the pod's containers hold at any one time:
// init containers run in turn, and sidecars from their start to the pod's end.
// An instance is held for as long as the pod lives, and counts once however many containers have it.
func (g Grant) Charges(pod *corev1.Pod) map[string]Charge {
	running, peak := map[string]Charge{}, map[string]Charge{}
	var instances []Share
	for container, runsAlone := range Containers(pod) {
		for _, share := range g.Containers[container.Name] {
			if !share.MIG.IsZero() {
				if slices.Contains(instances, share) {
					continue
				}
				instances = append(instances, share)
			}
			before, most := running[share.UUID], peak[share.UUID]
			now := Charge{before.MemoryMiB + share.MemoryMiB, before.Cores + share.Cores, before.Slots + 1}
			peak[share.UUID] = Charge{max(most.MemoryMiB, now.MemoryMiB), max(most.Cores, now.Cores), max(most.Slots, now.Slots)}
			if !runsAlone || !share.MIG.IsZero() {
				running[share.UUID] = now
			}
		}
	}
	return peak
}

// Finished reports whether the pod has ended for good, which frees its shares.
func Finished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}
