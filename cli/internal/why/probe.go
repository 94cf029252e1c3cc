package why

import (
	"time"

	"github.com/kerf-sh/kerf/allocator"
	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/cli/internal/cluster"
	"github.com/kerf-sh/kerf/cli/internal/model"
	"github.com/kerf-sh/kerf/cli/internal/overview"
)

// A probe asks the allocator whether there is room for a group's waiting members. If the scheduler says that they lack room,
// it looks only at the nodes and models that their queue may use. For any other cause it ignores their queue.
type probe struct {
	*model.Model
	// first is the member to ask about.
	first allocator.Pod
}

// probeFor returns nil if the group has no member that can be scheduled.
func (q *inquiry) probeFor(g group) *probe {
	m, _ := model.New(q.snapshot, allocator.Config{}, time.Now()) // Only an unknown policy is an error.
	var p *probe
	// No Queue can have this name, so it has no limit.
	queue, implicit := "*", true
	if (q.Reason == api.ReasonUnschedulable || q.Reason == api.ReasonNoRoom) && cluster.Find(q.snapshot.Queues, "", q.Queue) != nil {
		queue, implicit = q.Queue, false
	}
	for _, pod := range g.waiting {
		if object := cluster.Find(q.snapshot.Groups, pod.Namespace, overview.GroupName(pod)); p == nil && object != nil {
			spec := m.Group(object)
			spec.Queue = ""
			m.SetGroup(spec)
		}
		if spec, err := model.Waiting(pod); err == nil {
			m.Complete(&spec, pod)
			spec.Queue, spec.ImplicitQueue, spec.Eviction, spec.Object = queue, implicit, allocator.MayNotEvict, pod
			if m.SetPod(spec); p == nil {
				p = &probe{m, spec}
			}
		}
	}
	return p
}

func (p *probe) verdict() allocator.Verdict {
	verdict, _ := p.Probe(p.first.ID)
	return verdict
}

// nodeFor returns where the first member would go if its one container asked for this instead, or "".
func (p *probe) nodeFor(request api.Request) string {
	changed := p.first
	changed.Asks = []allocator.Ask{allocator.Ask(request)}
	p.SetPod(changed)
	defer p.SetPod(p.first)
	if verdict := p.verdict(); verdict.Fits {
		return verdict.Placements[0].Node
	}
	return ""
}
