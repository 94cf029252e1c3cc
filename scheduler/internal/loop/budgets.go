package loop

import (
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/labels"
	policylisters "k8s.io/client-go/listers/policy/v1"

	"github.com/kerf-sh/kerf/allocator"
	"github.com/kerf-sh/kerf/internal/disruption"
)

func newBudgets(lister policylisters.PodDisruptionBudgetLister) *disruption.Budgets {
	return disruption.New(func(namespace string) []*policyv1.PodDisruptionBudget {
		objects, _ := lister.PodDisruptionBudgets(namespace).List(labels.Everything()) // A cache's lists cannot fail.
		return objects
	}, func(pod *allocator.Pod) disruption.Pod {
		d := entryOf(pod).digest
		return disruption.Pod{Namespace: d.Namespace, Labels: d.Labels, Phase: d.Phase, Ready: d.Ready}
	})
}
