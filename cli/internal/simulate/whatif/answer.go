package whatif

import (
	"slices"

	"github.com/kerf-sh/kerf/allocator"
	"github.com/kerf-sh/kerf/cli/internal/output"
	"github.com/kerf-sh/kerf/internal/units"
)

// An Answer says where each pod would go.
type Answer struct {
	Fits bool      `json:"fits"`
	Pods []Outcome `json:"pods"`
	// Notes say what was not taken into account.
	Notes []string `json:"notes,omitempty"`
}

// An Outcome is one pod's place, or why it would have none.
type Outcome struct {
	Workload string `json:"workload"`
	Pod      string `json:"pod"`
	Node     string `json:"node,omitempty"`
	Cards    []int  `json:"cards,omitempty"`
	// Profiles has that of each share which is a MIG instance.
	Profiles []string         `json:"profiles,omitempty"`
	Reason   allocator.Reason `json:"reason,omitempty"`
	Message  string           `json:"message,omitempty"`
}

func (a *Answer) record(decisions allocator.Decisions, indices map[string]int) {
	for _, wait := range decisions.Waits {
		if pod := &a.Pods[wait.Pod.Object.(int)]; pod.Node == "" {
			pod.Reason, pod.Message = wait.Reason, wait.Message
		}
	}
	for _, placement := range decisions.Placements {
		pod := &a.Pods[placement.Pod.Object.(int)]
		pod.Node, pod.Reason, pod.Message = placement.Node, "", ""
		for _, share := range placement.Shares {
			if pod.Cards = append(pod.Cards, indices[share.UUID]); share.MIG.Profile != "" {
				pod.Profiles = append(pod.Profiles, share.MIG.Profile)
			}
		}
		slices.Sort(pod.Cards)
		pod.Cards = slices.Compact(pod.Cards)
	}
}

// Describe writes a row for each workload, and then the verdict.
func (a *Answer) Describe(text *output.Text) {
	var rows [][]output.Span
	var misfits []Outcome
	var placed int
	for rest := a.Pods; len(rest) > 0; {
		count := slices.IndexFunc(rest, func(pod Outcome) bool { return pod.Workload != rest[0].Workload })
		if count < 0 {
			count = len(rest)
		}
		var nodes []string
		for _, pod := range rest[:count] {
			if pod.Node != "" {
				nodes = append(nodes, pod.Node)
			}
		}
		style, fit := output.Good, len(nodes)
		if at := slices.IndexFunc(rest[:count], func(pod Outcome) bool { return pod.Node == "" }); at >= 0 {
			style, misfits = output.Bad, append(misfits, rest[at])
		}
		slices.Sort(nodes)
		rows = append(rows, []output.Span{{Text: rest[0].Workload}, style.Of("%d of %d", fit, count), {Text: output.Some(slices.Compact(nodes))}})
		placed, rest = placed+fit, rest[count:]
	}
	text.Table([]string{"WORKLOAD", "FIT", "NODES"}, rows)
	text.Line()
	for _, pod := range misfits {
		text.Linef("%s: %s", pod.Workload, pod.Message)
	}
	for _, note := range a.Notes {
		text.Line(output.Warning.Of("Note: %s.", note))
	}
	if a.Fits {
		text.Line(output.Good.Of("Yes: %s would fit now.", units.Count(placed, "pod")))
	} else {
		text.Line(output.Bad.Of("No: %d of %s would wait.", len(a.Pods)-placed, units.Count(len(a.Pods), "pod")))
	}
}
