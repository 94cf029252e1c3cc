package checker

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Unsettled lists what the scheduler has yet to do, given that every card and node is sound: a gang that is
// partial, a pod that fits and waits, or one that waits with no reason. The members of a gang must be alike.
func (c *Checker) Unsettled() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := c.standstill()
	unsettled := c.pinned()
	for _, p := range c.pods {
		switch g := c.gangs[p.Gang]; {
		case g != nil && p.Running() && g.running < g.size:
			unsettled = append(unsettled, fmt.Sprintf("%s runs in a partial gang, %d of %d", p.Name, g.running, g.size))
		case p.Waiting() && p.Reason == "":
			unsettled = append(unsettled, p.Name+" waits with no reason")
		case p.Waiting() && now.fits(p, nil) && !now.excuses(p):
			unsettled = append(unsettled, fmt.Sprintf("%s fits %+v, but waits as %s: %s", p.Name, p.Request, p.Reason, p.Message))
		}
	}
	slices.Sort(unsettled)
	return unsettled
}

// A standstill sums up the pods that wait.
type standstill struct {
	*Checker
	waitingByGang map[string]int
	// Of the jobs that do not fit, roomHeld says that one holds room, and blockedMiB is what they ask of each queue.
	roomHeld   bool
	blockedMiB map[string]int64
	// keeping says that a staged pod runs, and so may keep room.
	keeping bool
}

func (c *Checker) standstill() standstill {
	s := standstill{Checker: c, waitingByGang: map[string]int{}, blockedMiB: map[string]int64{}}
	for _, p := range c.pods {
		if s.keeping = s.keeping || p.Staged && p.Running(); p.Waiting() {
			s.waitingByGang[p.Gang]++
		}
	}
	for _, p := range c.pods {
		if p.Waiting() && !s.fits(p, nil) {
			s.roomHeld = s.roomHeld || strings.Contains(p.Message, "room is being held for it")
			for queue := p.Queue; queue != ""; queue = c.cluster.Queues[queue].Parent {
				s.blockedMiB[queue] += p.Cards * p.MemoryMiB
			}
		}
	}
	return s
}

func (s standstill) fits(p Pod, heldMiB map[string]int64) bool {
	needed := 1
	if g := s.gangs[p.Gang]; g != nil {
		if needed = max(g.size-g.running, 1); s.waitingByGang[p.Gang] < needed {
			return false
		}
	}
	if p.Staged {
		needed++
	}
	if !p.InOneRack {
		return s.room(p, "", heldMiB) >= int64(needed)
	}
	g := s.gangs[p.Gang]
	return slices.ContainsFunc(slices.Compact(slices.Sorted(maps.Values(s.cluster.Racks))), func(rack string) bool {
		return (g.running == 0 || rack == g.rack) && s.room(p, rack, heldMiB) >= int64(needed)
	})
}

// excuses reports whether a pod that fits says that it waits for a hold, and jobs that do not fit bear that out.
func (s standstill) excuses(p Pod) bool {
	return strings.Contains(p.Message, "being held") && s.keeping || strings.Contains(p.Message, "room is being held") && s.roomHeld ||
		strings.Contains(p.Message, "is being held for a waiting job") && !s.fits(p, s.blockedMiB)
}

// room returns how many pods like p would fit now, in one rack or with "" in all, with so much more charged to each queue.
// Of those with several cards it counts at most one to a node.
func (c *Checker) room(p Pod, rack string, heldMiB map[string]int64) int64 {
	var pods, ofLimitedModel int64
	for node, uuids := range c.cluster.Nodes {
		if rack != "" && c.cluster.Racks[node] != rack {
			continue
		}
		var shares, cards int64
		for _, uuid := range uuids {
			onCard := c.sharesOn(uuid, p)
			shares, cards = shares+onCard, cards+min(onCard, 1)
		}
		if p.Cards > 1 {
			shares = min(cards/p.Cards, 1)
		}
		if p.Claims {
			shares = min(shares, c.freeDevices(node))
		}
		if onNode := atMost(shares, c.cluster.MilliCPU-c.milliCPU[node], p.MilliCPU); c.underModelLimit(p, node) {
			ofLimitedModel += onNode
		} else {
			pods += onNode
		}
	}
	if ofLimitedModel > 0 && heldMiB[p.Queue] == 0 {
		left, each := c.leftOfModel(p), c.modelLoad(p)
		pods += atMost(atMost(ofLimitedModel, left.memoryMiB, each.memoryMiB), left.cores, each.cores)
	}
	for queue := p.Queue; queue != ""; queue = c.cluster.Queues[queue].Parent {
		if limit := c.cluster.Queues[queue].LimitMiB; limit > 0 {
			pods = atMost(pods, limit-c.queueMiB[queue]-heldMiB[queue], p.Cards*p.MemoryMiB)
		}
	}
	return pods
}

func (c *Checker) roomOn(card load, request Request) int64 {
	if card.cores >= 100 || request.Cores == 100 && card.slots > 0 {
		return 0
	}
	shares := atMost(c.cluster.Slots-card.slots, c.cluster.CardMemoryMiB-card.memoryMiB, request.MemoryMiB)
	return atMost(shares, 100-card.cores, request.Cores)
}

// atMost lowers a count to what is free for, at so much each.
func atMost(count, free, each int64) int64 {
	if each == 0 {
		return count
	}
	return min(count, max(free, 0)/each)
}
