package state

import (
	"slices"
	"time"
)

// A Review is what is to be done about a group that has changed.
type Review struct {
	Group *Group
	// Next is when to review it again though nothing changes, or zero.
	Next time.Time
	// TimedOut says that it has waited for as long as it may, and Release that it has been broken for too long.
	TimedOut, Release bool
	// Survivors are to be marked. See reviewRetired.
	Survivors []*PodSpec
	// Keep, if set, has the placeholders for which room is now to be kept.
	Keep *Job
}

// groupChanged has the group, if there is one, reviewed before the next job is tried.
func (c *Cluster) groupChanged(g *Group) {
	if g != nil {
		g.job.SearchableSince = g.job.Version + 1
		c.queueReview(g)
	}
}

func (c *Cluster) queueReview(g *Group) {
	if !g.changed {
		g.changed, c.changedGroups = true, append(c.changedGroups, g)
		c.jobChanged(&g.job)
	}
}

// ReviewAgain is for when the time of a Review's Next has come.
func (c *Cluster) ReviewAgain(g *Group) { c.groupChanged(g) }

// NextReview brings a changed group's clocks and jobs into step with its members. It reports false if none has changed.
func (c *Cluster) NextReview(repairTimeout time.Duration) (Review, bool) {
	if len(c.changedGroups) == 0 {
		return Review{}, false
	}
	g := c.changedGroups[0]
	c.changedGroups, g.changed = c.changedGroups[1:], false
	c.Generation++
	c.reviewRun(g)
	review := Review{Group: g, Survivors: g.reviewRetired()}
	if g.ran && !g.Complete() {
		g.brokeAt = c.Now
	}
	if g.ran = g.Placed > 0 && g.Complete(); g.Complete() || g.Waiting == 0 {
		c.stopWaiting(g)
	} else if deadline := g.keepWaiting(c.Now); !deadline.IsZero() {
		review.TimedOut = review.due(deadline, c.Now)
	}
	if g.reviewRelease(c.Now.Add(repairTimeout)); g.Broken() {
		if review.Release = review.due(g.releaseAt, c.Now); review.Release {
			c.EndReservation(&g.job)
		}
	}
	c.reviewJobs(g)
	c.reviewKept(g, &review)
	c.queueIdleReview(idleSubject{group: g})
	if delete(c.elastic, g); g.Placed > 0 && g.Present() > g.Minimum {
		c.elastic[g] = struct{}{}
	}
	if len(g.members) == 0 && !g.Defined {
		delete(c.groups, g.ID)
	}
	return review, true
}

// due reports whether the time has come. If not, the group will be reviewed when it does.
func (r *Review) due(at, now time.Time) bool {
	if now.Before(at) && (r.Next.IsZero() || at.Before(r.Next)) {
		r.Next = at
	}
	return !now.Before(at)
}

func (c *Cluster) reviewJobs(g *Group) {
	c.jobChanged(&g.job)
	for _, class := range g.classes {
		if c.jobChanged(class.job); !g.Complete() {
			// What was reserved for an elastic member would stand in the way of its own gang.
			c.EndReservation(class.job)
			class.job.Told = Told{}
		}
	}
}

func (c *Cluster) stopWaiting(g *Group) {
	c.EndReservation(&g.job)
	g.job.BlockedAt, g.job.Told, g.WaitingSince = 0, Told{}, time.Time{}
	g.job.Members, g.job.Classes, g.job.placeholders = nil, nil, nil
	if g.Complete() || g.Failure == "" {
		g.startAfresh()
	} else {
		// The failure stays on show until new pods come to try again.
		g.Fail(g.Failure)
	}
}

