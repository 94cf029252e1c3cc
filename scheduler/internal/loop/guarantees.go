package loop

import (
	"slices"
	"sync"
	"time"

	"github.com/kerf-sh/kerf/allocator"
	"github.com/kerf-sh/kerf/api/v1alpha1"
	"github.com/kerf-sh/kerf/internal/translate"
)

// nodesGoodFor spares a look at every node for each of many queues that are applied together.
const nodesGoodFor = 5 * time.Second

// An emptyCluster is an allocator with only the nodes, for the webhook, which runs on replicas that do not lead too.
type emptyCluster struct {
	mu        sync.Mutex
	allocator *allocator.Allocator
	madeAt    time.Time
}

// WarnOfQueue returns the warning that the named one of these queues would have in its status, or "". Any goroutine may call it.
func (l *Loop) WarnOfQueue(name string, queues []v1alpha1.Queue) string {
	select {
	case <-l.synced:
	default:
		return ""
	}
	e := &l.emptyCluster
	e.mu.Lock()
	defer e.mu.Unlock()
	if time.Since(e.madeAt) > nodesGoodFor {
		e.allocator, _ = allocator.New(allocator.Config{Now: time.Now}) // Only an unknown policy is an error.
		for _, node := range l.Nodes() {
			e.allocator.SetNode(translate.Node(node, nil))
		}
		e.madeAt = time.Now()
	}
	for i := range queues {
		e.allocator.SetQueue(translate.Queue(&queues[i]))
		defer e.allocator.RemoveQueue(queues[i].Name)
	}
	e.allocator.Schedule(0)
	statuses := e.allocator.Summary().Queues
	return statuses[slices.IndexFunc(statuses, func(status allocator.QueueStatus) bool { return status.Name == name })].Warning
}
