package overview

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/api/v1alpha1"
	"github.com/kerf-sh/kerf/cli/internal/cluster"
	"github.com/kerf-sh/kerf/cli/internal/output"
	"github.com/kerf-sh/kerf/internal/units"
)

// QueueParts are what it takes to count every queue's pods. With less, the figures are the scheduler's.
func QueueParts() []cluster.Part {
	return []cluster.Part{cluster.Queues, cluster.Nodes, cluster.Pods, cluster.Groups, cluster.Namespaces}
}

// reportedQueues returns what the statuses of Queues and the current namespace's report say, and notes of what they leave out.
func reportedQueues(snapshot *cluster.Snapshot) (tree queueTree, notes []string) {
	tree = queueTree{}
	if report := snapshot.Report(snapshot.Namespace); report != nil {
		for _, reported := range report.Queues {
			if reported.Status == nil {
				notes = append(notes, fmt.Sprintf("queue %s is not open to namespace %s, so it is left out", reported.Name, snapshot.Namespace))
				continue
			}
			queue := &Queue{Name: reported.Name, Weight: 1}
			if reported.Spec != nil {
				queue = queueOf(reported.Name, reported.Spec, reported.Status)
			}
			if tree[queue.Name] = queue.withCounts(reported.Status); reported.Missing {
				queue.markMissing(snapshot)
			}
		}
		if report.Omitted > 0 {
			notes = append(notes, fmt.Sprintf("the scheduler's report leaves out %s of namespace %s", units.Count(int(report.Omitted), "more queue"), snapshot.Namespace))
		}
		if snapshot.Lacks(cluster.Queues) {
			notes = append(notes, fmt.Sprintf("the queues are those of namespace %s, as the scheduler last saw them change at %s",
				snapshot.Namespace, report.LastChangeTime.UTC().Format(time.RFC3339)))
		}
	}
	var uncounted []string
	for _, object := range snapshot.Queues {
		if object.Status.Granted == nil {
			uncounted = append(uncounted, object.Name)
		} else {
			tree[object.Name] = queueOf(object.Name, &object.Spec, &object.Status).withCounts(&object.Status)
		}
	}
	if len(uncounted) > 0 {
		notes = append(notes, "Queues that the scheduler has yet to count are left out: "+output.Some(uncounted))
	}
	if !snapshot.Lacks(cluster.Queues) {
		notes = append(notes, "the queues' figures are the scheduler's, and other namespaces' implicit queues are left out")
	}
	return tree, notes
}

// withCounts takes the scheduler's counts, for a queue whose pods cannot all be seen.
func (q *Queue) withCounts(status *v1alpha1.QueueStatus) *Queue {
	amount := func(name corev1.ResourceName) int64 { return status.Granted.Name(name, resource.DecimalSI).Value() }
	q.Granted = Amount{toMiB(amount(api.ResourceMemory)), amount(api.ResourceCores)}
	q.Placed, q.Waiting = int(status.Placed), int(status.Waiting)
	return q.withStatus(status)
}
