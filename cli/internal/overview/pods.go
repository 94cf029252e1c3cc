package overview

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/kerf-sh/kerf/api"
)

// A Pod has its amounts summed over its cards.
type Pod struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Queue     string `json:"queue"`
	Node      string `json:"node"`
	Group     string `json:"group,omitempty"`
	// Scheduler is set on a pod with no cards, if that is not Kerf.
	Scheduler string `json:"scheduler,omitempty"`
	// Cards are indices, or UUIDs where the inventory does not have them.
	Cards []string `json:"cards"`
	// Profiles are those of its MIG instances.
	Profiles []string `json:"profiles,omitempty"`
	Holding
	// Idle is granted, measured and not used. It is zero until the pod runs.
	Idle Amount `json:"idle"`
	// UnusedSeconds is how long it has been measured to use none of its cards.
	UnusedSeconds int64 `json:"unusedSeconds,omitempty"`
	// IdleReason is that of its api.ConditionIdle, if it has one.
	IdleReason string `json:"idleReason,omitempty"`
	// Enforcement lists what holds its containers to their shares, each kind once.
	Enforcement []api.Enforcement `json:"enforcement,omitempty"`
	// Unscaled says that Volcano recorded its memory in a unit that the user may not read, so that it may hold a multiple.
	Unscaled bool `json:"unscaled,omitempty"`

	running bool
	tenants []*Tenant
}

type heldGrant struct {
	pod   *corev1.Pod
	grant api.Grant
	// queue is empty if it cannot be known.
	queue    string
	unscaled bool
}

// seat makes each grant's pod a tenant of its cards.
func seat(grants []heldGrant, cards map[cardKey]*Card) []*Pod {
	pods := []*Pod{}
	for _, held := range grants {
		charges := held.grant.Charges(held.pod)
		if len(charges) == 0 {
			continue
		}
		pod := &Pod{
			Namespace: held.pod.Namespace, Name: held.pod.Name, Queue: held.queue, Node: held.grant.Node, Unscaled: held.unscaled,
			Group: cmp.Or(GroupName(held.pod), held.grant.Group), running: held.pod.Status.Phase == corev1.PodRunning,
		}
		if condition := api.IdleCondition(held.pod); condition != nil {
			pod.IdleReason = condition.Reason
		}
		for _, uuid := range slices.Sorted(maps.Keys(charges)) {
			charge := charges[uuid]
			tenant := &Tenant{Namespace: pod.Namespace, Pod: pod.Name, Queue: pod.Queue, Group: pod.Group, IdleReason: pod.IdleReason, Slots: charge.Slots}
			tenant.Granted = Amount{charge.MemoryMiB, charge.Cores}
			tenant.Instances = instancesOn(uuid, held.pod, held.grant)
			for _, instance := range tenant.Instances {
				pod.Profiles = append(pod.Profiles, instance.Profile)
			}
			pod.tenants = append(pod.tenants, tenant)
			name := uuid
			if card := cards[cardKey{pod.Node, uuid}]; card != nil {
				name = strconv.Itoa(card.Index)
				card.Tenants = append(card.Tenants, tenant)
				card.Granted.add(tenant.Granted)
				card.SlotsTaken += tenant.Slots
			}
			pod.Cards = append(pod.Cards, name)
		}
		slices.SortFunc(pod.Cards, func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) })
		pods = append(pods, pod)
	}
	for _, card := range cards {
		if card.MIG != nil {
			card.MIG.arrange(card.Tenants)
		}
	}
	return pods
}

// sum is called once the tenants have been measured.
func (p *Pod) sum() {
	for _, tenant := range p.tenants {
		p.Add(tenant.Holding)
		p.UnusedSeconds = max(p.UnusedSeconds, tenant.UnusedSeconds)
		if tenant.Used != nil && p.running {
			tenant.IdleMiB = max(0, tenant.Granted.MemoryMiB-tenant.Used.MemoryMiB)
			if p.Idle.MemoryMiB += tenant.IdleMiB; !tenant.CoresUnknown {
				p.Idle.Cores += max(0, tenant.Granted.Cores-tenant.Used.Cores)
			}
		}
		p.Enforcement = append(p.Enforcement, tenant.enforcement...)
	}
	slices.Sort(p.Enforcement)
	p.Enforcement = slices.Compact(p.Enforcement)
}

// Idlest returns at most n pods that have idle memory, those with the most first.
func Idlest(pods []*Pod, n int) []*Pod {
	idle := slices.DeleteFunc(slices.Clone(pods), func(pod *Pod) bool { return pod.Idle.MemoryMiB == 0 })
	slices.SortStableFunc(idle, func(a, b *Pod) int { return cmp.Compare(b.Idle.MemoryMiB, a.Idle.MemoryMiB) })
	return idle[:min(n, len(idle))]
}
