package why

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/kerf-sh/kerf/api"
)

// explainIdle passes on what the scheduler has told a running pod about its unused cards.
func (q *inquiry) explainIdle(pod *corev1.Pod) {
	if condition := api.IdleCondition(pod); condition != nil && pod.DeletionTimestamp == nil {
		say(&q.Holds, "told %s ago: %s", since(condition.LastTransitionTime.Time), condition.Message)
		say(&q.Help, "Use its cards, which starts the count again, or delete the pod to free them.")
	}
}
