// Package dump is the file in which the scheduler hands out its allocator's state, and from which `kerf simulate dump` reads it.
// Each line is a JSON object with one key, so a dump is written and read a record at a time.
package dump

import (
	"time"

	"github.com/kerf-sh/kerf/allocator"
)

// Version changes when an earlier reader would misread a dump.
const Version = 1

// A Record is one line, and has one field set. The header comes first, and a filter before the pods that have it.
type Record struct {
	Header      *Header                `json:"kerfDump,omitempty"`
	Node        *allocator.Node        `json:"node,omitempty"`
	Queue       *allocator.Queue       `json:"queue,omitempty"`
	Group       *allocator.Group       `json:"group,omitempty"`
	Filter      *Filter                `json:"filter,omitempty"`
	Pod         *Pod                   `json:"pod,omitempty"`
	Reservation *allocator.Reservation `json:"reservation,omitempty"`
	// Checksum ends the dump. It is the CRC-32 of the lines before it, without their ends.
	Checksum *uint32 `json:"checksum,omitempty"`
}

// A Header says when the dump was taken, and with which settings.
type Header struct {
	Version int
	Time    time.Time
	Config  Config
}

// hidden shadows a field of an embedded struct, which keeps that field out of the JSON.
type hidden *struct{}

// Config is the allocator's settings, without the code that it calls.
type Config struct {
	allocator.Config
	Now, Rules, Budgets, MoveBudgets, Quotas hidden `json:",omitempty"`
}

// A Pod is only what the allocator reads: it has no labels, annotations, images, commands or environment.
type Pod struct {
	allocator.PodStatus
	// Filter is the ID of one, or 0 when every node will do.
	Filter int    `json:",omitempty"`
	Object hidden `json:",omitempty"`
}

// A Filter is the verdicts of an allocator.NodeFilter.
type Filter struct {
	ID int
	// Usual is the verdict on every node that is not among the Exceptions. "" accepts a node.
	Usual      string
	Exceptions map[string]string
}

// NewFilter takes the commonest verdict as the usual one, so a pod that is pinned to one node does not list all the others.
func NewFilter(id int, verdicts map[string]string) *Filter {
	f, counts := &Filter{ID: id, Exceptions: map[string]string{}}, map[string]int{}
	for _, verdict := range verdicts {
		if counts[verdict]++; counts[verdict] > counts[f.Usual] {
			f.Usual = verdict
		}
	}
	for node, verdict := range verdicts {
		if verdict != f.Usual {
			f.Exceptions[node] = verdict
		}
	}
	return f
}

// Reject implements allocator.NodeFilter.
func (f *Filter) Reject(node string) string {
	if verdict, ok := f.Exceptions[node]; ok {
		return verdict
	}
	return f.Usual
}
