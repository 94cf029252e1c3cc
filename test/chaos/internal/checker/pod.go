package checker

import (
	"encoding/json"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
)

// AnnotationGangSize tells the checker a member's minimum, which the scheduler may have from a PodGroup.
const AnnotationGangSize = "chaos.kerf.sh/gang-size"

// A Request is what a pod's one container asks for. Memory and cores are of each card.
type Request struct{ Cards, MemoryMiB, Cores, MilliCPU int64 }

// A Pod is what the checker keeps of a pod.
type Pod struct {
	Name, UID string
	Request
	Queue, Gang string
	GangSize    int
	// Staged says that it needs room for one more like itself to start. Claims says that it needs a device.
	InOneRack, Staged, Claims bool
	Movable                   bool
	// Unused says that it never uses its cards, and toldIdle that the scheduler has warned it of that.
	Unused, toldIdle bool
	// Isolated says that it asks for instances. Its Request is then that of their profile.
	Isolated bool
	profile  Profile

	Node                  string
	Shares                []Share
	Terminating, Finished bool
	// Reason and Message say why the pod waits.
	Reason, Message string
	NominatedNode   string
	grant           string
	// number counts the pods in the order of their creation.
	number int
}

// A Share is a part of a card.
type Share struct {
	UUID      string   `json:"uuid"`
	MemoryMiB int64    `json:"memoryMiB"`
	Cores     int64    `json:"cores"`
	MIG       Instance `json:"mig"`
}

// Running reports whether the pod has a node, and is not on its way out.
func (p Pod) Running() bool { return p.Node != "" && !p.Terminating && !p.Finished }

// Waiting reports whether the pod wants a node.
func (p Pod) Waiting() bool { return p.Node == "" && !p.Terminating && !p.Finished }

func read(object *corev1.Pod) Pod {
	resources := object.Spec.Containers[0].Resources
	limit := func(name corev1.ResourceName) int64 {
		amount := resources.Limits[name]
		return amount.Value()
	}
	p := Pod{
		Name: object.Name, UID: string(object.UID),
		Request: Request{limit("kerf.sh/vgpu-number"), limit("kerf.sh/vgpu-memory"), limit("kerf.sh/vgpu-cores"), resources.Requests.Cpu().MilliValue()},
		Queue:   object.Labels["kerf.sh/queue"], Gang: object.Labels["kerf.sh/pod-group"],
		Node: object.Spec.NodeName, grant: object.Annotations["kerf.sh/grant"], NominatedNode: object.Status.NominatedNodeName,
		Terminating: object.DeletionTimestamp != nil,
		Finished:    object.Status.Phase == corev1.PodSucceeded || object.Status.Phase == corev1.PodFailed,
	}
	p.InOneRack, p.Staged = object.Annotations["kerf.sh/topology-required"] != "", object.Annotations["kerf.sh/min-resources"] != ""
	p.Isolated = object.Annotations["kerf.sh/isolation"] == "mig"
	p.Claims = len(object.Spec.ResourceClaims) > 0
	p.Movable = object.Annotations["kerf.sh/movable"] == "true"
	p.Unused, p.toldIdle = object.Annotations[AnnotationUnused] != "", toldIdle(object)
	p.GangSize, _ = strconv.Atoi(object.Annotations[AnnotationGangSize]) // A pod on its own has none.
	for _, condition := range object.Status.Conditions {
		if condition.Type == corev1.PodScheduled {
			p.Reason, p.Message = condition.Reason, condition.Message
		}
	}
	return p
}

// checkGrant returns the shares of a pod that has just been bound.
func (c *Checker) checkGrant(p Pod) []Share {
	var grant struct {
		PodUID     string             `json:"podUID"`
		Node       string             `json:"node"`
		Containers map[string][]Share `json:"containers"`
	}
	if err := json.Unmarshal([]byte(p.grant), &grant); err != nil || grant.PodUID != p.UID || grant.Node != p.Node {
		c.violate("%s is on %s with no grant of its own: %q", p.Name, p.Node, p.grant)
		return nil
	}
	var shares []Share
	for _, ofContainer := range grant.Containers {
		shares = append(shares, ofContainer...)
	}
	distinct := map[string]bool{}
	for _, share := range shares {
		if !slices.Contains(c.cluster.Nodes[p.Node], share.UUID) {
			c.violate("%s is on %s, which has no card %s", p.Name, p.Node, share.UUID)
		}
		if share.MemoryMiB == p.MemoryMiB && share.Cores == p.Cores {
			distinct[share.UUID] = true
		}
	}
	if int64(len(distinct)) != p.Cards || len(shares) != len(distinct) {
		c.violate("%s asked for %+v, but was granted %+v", p.Name, p.Request, shares)
	}
	return shares
}
