package autoscale

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	schedulinghelper "k8s.io/component-helpers/scheduling/corev1"

	"github.com/kerf-sh/kerf/allocator"
	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/api/v1alpha1"
	"github.com/kerf-sh/kerf/internal/autoscalers"
	"github.com/kerf-sh/kerf/internal/translate"
)

// A nodeType is a valid NodeType. Its blank is an empty node of that type.
type nodeType struct {
	*v1alpha1.NodeType
	blank *corev1.Node
	spec  allocator.Node
	price float64
	// nodes counts those that exist or are planned.
	nodes int
}

func (t *trial) readTypes() {
	for _, object := range t.cluster.Types {
		blank, err := autoscalers.Blank(&object.Spec)
		if err != nil {
			t.plan.Problems[object.Name] = err.Error()
			continue
		}
		kind := &nodeType{NodeType: object, blank: blank, spec: translate.Node(blank, nil)}
		if memory := blank.Status.Allocatable[api.ResourceMemory]; object.Spec.Price == nil {
			kind.price = memory.AsApproximateFloat64() / 1024
		} else {
			kind.price = object.Spec.Price.AsApproximateFloat64()
		}
		t.types = append(t.types, kind)
	}
	slices.SortFunc(t.types, func(a, b *nodeType) int { return cmp.Or(cmp.Compare(a.price, b.price), cmp.Compare(a.Name, b.Name)) })
}

// An offer is a node that could be asked for.
type offer struct {
	kind *nodeType
	// open is what its pods require of labels that the type does not state, for the autoscaler to judge. It may be nil.
	open []corev1.NodeSelectorTerm
	// zone is empty where any will do.
	zone string
	// key tells it from other offers, as a label's value.
	key string
}

func newOffer(kind *nodeType, open []corev1.NodeSelectorTerm, zone string) offer {
	// A change to the type must replace its stand-ins. These values always encode.
	text, _ := json.Marshal([]any{kind.Name, kind.Spec.NodeSelector, kind.blank.Spec.Taints, kind.blank.Status.Allocatable, open, zone})
	digest := sha256.Sum256(text)
	return offer{kind, open, zone, fmt.Sprintf("%x", digest[:8])}
}

// offersFor lists, cheapest first, the nodes that some member with cards could use, and the labels by which the members keep together or apart.
func (t *trial) offersFor(members []*allocator.Pod) (offers []offer, domains []string) {
	domains = t.domainLabels(members)
	for _, kind := range t.types {
		zones := []string{""}
		if known := t.zones(domains, kind); len(known) > 0 {
			zones = known
		}
		for _, pod := range members {
			open, suits := pod.Filter.(*filter).openOn(kind)
			if !suits || len(pod.Asks) == 0 || slices.ContainsFunc(offers, func(o offer) bool { return o.kind == kind && sameTerms(o.open, open) }) {
				continue
			}
			for _, zone := range zones {
				if _, possible := undecided(open, map[string]string{corev1.LabelTopologyZone: zone}); possible || zone == "" {
					offers = append(offers, newOffer(kind, open, zone))
				}
			}
		}
	}
	return offers, domains
}

// zones returns the zones of the cluster's nodes, if the job minds which it gets and the type leaves that open.
// Of all domains, only a zone can be asked of a cloud by name.
func (t *trial) zones(domains []string, kind *nodeType) []string {
	if _, stated := kind.blank.Labels[corev1.LabelTopologyZone]; stated || !slices.Contains(domains, corev1.LabelTopologyZone) {
		return nil
	}
	zones := map[string]bool{}
	for _, n := range t.real {
		zones[n.spec.Labels[corev1.LabelTopologyZone]] = true
	}
	delete(zones, "")
	return slices.Sorted(maps.Keys(zones))
}

