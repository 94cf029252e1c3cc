package cluster

import (
	"fmt"
	"slices"
	"strings"
)

// A Part is something that a Snapshot may lack.
type Part string

// The parts of a Snapshot. All but the last two are named after their resource.
const (
	Nodes      Part = "nodes"
	Pods       Part = "pods"
	Groups     Part = "podgroups"
	Queues     Part = "queues"
	Reports    Part = "queuereports"
	Namespaces Part = "namespaces"
	Evictions  Part = "events"
	Usage      Part = "usage"
	// Freshness is lacking when a watched cluster has stopped answering, or may not be watched.
	Freshness Part = "freshness"
)

// A Gap is a part that could not be read in full.
type Gap struct {
	Part Part
	// Forbidden puts the gap down to the user's permissions, and not to the cluster.
	Forbidden bool
	// Except is a namespace in which the part is whole, if there is one.
	Except string
	// Message is one line for the user.
	Message string
}

// Lacks reports whether any of the parts is incomplete.
func (s *Snapshot) Lacks(parts ...Part) bool { return s.LacksIn("", parts...) }

// LacksIn is Lacks for one namespace, or for all if it is empty.
func (s *Snapshot) LacksIn(namespace string, parts ...Part) bool {
	return len(s.missing(namespace, parts)) > 0
}

// Require returns an error that says why something cannot be known, if any of the parts is incomplete.
func (s *Snapshot) Require(what string, parts ...Part) error { return s.RequireIn("", what, parts...) }

// RequireIn is Require for one namespace, or for all if it is empty.
func (s *Snapshot) RequireIn(namespace, what string, parts ...Part) error {
	if causes := s.missing(namespace, parts); len(causes) > 0 {
		return fmt.Errorf("%s cannot be known: %s", what, strings.Join(causes, "; "))
	}
	return nil
}

func (s *Snapshot) missing(namespace string, parts []Part) (messages []string) {
	for _, gap := range s.Gaps {
		if slices.Contains(parts, gap.Part) && (namespace == "" || gap.Except != namespace) {
			messages = append(messages, gap.Message)
		}
	}
	return messages
}

// Notes returns the messages of the gaps. One that several gaps in a row share is given once.
func (s *Snapshot) Notes() []string {
	notes := []string{}
	for _, gap := range s.Gaps {
		notes = append(notes, gap.Message)
	}
	return slices.Compact(notes)
}
