// Package simulate runs the real allocator on lists of nodes and pods, with no cluster.
package simulate

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kerf-sh/kerf/allocator"
	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/cli/internal/simulate/trace"
	"github.com/kerf-sh/kerf/internal/translate"
)

// A cluster is an allocator that holds a node list. A card has one MiB for each of its thousandths, and
// pods reserve no cores, so memory alone decides what fits on it.
type cluster struct {
	*allocator.Allocator
	now time.Time
	// models gives each model a one-word alias, since a list's names match exactly and the allocator's by words.
	models map[string]string
	// racks gives each node's by its name.
	racks map[string]string
	// mig is nil unless the cards are in MIG mode. They then have their real sizes.
	mig *api.MIGCard
}

// rackLabel is on every node of a cluster that has racks.
const rackLabel = "rack"

func newCluster(nodes []trace.Node, config allocator.Config) (*cluster, error) {
	return newRackedCluster(nodes, config, 0)
}

// newRackedCluster puts so many nodes in each rack, in the order of their list. With 0 there are no racks.
func newRackedCluster(nodes []trace.Node, config allocator.Config, rackNodes int) (*cluster, error) {
	c := &cluster{now: at(0), models: map[string]string{}, racks: map[string]string{}, mig: migOf(nodes)}
	for i := 0; rackNodes > 0 && i < len(nodes); i++ {
		c.racks[nodes[i].Name] = strconv.Itoa(i / rackNodes)
	}
	var err error
	config.Now = func() time.Time { return c.now }
	if c.Allocator, err = allocator.New(config); err != nil {
		return nil, err
	}
	// In order of name, each is added at the end.
	for _, node := range slices.SortedFunc(slices.Values(nodes), func(a, b trace.Node) int { return cmp.Compare(a.Name, b.Name) }) {
		cards := make([]allocator.Card, node.Cards)
		for i := range cards {
			cards[i] = allocator.Card{
				UUID: strconv.Itoa(i), Index: i, Model: c.alias(node.Model),
				MemoryMiB: trace.MilliPerCard, Cores: 100, Slots: trace.MaxPods, Healthy: true,
			}
			if node.MIG != nil {
				cards[i].MemoryMiB, cards[i].MIG = node.MIG.MemoryMiB, translate.MIGSpec(*node.MIG)
			}
		}
		spec := allocator.Node{Name: node.Name, Cards: cards, Allocatable: allocator.Host{MilliCPU: node.MilliCPU, MemoryBytes: node.MemoryMiB << 20}}
		if rack := c.racks[node.Name]; rack != "" {
			spec.Labels, spec.Locality = map[string]string{rackLabel: rack}, []string{rack}
		}
		c.SetNode(spec)
	}
	return c, nil
}

func at(seconds int64) time.Time { return time.Unix(seconds, 0) }

func (c *cluster) alias(model string) string {
	if c.models[model] == "" {
		c.models[model] = strconv.Itoa(len(c.models))
	}
	return c.models[model]
}

// submit adds the pod with the given index in its list, and returns its ID.
func (c *cluster) submit(index int, pod *trace.Pod) string {
	id := podID(index)
	spec := allocator.Pod{ID: id, Name: id, Created: c.now, Queue: "simulated", ImplicitQueue: true, Object: index}
	spec.Host = allocator.Host{MilliCPU: pod.MilliCPU, MemoryBytes: pod.MemoryMiB << 20}
	if pod.Cards > 0 {
		spec.Asks = []allocator.Ask{askFor(pod.Cards, pod.Milli, c.mig)}
		for _, model := range pod.Models {
			spec.Selector.Models = append(spec.Selector.Models, c.alias(model))
		}
	}
	c.SetPod(spec)
	return id
}

// podID has a fixed width, so that pods of the same age go in the order of their list.
func podID(index int) string { return strconv.Itoa(10*trace.MaxPods + index) }

// schedule places every waiting pod that can go now, and returns when the allocator next wants to be asked.
func (c *cluster) schedule(placed func(index int, place Place)) time.Time {
	for {
		decisions := c.Schedule(math.MaxInt)
		for _, placement := range decisions.Placements {
			cards := make([]string, len(placement.Shares))
			for i, share := range placement.Shares {
				if cards[i] = share.UUID; c.mig != nil {
					cards[i] += fmt.Sprintf(":%s@%d", share.MIG.Profile, share.MIG.Start)
				}
			}
			placed(placement.Pod.Object.(int), Place{placement.Node, strings.Join(cards, "|")})
		}
		if !decisions.More {
			return decisions.NextDeadline
		}
	}
}