func (t *trial) domainLabels(members []*allocator.Pod) []string {
	labels := map[string]bool{}
	if group := t.groups[members[0].Group]; group != nil {
		labels[group.Topology.Required] = true
		for _, role := range group.Roles {
			labels[role.Topology.Required] = true
		}
	}
	for _, pod := range members {
		spec := &subjectOf(pod).rules.Pod().Spec
		labels[pod.Topology.Required] = true
		for _, spread := range spec.TopologySpreadConstraints {
			labels[spread.TopologyKey] = labels[spread.TopologyKey] || spread.WhenUnsatisfiable == corev1.DoNotSchedule
		}
		for _, term := range podAffinityTerms(spec) {
			labels[term.TopologyKey] = true
		}
	}
	maps.DeleteFunc(labels, func(label string, required bool) bool { return !required || label == "" })
	return slices.Sorted(maps.Keys(labels))
}

func podAffinityTerms(spec *corev1.PodSpec) (terms []corev1.PodAffinityTerm) {
	if spec.Affinity != nil && spec.Affinity.PodAffinity != nil {
		terms = append(terms, spec.Affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution...)
	}
	if spec.Affinity != nil && spec.Affinity.PodAntiAffinity != nil {
		terms = append(terms, spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution...)
	}
	return terms
}

// blankPrefix starts no real node's name, and sorts after them all.
const blankPrefix = "~"

// addBlank puts an offer's node in the trial. Where its domain cannot be known, it is taken to be a new one of the type's own.
func (t *trial) addBlank(o *offer, domains []string) *node {
	t.blanks++
	name := fmt.Sprintf("%s%09d", blankPrefix, t.blanks)
	labels := map[string]string{}
	for _, label := range domains {
		labels[label] = "new." + o.key
	}
	maps.Copy(labels, o.kind.blank.Labels)
	if labels[corev1.LabelHostname] = name; o.zone != "" {
		labels[corev1.LabelTopologyZone] = o.zone
	}
	n := &node{object: new(*o.kind.blank), spec: o.kind.spec, kind: o.kind, offer: o}
	n.object.Name, n.object.Labels, n.spec.Name, n.spec.Labels = name, labels, name, labels
	n.spec.Locality = make([]string, len(t.LocalityLabels))
	o.kind.nodes++
	t.add(n)
	return n
}

func (t *trial) removeBlank(n *node) {
	n.kind.nodes--
	delete(t.nodes, n.spec.Name)
	t.allocator.RemoveNode(n.spec.Name)
	t.rules.RemoveNode(n.spec.Name)
}

// A filter leaves real nodes to the rules. A blank one takes only pods that leave the same open as its offer does,
// so that a pod which asks for the impossible delays no other.
type filter struct {
	trial *trial
	real  allocator.NodeFilter
	spec  *corev1.PodSpec
	terms []corev1.NodeSelectorTerm
}

func (t *trial) filterFor(pod *corev1.Pod, features []string) *filter {
	class := t.rules.FilterFor(pod, features)
	if t.filters[class] == nil {
		t.filters[class] = &filter{t, class, &pod.Spec, both(selectorTerms(pod.Spec.NodeSelector), requiredTerms(&pod.Spec))}
	}
	return t.filters[class]
}

// Reject implements allocator.NodeFilter.
func (f *filter) Reject(name string) string {
	if !strings.HasPrefix(name, blankPrefix) {
		return f.real.Reject(name)
	}
	o := f.trial.nodes[name].offer
	if open, suits := f.openOn(o.kind); !suits || !sameTerms(open, o.open) {
		return "is of another kind"
	}
	return ""
}

// openOn returns what the pods require beyond the type's labels, or false if its labels or taints rule them out.
func (f *filter) openOn(kind *nodeType) ([]corev1.NodeSelectorTerm, bool) {
	hard := func(taint *corev1.Taint) bool { return taint.Effect != corev1.TaintEffectPreferNoSchedule }
	if _, found := schedulinghelper.FindMatchingUntoleratedTaint(logr.Discard(), kind.blank.Spec.Taints, f.spec.Tolerations, hard, true); found {
		return nil, false
	}
	return undecided(f.terms, kind.blank.Labels)
}
