package slots

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/deviceplugin/internal/kubelet"
	"github.com/kerf-sh/kerf/deviceplugin/internal/offer"
	"github.com/kerf-sh/kerf/internal/units"
)

// grantFor returns the pod's grant, if this node can honour it for every container.
func grantFor(pod *corev1.Pod, offer *offer.Offer) (api.Grant, error) {
	grant, err := api.GrantOf(pod)
	if errors.Is(err, api.ErrNoGrant) {
		return api.Grant{}, fmt.Errorf("it has %w, so Kerf did not place it: set schedulerName: %s, and leave nodeName out", err, api.SchedulerName)
	} else if err != nil {
		return api.Grant{}, err
	}
	for container := range api.Containers(pod) {
		shares := grant.Containers[container.Name]
		if len(shares) != slotsOf(container) {
			return api.Grant{}, fmt.Errorf("container %q asks for %s, but its grant has %d", container.Name, units.Count(slotsOf(container), "card"), len(shares))
		}
		for _, share := range shares {
			switch card, offered := offer.Card(share.UUID); {
			case !offered:
				return api.Grant{}, fmt.Errorf("its grant names card %s, which node %s does not offer", share.UUID, grant.Node)
			case !card.Healthy && pod.Status.StartTime == nil:
				return api.Grant{}, fmt.Errorf("card %d (%s) takes no new pods: %s", card.Index, card.UUID, card.Fault)
			}
			if err := checkKind(pod, share, offer); err != nil {
				return api.Grant{}, err
			}
		}
	}
	return grant, nil
}

// A tenant is a pod with its grant.
type tenant struct {
	pod   *corev1.Pod
	grant api.Grant
}

// neighbours returns the other pods that have been let in. Those still to come are left out, so that
// of two pods that cannot both fit it is the second that is refused.
func (s *Service) neighbours(seen evidence, asker *corev1.Pod) []tenant {
	var tenants []tenant
	for _, pod := range seen.pods {
		listed := slices.ContainsFunc(seen.listed, func(listed kubelet.Pod) bool {
			return listed.Namespace == pod.Namespace && listed.Name == pod.Name
		})
		if pod.UID == asker.UID || api.Finished(pod) || (!listed && pod.Status.StartTime == nil) {
			continue
		}
		if grant, err := api.GrantOf(pod); err == nil {
			tenants = append(tenants, tenant{pod, grant})
		} else if grant, found, err := s.Adopt(pod); found && err == nil {
			tenants = append(tenants, tenant{pod, grant})
		}
	}
	return tenants
}

// checkRoom is the last defence against a scheduler that granted too much.
func checkRoom(pod *corev1.Pod, grant api.Grant, offer *offer.Offer, neighbours []tenant) error {
	if err := checkPlaces(pod, grant, neighbours); err != nil {
		return err
	}
	taken, takenAlone := map[string]api.Charge{}, map[string]bool{}
	for _, neighbour := range neighbours {
		for uuid, charge := range neighbour.grant.Charges(neighbour.pod) {
			sum := taken[uuid]
			taken[uuid] = api.Charge{MemoryMiB: sum.MemoryMiB + charge.MemoryMiB, Cores: sum.Cores + charge.Cores, Slots: sum.Slots + charge.Slots}
			takenAlone[uuid] = takenAlone[uuid] || takesAlone(neighbour.grant, uuid)
		}
	}
	charges := grant.Charges(pod)
	for _, uuid := range slices.Sorted(maps.Keys(charges)) {
		card, _ := offer.Card(uuid)
		var shortage string
		switch need, others := charges[uuid], taken[uuid]; {
		case need.MemoryMiB+others.MemoryMiB > card.MemoryMiB:
			shortage = fmt.Sprintf("it needs %s, and other pods hold %s of %s", units.MiB(need.MemoryMiB), units.MiB(others.MemoryMiB), units.MiB(card.MemoryMiB))
		case need.Cores > 0 && need.Cores+others.Cores > card.Cores:
			shortage = fmt.Sprintf("it needs %d cores, and other pods hold %d of %d", need.Cores, others.Cores, card.Cores)
		case need.Slots+others.Slots > card.Slots:
			shortage = fmt.Sprintf("it needs %s, and other pods hold %d of %d", units.Count(need.Slots, "slot"), others.Slots, card.Slots)
		case takenAlone[uuid] || (others.Slots > 0 && takesAlone(grant, uuid)):
			shortage = "a share of 100 cores takes the card alone"
		default:
			continue
		}
		return fmt.Errorf("card %d (%s) would be overbooked: %s", card.Index, uuid, shortage)
	}
	return nil
}

func takesAlone(grant api.Grant, uuid string) bool {
	for _, shares := range grant.Containers {
		if slices.ContainsFunc(shares, func(share api.Share) bool { return share.UUID == uuid && share.Cores == 100 }) {
			return true
		}
	}
	return false
}

// checkKind refuses a share that is not of the kind that its card and its pod call for.
func checkKind(pod *corev1.Pod, share api.Share, offer *offer.Offer) error {
	wantsMIG, _ := api.WantsMIG(pod.Annotations)
	switch card, isMIG := offer.MIGCard(share.UUID); {
	case isMIG && share.MIG.IsZero():
		return fmt.Errorf("card %d (%s) is in MIG mode, but its grant names no instance", card.Index, card.UUID)
	case wantsMIG && share.MIG.IsZero():
		return fmt.Errorf("it has %s: %s, but its grant names no instance, as an earlier release of the scheduler would write it", api.AnnotationIsolation, api.IsolationMIG)
	case !share.MIG.IsZero() && !card.Offers(share.MIG):
		return fmt.Errorf("its grant names the instance %s, which card %s does not offer", share.MIG, share.UUID)
	}
	return nil
}

// checkPlaces is checkRoom for instances. All of a pod's stand together, so its own must not overlap either.
func checkPlaces(pod *corev1.Pod, grant api.Grant, neighbours []tenant) error {
	for _, other := range append(neighbours, tenant{pod, grant}) {
		for _, own := range sharesOf(grant) {
			if slices.ContainsFunc(sharesOf(other.grant), func(theirs api.Share) bool {
				return theirs.UUID == own.UUID && theirs.MIG.Overlaps(own.MIG.Start, own.MIG.Size) && (other.pod != pod || theirs.MIG != own.MIG)
			}) {
				return fmt.Errorf("card %s would be overbooked: %s overlaps an instance of pod %s/%s", own.UUID, own.MIG, other.pod.Namespace, other.pod.Name)
			}
		}
	}
	return nil
}

func sharesOf(grant api.Grant) (all []api.Share) {
	for _, shares := range grant.Containers {
		all = append(all, shares...)
	}
	return all
}
