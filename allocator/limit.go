package allocator

import "slices"

// heldByLimit decides what a job does about a limit: it takes back what other queues have borrowed under it, or waits.
func (a *Allocator) heldByLimit(j *job, limit *excess) {
	needs := []need{forRoom}
	if limit.sharedWithOthers(j.lead.queue) {
		var heldBack bool
		if j, heldBack = a.preempt(j); j.promised() {
			a.wait(j, Preempting, j.hold.explain, forRoom)
			return
		} else if heldBack {
			needs = append(needs, forRules)
		}
	}
	a.dropHold(j.waiter)
	a.wait(j, QueueLimit, func() string { return a.explain(j) }, needs...)
}

// sharedWithOthers reports whether any leaf but this one holds some of what is limited.
func (e *excess) sharedWithOthers(leaf *queue) bool {
	return e.queue.charged(e.resource) > leaf.charged(e.resource)
}

// reclaimQuota takes other queues' pods until the job is within the limits that it shares with them.
// It returns those that it took, and whether they were enough.
func (r *raid) reclaimQuota() (targets []*pod, enough bool) {
	r.cardMiB = r.smallestCard()
	for limit := r.overLimit(r.job); limit != nil; {
		var prey []*pod
		for _, p := range r.pods {
			if p.state == placed && p.queue != r.job.lead.queue && p.queue.under(limit.queue) && p.claim.Totals()[limit.resource] > 0 {
				prey = append(prey, p)
			}
		}
		slices.SortFunc(prey, r.leastImportantFirst)
		for _, p := range prey {
			if p.state == placed && r.take(p) {
				if targets = append(targets, p); !limit.stands() {
					break
				}
			}
		}
		if limit.stands() {
			return nil, false
		}
		limit = r.overLimit(r.job)
	}
	return targets, true
}

func (e *excess) stands() bool {
	return e.queue.charged(e.resource)+e.more > e.queue.spec.Limit[e.resource]
}

func (q *queue) under(above *queue) bool {
	return q != nil && (q == above || q.parent.under(above))
}
