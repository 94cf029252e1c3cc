package compat

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/api/v1alpha1"
)

// setMinResources translates what a foreign controller summed from the group's pod templates, as those pods will be translated.
func (o Options) setMinResources(g *Group, namespace string, foreign corev1.ResourceList) {
	o = o.in(namespace)
	counted, byPercentage := corev1.ResourceList{}, false
	for name, amount := range foreign {
		switch {
		case name == api.ResourceMemoryPercentage || slices.ContainsFunc(o.vocabularies(), func(v vocabulary) bool { return name == v.percentage }):
			byPercentage = true
		case isMIG(name) && o.Renames(name):
			g.warn("%s in minResources is not counted: each member's own request is", name)
		case amount.IsZero() || takesNoRoom(name):
		case name == api.ResourceMemory && amount.CmpInt64(v1alpha1.SmallestMemoryTotal) < 0:
			counted[name] = *resource.NewQuantity(amount.Value()*api.MiB, resource.BinarySI)
		default:
			counted[name] = amount
		}
	}
	totals := o.totals(counted)
	if cards, ok := counted[o.hamiVocabulary().number]; ok && o.Enabled(HAMi) && o.HAMiDefaultMemoryMiB > 0 && totals.Name(api.ResourceMemory, "").IsZero() {
		totals[api.ResourceMemory] = *resource.NewQuantity(min(cards.Value(), api.MaxGroupMembers)*o.HAMiDefaultMemoryMiB*api.MiB, resource.BinarySI)
	}
	if memory, ok := totals[api.ResourceMemory]; ok && memory.CmpInt64(v1alpha1.SmallestMemoryTotal) < 0 {
		totals[api.ResourceMemory] = *resource.NewQuantity(v1alpha1.SmallestMemoryTotal, resource.BinarySI)
	}
	if byPercentage {
		g.warn("the cards of minResources are not counted, since a sum of percentages has no size: each member's own request is")
		maps.DeleteFunc(totals, func(name corev1.ResourceName, _ resource.Quantity) bool {
			return strings.HasPrefix(string(name), api.Prefix)
		})
	}
	for name, amount := range totals {
		// The CRD takes no exponent.
		if amount.Format == resource.DecimalExponent {
			totals[name] = *resource.NewDecimalQuantity(*amount.AsDec(), resource.DecimalSI)
		}
	}
	if len(totals) > 0 {
		g.Spec.MinResources = totals
	}
}

func takesNoRoom(name corev1.ResourceName) bool {
	return name == corev1.ResourcePods || name == hamiPriority || isQuotaKey(name)
}

// isQuotaKey finds the names that Volcano's controller adds, beside the plain ones, in the form of a ResourceQuota.
func isQuotaKey(name corev1.ResourceName) bool {
	return slices.ContainsFunc([]string{"requests.", "limits.", "count/"}, func(prefix string) bool { return strings.HasPrefix(string(name), prefix) })
}
