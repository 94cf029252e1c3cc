// Package trace reads lists of nodes and pods in the CSV format of the openb GPU trace, also as spreadsheets save them.
package trace

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/kerf-sh/kerf/api"
)

// The most that is read.
const (
	MaxBytes = 64 << 20
	MaxNodes = 20_000
	MaxPods  = 500_000
)

const (
	// MilliPerCard is the size of every card.
	MilliPerCard = 1000
	maxCards     = 64
	// maxAmount and maxSeconds are far above any real value, and low enough that no sum overflows.
	maxAmount  = 100_000_000
	maxSeconds = 9_000_000_000
)

// A Node is a row of a node list.
type Node struct {
	Name                string
	MilliCPU, MemoryMiB int64
	Cards               int
	Model               string
	// MIG is what each of its cards is, if InMIGMode was called.
	MIG *api.MIGCard
}

// A Pod is a row of a pod list. It takes Milli of each of its Cards.
type Pod struct {
	Name                string
	MilliCPU, MemoryMiB int64
	Cards               int
	Milli               int64
	// Models is sorted, and empty when any will do.
	Models []string
	// Created and Deleted are in seconds, and are set only by ReadTimedPods.
	Created, Deleted int64
}

// Never is the Deleted of a pod that does not leave.
const Never = -1

// Demand is the pod's GPU in thousandths of a card.
func (p *Pod) Demand() int64 { return int64(p.Cards) * p.Milli }

// Capacity is the nodes' GPU in thousandths of a card.
func Capacity(nodes []Node) (milli int64) {
	for _, node := range nodes {
		milli += int64(node.Cards) * MilliPerCard
	}
	return milli
}

// ReadNodes reads a node list. Errors call it by the given file name.
func ReadNodes(file string, from io.Reader) ([]Node, error) {
	var nodes []Node
	lines := map[string]int{}
	list := layout{noun: "node", most: MaxNodes, required: []string{"sn", "cpu_milli", "memory_mib", "gpu", "model"}}
	err := list.read(file, from, func(r *row) {
		node := Node{
			Name: r.name("sn"), MilliCPU: r.number("cpu_milli", maxAmount), MemoryMiB: r.number("memory_mib", maxAmount),
			Cards: int(r.number("gpu", maxCards)), Model: r.text("model"),
		}
		if line, ok := lines[node.Name]; ok {
			r.fail("sn", fmt.Sprintf("%q is also on line %d", node.Name, line))
		}
		lines[node.Name], nodes = r.line(), append(nodes, node)
	})
	if err == nil && len(nodes) == 0 {
		err = fmt.Errorf("%s: there are no nodes below the header", file)
	}
	return nodes, err
}

// ReadPods reads a pod list, and ignores its times.
func ReadPods(file string, from io.Reader) ([]Pod, error) {
	var pods []Pod
	err := podLayout().read(file, from, func(r *row) { pods = append(pods, readPod(r)) })
	return pods, err
}

// ReadTimedPods reads a pod list that must have times.
func ReadTimedPods(file string, from io.Reader) ([]Pod, error) {
	var pods []Pod
	err := podLayout("creation_time", "deletion_time").read(file, from, func(r *row) {
		pod := readPod(r)
		pod.Created, pod.Deleted = r.number("creation_time", maxSeconds), Never
		if r.text("deletion_time") != "" {
			if pod.Deleted = r.number("deletion_time", maxSeconds); pod.Deleted < pod.Created {
				r.fail("deletion_time", fmt.Sprintf("%d is before the creation_time, %d", pod.Deleted, pod.Created))
			}
		}
		pods = append(pods, pod)
	})
	return pods, err
}

func podLayout(more ...string) layout {
	required := append([]string{"name", "cpu_milli", "memory_mib", "num_gpu", "gpu_milli"}, more...)
	return layout{noun: "pod", most: MaxPods, required: required, optional: []string{"gpu_spec"}}
}

func readPod(r *row) Pod {
	pod := Pod{
		Name: r.name("name"), MilliCPU: r.number("cpu_milli", maxAmount), MemoryMiB: r.number("memory_mib", maxAmount),
		Cards: int(r.number("num_gpu", maxCards)),
	}
	if pod.Cards > 0 || r.text("gpu_milli") != "" {
		pod.Milli = r.number("gpu_milli", MilliPerCard)
	}
	for model := range strings.SplitSeq(r.text("gpu_spec"), "|") {
		if model = strings.TrimSpace(model); model != "" {
			pod.Models = append(pod.Models, model)
		}
	}
	slices.Sort(pod.Models)
	pod.Models = slices.Compact(pod.Models)
	return pod
}
