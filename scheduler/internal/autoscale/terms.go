package autoscale

import (
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
)

// In this file a list of terms is a required node affinity: a node must meet one of them, and nil is met by every node.

func requiredTerms(spec *corev1.PodSpec) []corev1.NodeSelectorTerm {
	if a := spec.Affinity; a != nil && a.NodeAffinity != nil && a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		return a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms
	}
	return nil
}

func setRequired(spec *corev1.PodSpec, terms []corev1.NodeSelectorTerm) {
	if len(terms) == 0 {
		return
	}
	if spec.Affinity == nil {
		spec.Affinity = &corev1.Affinity{}
	}
	spec.Affinity.NodeAffinity = &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: terms}}
}

func selectorTerms(selector map[string]string) []corev1.NodeSelectorTerm {
	if len(selector) == 0 {
		return nil
	}
	var term corev1.NodeSelectorTerm
	for _, key := range slices.Sorted(maps.Keys(selector)) {
		term.MatchExpressions = append(term.MatchExpressions, corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{selector[key]}})
	}
	return []corev1.NodeSelectorTerm{term}
}

// maxTerms bounds a product of terms. Those beyond it are dropped, which only narrows the choice.
const maxTerms = 64

// both returns the terms that a node meets if it meets a and b.
func both(a, b []corev1.NodeSelectorTerm) (product []corev1.NodeSelectorTerm) {
	if len(a) == 0 || len(b) == 0 {
		return slices.Concat(a, b)
	}
	for _, x := range a {
		for _, y := range b[:min(len(b), maxTerms-len(product))] {
			product = append(product, corev1.NodeSelectorTerm{
				MatchExpressions: slices.Concat(x.MatchExpressions, y.MatchExpressions), MatchFields: slices.Concat(x.MatchFields, y.MatchFields),
			})
		}
	}
	return product
}

// undecided returns what is left of the terms for a new node that has these labels among others, or false if it can meet none.
func undecided(terms []corev1.NodeSelectorTerm, known map[string]string) (open []corev1.NodeSelectorTerm, possible bool) {
	for _, term := range terms {
		rest, possible := undecidedOf(term, known)
		if possible && len(rest) == 0 {
			return nil, true
		}
		if possible {
			open = append(open, corev1.NodeSelectorTerm{MatchExpressions: rest})
		}
	}
	return open, len(open) > 0 || len(terms) == 0
}

func undecidedOf(term corev1.NodeSelectorTerm, known map[string]string) (rest []corev1.NodeSelectorRequirement, possible bool) {
	// The name of a new node is none that a pod could give.
	decided := corev1.NodeSelectorTerm{MatchFields: term.MatchFields}
	for _, requirement := range term.MatchExpressions {
		if _, stated := known[requirement.Key]; stated || requirement.Key == corev1.LabelHostname {
			decided.MatchExpressions = append(decided.MatchExpressions, requirement)
		} else {
			rest = append(rest, requirement)
		}
	}
	if len(rest) > 0 && len(decided.MatchExpressions)+len(decided.MatchFields) == 0 {
		return rest, true
	}
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: blankPrefix, Labels: map[string]string{corev1.LabelHostname: blankPrefix}}}
	maps.Copy(node.Labels, known)
	// A term that does not parse is met by no node.
	possible, _ = nodeaffinity.NewLazyErrorNodeSelector(&corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{decided}}).Match(node)
	return rest, possible
}

func sameTerms(a, b []corev1.NodeSelectorTerm) bool { return reflect.DeepEqual(a, b) }