// keepWaiting returns when the gang gives up, or zero.
func (g *Group) keepWaiting(now time.Time) time.Time {
	switch {
	case g.Failure != "" && g.failedWith == nil:
		g.Fail(g.Failure)
	case g.Failure != "" && len(g.failedWith) == 0:
		g.startAfresh()
		g.WaitingSince = now
	}
	if g.WaitingSince.IsZero() {
		g.WaitingSince = now
		// A gang that has run began to wait when it broke; any other, when its first member was made.
		for _, class := range g.classes {
			if created := class.Head().Spec.Created; g.Placed == 0 && created.Before(g.WaitingSince) {
				g.WaitingSince = created
			}
		}
		g.WaitingSince = slices.MaxFunc([]time.Time{g.WaitingSince, g.Spec.Created, g.brokeAt}, time.Time.Compare)
	}
	if limit := g.Spec.Patience.MaxPending; limit > 0 && g.Failure == "" {
		return g.WaitingSince.Add(limit)
	}
	return time.Time{}
}

func (g *Group) reviewRelease(deadline time.Time) {
	switch {
	case g.releaseAt.IsZero() && g.Broken():
		g.releaseAt = deadline
	case g.releaseAt.IsZero() || g.Broken():
	case !g.anyPlaced(func(p *Pod) bool { return p.Spec.Node == "" }):
		// Only once all are bound, or a member whose binds keep failing would put the release off for ever.
		g.releaseAt = time.Time{}
	}
}

func (g *Group) startAfresh() {
	g.Attempts, g.NextAttempt, g.Failure, g.failedWith = 0, time.Time{}, "", nil
}

// CountAttempt records an attempt that failed, and reports whether it was the last that the group's Patience allows.
func (g *Group) CountAttempt(now time.Time) bool {
	g.Attempts, g.NextAttempt = g.Attempts+1, now.Add(g.Spec.Patience.RetryAfter)
	return g.Attempts >= g.Spec.Patience.Attempts
}

// Fail ends the wait of the members that wait now.
func (g *Group) Fail(why string) {
	g.Failure, g.failedWith = why, map[*Pod]struct{}{}
	for _, class := range g.classes {
		for _, p := range class.Pods {
			g.failedWith[p] = struct{}{}
		}
	}
}

func (g *Group) anyPlaced(matches func(*Pod) bool) bool {
	for p := range g.members {
		if p.Phase == Placed && matches(p) {
			return true
		}
	}
	return false
}

// reviewRun stops counting the members that have succeeded, once none is placed and a waiting member is of another PodSpec.Run.
func (c *Cluster) reviewRun(g *Group) {
	if g.Placed > 0 {
		return
	}
	if g.Succeeded == 0 {
		clear(g.runs)
		return
	}
	if !slices.ContainsFunc(g.classes, func(class *Class) bool { return !g.runs[class.Head().Spec.Run] }) {
		return
	}
	for p := range g.members {
		if p.Phase == Succeeded {
			c.setPhase(p, Absent)
			p.superseded = true
		}
	}
	clear(g.runs)
}

func (g *Group) retire(t *TaskGroup, members int) {
	g.Retired += members
	t.Retired += members
}

// reviewRetired returns the pods that are newly to be marked as survivors. A member that succeeds and is removed
// counts toward its gang's minimum while the others run, and their mark is all that the next allocator finds of it.
func (g *Group) reviewRetired() (survivors []*PodSpec) {
	// A group's spec may come later than its members.
	if !g.reviewed && g.Minimum > 0 {
		if g.reviewed = true; g.anyPlaced(func(p *Pod) bool { return p.Spec.Survivor }) {
			// Whoever is missing is taken to have succeeded: to evict the gang wrongly would lose its work.
			for _, t := range g.taskGroups {
				g.retire(t, max(t.MinMember-t.Present()-t.Waiting, 0))
			}
			g.retire(g.taskGroup(""), max(g.Minimum-g.Present()-g.Waiting, 0))
		}
	}
	switch {
	case g.Retired == 0:
	case g.Placed == 0:
		for _, t := range g.taskGroups {
			g.retire(t, -t.Retired)
		}
	default:
		for p := range g.members {
			if p.Phase == Placed && p.Spec.Node != "" && !p.Spec.Survivor && !p.namedSurvivor {
				p.namedSurvivor, survivors = true, append(survivors, &p.Spec)
			}
		}
	}
	return survivors
}
