package surroundings

import (
	"cmp"
	"context"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/kueue"
	"github.com/kerf-sh/kerf/internal/translate"
)

// assumedCardMiB stands in where neither a node nor a flavor tells a card's size.
const assumedCardMiB = 80 << 10

// Cards are those that the Workloads of one of Kueue's queues can get.
type Cards struct {
	nodes   func() []nodeCards
	flavors func() ([]kueue.ResourceFlavor, error)
}

// CardsOfQueue reads nothing until it is asked, and then only once.
func (r Reader) CardsOfQueue(ctx context.Context, namespace, queue string) Cards {
	return Cards{
		nodes:   sync.OnceValue(r.Inventories.read),
		flavors: sync.OnceValues(func() ([]kueue.ResourceFlavor, error) { return r.flavorsOf(ctx, namespace, queue) }),
	}
}

// LargestFor returns the memory, in MiB, of the largest card that the pod could get.
// Charged by that, it never takes more than its quota.
func (c Cards) LargestFor(pod *corev1.Pod) (largest int64, _ error) {
	flavors, err := c.flavors()
	if err != nil {
		return 0, err
	}
	if len(flavors) == 0 {
		flavors = []kueue.ResourceFlavor{{}}
	}
	for _, flavor := range flavors {
		if labels.Conflicts(flavor.Spec.NodeLabels, pod.Spec.NodeSelector) {
			continue
		}
		declared, err := flavor.CardMiB()
		if err != nil {
			return 0, err
		}
		largest = max(largest, cmp.Or(c.largestOn(labels.SelectorFromSet(flavor.Spec.NodeLabels), pod), declared))
	}
	return cmp.Or(largest, assumedCardMiB), nil
}

func (c Cards) largestOn(flavor labels.Selector, pod *corev1.Pod) (largest int64) {
	options, _ := api.ParseOptions(pod.Annotations) // A pod with a mistake in them is refused.
	selector := translate.Selector(options)
	mig, _ := api.WantsMIG(pod.Annotations)
	affinity := nodeaffinity.GetRequiredNodeAffinity(pod)
	for _, each := range c.nodes() {
		cards := each.inventory.Cards
		if mig {
			cards = each.inventory.AllCards()[len(cards):]
		}
		if !slices.ContainsFunc(cards, func(card api.Card) bool { return card.Physical() > largest }) || !flavor.Matches(labels.Set(each.node.Labels)) {
			continue
		}
		if matches, _ := affinity.Match(each.node); !matches {
			continue
		}
		for _, card := range cards {
			if card.Physical() > largest && selector.Allows(card.Model, card.UUID) {
				largest = card.Physical()
			}
		}
	}
	return largest
}

// Inventories keeps the nodes' cards decoded, as a large cluster's take too long to decode for each Workload.
type Inventories struct {
	Nodes func() []*corev1.Node

	mutex sync.Mutex
	// decoded is by the annotation's text.
	decoded map[string]api.Inventory
}

type nodeCards struct {
	node      *corev1.Node
	inventory api.Inventory
}

func (i *Inventories) read() (all []nodeCards) {
	i.mutex.Lock()
	defer i.mutex.Unlock()
	current := make(map[string]api.Inventory, len(i.decoded))
	for _, node := range i.Nodes() {
		text := node.Annotations[api.AnnotationCards]
		inventory, known := i.decoded[text]
		if !known {
			inventory, _ = api.InventoryOf(node) // One that cannot be read offers no cards.
		}
		current[text], all = inventory, append(all, nodeCards{node, inventory})
	}
	i.decoded = current
	return all
}
