package simulate

import (
	"context"
	"encoding/csv"
	"io"

	"github.com/kerf-sh/kerf/allocator"
	"github.com/kerf-sh/kerf/cli/internal/simulate/trace"
)

// A Place is where a pod went. It is zero for one that fitted nowhere.
type Place struct {
	Node string
	// Cards holds indices joined by "|". In MIG mode each has its instance, as in "0:2g.10gb@4".
	Cards string
}

// A Progress is told that some more of a total number of steps are done. It may be called from several goroutines.
type Progress func(steps, total int)

// Offer offers each pod once, in order, and lets none leave. It returns the place of each.
func Offer(ctx context.Context, nodes []trace.Node, pods []trace.Pod, policy string, progress Progress) ([]Place, error) {
	c, err := newCluster(nodes, allocator.Config{Policy: policy})
	if err != nil {
		return nil, err
	}
	places := make([]Place, len(pods))
	for i := range pods {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if id := c.submit(i, &pods[i]); c.HasRoom(id) {
			c.schedule(func(index int, place Place) { places[index] = place })
		} else {
			c.RemovePod(id)
		}
		progress(1, len(pods))
	}
	return places, nil
}

// WritePlacements writes a header and a row for each pod.
func WritePlacements(to io.Writer, pods []trace.Pod, places []Place) error {
	rows := [][]string{{"pod", "node", "cards"}}
	for i, place := range places {
		rows = append(rows, []string{pods[i].Name, place.Node, place.Cards})
	}
	return csv.NewWriter(to).WriteAll(rows)
}

// A Summary is the result of one Offer. Its percentages are of the cluster's capacity.
type Summary struct {
	Policy        string  `json:"policy"`
	Nodes         int     `json:"nodes"`
	Cards         int64   `json:"cards"`
	Pods          int     `json:"pods"`
	Placed        int     `json:"placed"`
	DemandPercent float64 `json:"demandPercent"`
	GPUPercent    float64 `json:"gpuPercent"`
	CPUPercent    float64 `json:"cpuPercent"`
	MemoryPercent float64 `json:"memoryPercent"`
}

// Summarize adds up what Offer returned.
func Summarize(nodes []trace.Node, pods []trace.Pod, policy string, places []Place) Summary {
	capacity := trace.Capacity(nodes)
	summary := Summary{Policy: policy, Nodes: len(nodes), Cards: capacity / trace.MilliPerCard, Pods: len(pods)}
	var demand, gpu, cpu, memory, allCPU, allMemory int64
	for i, pod := range pods {
		if demand += pod.Demand(); places[i].Node != "" {
			summary.Placed++
			gpu, cpu, memory = gpu+pod.Demand(), cpu+pod.MilliCPU, memory+pod.MemoryMiB
		}
	}
	for _, node := range nodes {
		allCPU, allMemory = allCPU+node.MilliCPU, allMemory+node.MemoryMiB
	}
	summary.DemandPercent, summary.GPUPercent = percent(demand, capacity), percent(gpu, capacity)
	summary.CPUPercent, summary.MemoryPercent = percent(cpu, allCPU), percent(memory, allMemory)
	return summary
}

func percent(part, whole int64) float64 {
	if whole == 0 {
		return 0
	}
	return 100 * float64(part) / float64(whole)
}
