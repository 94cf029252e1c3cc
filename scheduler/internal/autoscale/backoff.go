package autoscale

import (
	"maps"
	"time"
)

// A standing is how an offer has fared.
type standing int

const (
	sound standing = iota
	// slow offers brought no node in time. They are asked for only where no other will do.
	slow
	// withdrawn offers are not asked for. They were slow while a node of their type stood idle, which the autoscaler
	// may take for the answer to a stand-in, and will not remove while there is one.
	withdrawn
)

// backoff remembers which offers bring no nodes: the cloud may have none, or the autoscaler may be at a limit.
type backoff struct {
	timeout time.Duration
	// since holds, by the key of each offer that is being asked for, when that began or a node of its type last came.
	since    map[string]asking
	failures map[string]failure
	// published holds the nodes whose cards have been seen.
	published map[string]bool
}

type asking struct {
	kind string
	time time.Time
}

type failure struct {
	standing
	until time.Time
}

func newBackoff(timeout time.Duration) backoff {
	return backoff{timeout: timeout, since: map[string]asking{}, failures: map[string]failure{}}
}

func (b *backoff) standing(o *offer) standing { return b.failures[o.key].standing }

// observe notes which types have brought a node, and backs off the offers that have timed out. Call it before a plan is made.
func (b *backoff) observe(nodes []*node, now time.Time) {
	published, arrived, idle := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, n := range nodes {
		if n.kind != nil && len(n.spec.Cards) > 0 {
			published[n.spec.Name] = true
			arrived[n.kind.Name] = arrived[n.kind.Name] || !b.published[n.spec.Name]
			idle[n.kind.Name] = idle[n.kind.Name] || !n.occupied
		}
	}
	b.published = published
	maps.DeleteFunc(b.failures, func(_ string, f failure) bool { return !now.Before(f.until) })
	for key, since := range b.since {
		switch {
		case arrived[since.kind]:
			b.since[key] = asking{since.kind, now}
			delete(b.failures, key)
		case now.Sub(since.time) < b.timeout:
		case idle[since.kind]:
			b.failures[key] = failure{withdrawn, now.Add(b.timeout)}
		default:
			// Twice as long, so that the next offer has its full time.
			b.failures[key] = failure{slow, now.Add(2 * b.timeout)}
		}
	}
}

// asked starts the clock of each offer that a plan newly wants, and stops those of the offers that it no longer does.
func (b *backoff) asked(wants map[string]*Want, now time.Time) {
	maps.DeleteFunc(b.since, func(key string, _ asking) bool { return wants[key] == nil })
	for key, want := range wants {
		if _, known := b.since[key]; !known {
			b.since[key] = asking{want.kind.Name, now}
		}
	}
}
