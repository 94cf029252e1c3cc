package allocator

import "github.com/kerf-sh/kerf/allocator/internal/pending"

// A Place is a job's place in its queue's line.
type Place = pending.Place

// Lines returns, by queue, the jobs that wait in it, in the order of their turns. One that does not fit is passed over,
// so they may start in another order. It sorts every waiting pod.
func (a *Allocator) Lines() map[string][]Place { return a.pending.Lines() }
