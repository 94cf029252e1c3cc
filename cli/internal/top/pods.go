package top

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/kerf-sh/kerf/cli/internal/output"
	"github.com/kerf-sh/kerf/cli/internal/overview"
	"github.com/kerf-sh/kerf/internal/spelling"
)

// Pods is the table of pods that hold cards.
type Pods struct {
	List[*overview.Pod]
	namespace string
}

func orders() map[string]func(*overview.Pod) int64 {
	return map[string]func(*overview.Pod) int64{
		"name":        func(*overview.Pod) int64 { return 0 },
		"memory":      func(pod *overview.Pod) int64 { return pod.Granted.MemoryMiB },
		"cores":       func(pod *overview.Pod) int64 { return pod.Granted.Cores },
		"idle-memory": func(pod *overview.Pod) int64 { return pod.Idle.MemoryMiB },
		"idle-cores":  func(pod *overview.Pod) int64 { return pod.Idle.Cores },
		"unused":      func(pod *overview.Pod) int64 { return pod.UnusedSeconds },
	}
}

// Orders lists what pods can be sorted by.
func Orders() []string { return slices.Sorted(maps.Keys(orders())) }

// CheckOrder refuses what is not among the Orders.
func CheckOrder(order string) error {
	if !slices.Contains(Orders(), order) {
		return spelling.Unknown("order", order, Orders())
	}
	return nil
}

// PodsOf lists the pods of a namespace, or of all if it is empty, largest first in the given order.
func PodsOf(o *overview.Overview, namespace, order string) Pods {
	size := orders()[order]
	pods := Pods{listOf(o, o.Pods), namespace}
	pods.Items = slices.DeleteFunc(pods.Items, func(pod *overview.Pod) bool { return namespace != "" && pod.Namespace != namespace })
	slices.SortStableFunc(pods.Items, func(a, b *overview.Pod) int { return cmp.Compare(size(b), size(a)) })
	return pods
}

// Describe writes the table. Each bar is as long as the pod's own grant.
func (p Pods) Describe(text *output.Text) {
	empty := "No pod holds a card."
	if p.namespace != "" {
		empty = "No pod in namespace " + p.namespace + " holds a card; -A lists all namespaces."
	}
	header := []string{"NAMESPACE", "POD", "NODE", "CARDS", memoryTitle, "USED", "GRANTED", "IDLE", coresTitle, "UNUSED", "ENFORCEMENT", "QUEUE"}
	p.write(text, empty, header, func(pod *overview.Pod) []output.Span {
		idle := unknown
		if pod.Used != nil {
			idle = output.Size(pod.Idle.MemoryMiB)
		}
		return []output.Span{
			cell(pod.Namespace), cell(pod.Name), cell(pod.Node), cardsOf(pod),
			memoryBar(pod.Holding, pod.Granted.MemoryMiB), usedMemory(pod.Holding),
			cell(output.Size(pod.Granted.MemoryMiB)), cell(idle), cores(pod.Holding), unused(pod), enforcement(pod), cell(cmp.Or(pod.Queue, unknown)),
		}
	})
	var unscaled []string
	for _, pod := range p.Items {
		if pod.Unscaled {
			unscaled = append(unscaled, pod.Name)
		}
	}
	if len(unscaled) > 0 {
		text.Line(output.Warning.Of("These may hold a multiple of the memory shown, since you may not read Volcano's memory factor: %s", output.Some(unscaled)))
	}
}

// unused says for how long the pod has used none of its cards, and what its queue makes of that.
func unused(pod *overview.Pod) output.Span {
	text := duration.HumanDuration(time.Duration(pod.UnusedSeconds) * time.Second)
	if pod.Used == nil || pod.CoresUnknown {
		text = unknown
	}
	if pod.IdleReason != "" {
		return output.Warning.Of("%s [%s]", text, pod.IdleReason)
	}
	return cell(text)
}

func cardsOf(pod *overview.Pod) output.Span {
	cards := strings.Join(pod.Cards, ",")
	if len(pod.Profiles) > 0 {
		cards += " (" + strings.Join(slices.Compact(slices.Sorted(slices.Values(pod.Profiles))), ",") + ")"
	}
	return cell(cards)
}

func enforcement(pod *overview.Pod) output.Span {
	var kinds []string
	for _, kind := range pod.Enforcement {
		kinds = append(kinds, string(kind))
	}
	return cell(cmp.Or(strings.Join(kinds, ","), unknown))
}
