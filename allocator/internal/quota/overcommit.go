package quota

import (
	"maps"
	"slices"
	"strings"

	"github.com/kerf-sh/kerf/allocator/internal/ledger"
)

// An Overcommit is guarantees that cannot all be kept, or a CardQuota for models of which there is no card.
type Overcommit struct {
	// Under is the queue whose limit they pass, or nil where they pass what the cluster has.
	Under *Queue
	// Cards, when set, names the models in place of Resource, and the amounts are in cards.
	Cards                 *CardAccount
	Resource              ledger.Resource
	Guaranteed, Available int64
}

// Overcommits returns one for each named queue that has a part in any. countCards counts the cluster's by model.
func (t *Tree) Overcommits(countCards func() map[string]int64) map[*Queue]Overcommit {
	a := audit{children: map[*Queue][]*Queue{}, found: map[*Queue]Overcommit{}}
	var accounts []*CardAccount
	for _, q := range t.All() {
		if q.Defined {
			a.children[q.Parent], accounts = append(a.children[q.Parent], q), append(accounts, q.cards...)
		}
	}
	for r := range ledger.Resource(len(t.Capacity)) {
		a.check(t.Root, Overcommit{Resource: r, Available: t.Capacity[r]}, func(q *Queue) (int64, *int64) {
			if limit, ok := q.Spec.Limit[r]; ok {
				return q.Spec.Guarantee[r], &limit
			}
			return q.Spec.Guarantee[r], nil
		})
	}
	if len(accounts) > 0 {
		a.checkCards(t.Root, accounts, countCards())
	}
	return a.found
}

type audit struct {
	children map[*Queue][]*Queue
	found    map[*Queue]Overcommit
}

// checkCards checks once each set of the cluster's models that some account covers.
func (a *audit) checkCards(root *Queue, accounts []*CardAccount, counts map[string]int64) {
	covers, all := map[*CardAccount][]string{}, slices.Sorted(maps.Keys(counts))
	for _, account := range accounts {
		covers[account] = slices.DeleteFunc(slices.Clone(all), func(model string) bool { return !account.Covers(model) })
	}
	within := func(some, others []string) bool {
		return len(some) > 0 && !slices.ContainsFunc(some, func(model string) bool { return !slices.Contains(others, model) })
	}
	checked := map[string]bool{}
	for _, account := range accounts {
		models, cluster := covers[account], Overcommit{Cards: account}
		if len(models) == 0 {
			a.report(account.Queue, cluster)
		}
		key := strings.Join(models, "\n")
		if len(models) == 0 || checked[key] {
			continue
		}
		checked[key] = true
		for _, model := range models {
			cluster.Available += counts[model]
		}
		a.check(root, cluster, func(q *Queue) (guarantee int64, limit *int64) {
			for _, own := range q.cards {
				if within(covers[own], models) {
					guarantee = max(guarantee, own.Guarantee)
				}
				if own.Limit != nil && within(models, covers[own]) && (limit == nil || *own.Limit < *limit) {
					limit = own.Limit
				}
			}
			return guarantee, limit
		})
	}
}

// check returns what is guaranteed to the queue, or to those below it if that is more, and the queues that have a part in that.
// bounds gives a queue's own guarantee and limit.
func (a *audit) check(q *Queue, cluster Overcommit, bounds func(*Queue) (int64, *int64)) (guaranteed int64, holders []*Queue) {
	for _, child := range a.children[q] {
		amount, below := a.check(child, cluster, bounds)
		guaranteed, holders = guaranteed+amount, append(holders, below...)
	}
	own, limit := bounds(q)
	found := cluster
	if found.Guaranteed = guaranteed; limit != nil {
		found.Under, found.Available = q, *limit
	}
	if (limit != nil || q.Parent == nil) && guaranteed > found.Available {
		for _, holder := range append(holders, q) {
			a.report(holder, found)
		}
	}
	if own > 0 {
		holders = append(holders, q)
	}
	return max(guaranteed, own), holders
}

func (a *audit) report(q *Queue, found Overcommit) {
	if _, reported := a.found[q]; !reported && q.Parent != nil {
		a.found[q] = found
	}
}
