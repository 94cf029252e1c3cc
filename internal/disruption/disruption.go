// Package disruption foretells the Eviction API's answers from PodDisruptionBudgets, so that no plan is left half carried out.
package disruption

import (
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/kerf-sh/kerf/allocator"
)

// maxKnownBudgets bounds what is remembered of budgets, some of which will have been deleted.
const maxKnownBudgets = 10000

// A Pod is what budgets are applied by. The Phase is empty for one that is not bound yet.
type Pod struct {
	Namespace string
	Labels    map[string]string
	Phase     corev1.PodPhase
	Ready     bool
}

// Budgets implements allocator.Budgets.
type Budgets struct {
	list  func(namespace string) []*policyv1.PodDisruptionBudget
	podOf func(*allocator.Pod) Pod
	known map[types.UID]*budget
}

// New returns budgets that are read, each time, through list.
func New(list func(namespace string) []*policyv1.PodDisruptionBudget, podOf func(*allocator.Pod) Pod) *Budgets {
	return &Budgets{list: list, podOf: podOf, known: map[types.UID]*budget{}}
}

// A budget is one version of a PodDisruptionBudget.
type budget struct {
	version  string
	selector labels.Selector
	// allowed is its disruptionsAllowed, less the evictions that were asked for since that version.
	allowed int32
	// freesUnready says that a pod which is not Ready may go without counting.
	freesUnready bool
}

// Allow reports whether all of the pods may be evicted together.
func (b *Budgets) Allow(victims []*allocator.Pod) bool {
	needed := map[*budget]int32{}
	for _, victim := range victims {
		covering := b.charged(b.podOf(victim))
		for _, each := range covering {
			// The Eviction API refuses a pod that has two budgets.
			if needed[each]++; needed[each] > each.allowed || len(covering) > 1 {
				return false
			}
		}
	}
	return true
}

// Spend counts an eviction that the budgets' statuses do not show yet.
func (b *Budgets) Spend(victim *allocator.Pod) {
	for _, each := range b.charged(b.podOf(victim)) {
		each.allowed--
	}
}

// Refund has the pod's budgets read afresh.
func (b *Budgets) Refund(pod *corev1.Pod) {
	for _, each := range b.covering(Pod{Namespace: pod.Namespace, Labels: pod.Labels}) {
		each.version = ""
	}
}

// charged returns the budgets that the pod's eviction counts against.
func (b *Budgets) charged(pod Pod) []*budget {
	if pod.Phase == "" || pod.Phase == corev1.PodPending {
		return nil
	}
	covering := b.covering(pod)
	if len(covering) == 1 && !pod.Ready && covering[0].freesUnready {
		return nil
	}
	return covering
}

func (b *Budgets) covering(pod Pod) []*budget {
	var covering []*budget
	for _, object := range b.list(pod.Namespace) {
		known := b.known[object.UID]
		if known == nil || known.version != object.ResourceVersion {
			selector, err := metav1.LabelSelectorAsSelector(object.Spec.Selector)
			if err != nil {
				continue
			}
			known = &budget{version: object.ResourceVersion, selector: selector}
			known.freesUnready = ptr.Deref(object.Spec.UnhealthyPodEvictionPolicy, "") == policyv1.AlwaysAllow ||
				object.Status.DesiredHealthy > 0 && object.Status.CurrentHealthy >= object.Status.DesiredHealthy
			if object.Status.ObservedGeneration >= object.Generation {
				known.allowed = object.Status.DisruptionsAllowed
			}
			if len(b.known) == maxKnownBudgets {
				clear(b.known)
			}
			b.known[object.UID] = known
		}
		if known.selector.Matches(labels.Set(pod.Labels)) {
			covering = append(covering, known)
		}
	}
	return covering
}
