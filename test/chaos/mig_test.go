package chaos

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/test/chaos/internal/checker"
)

// profiles have the places of an A100's.
func profiles() []checker.Profile {
	return []checker.Profile{
		{Name: "1g", MemoryMiB: wholeCard / 8, Cores: 14, Size: 1, Starts: []int{0, 1, 2, 3, 4, 5, 6}},
		{Name: "2g", MemoryMiB: wholeCard / 4, Cores: 28, Size: 2, Starts: []int{0, 2, 4}},
		{Name: "3g", MemoryMiB: halfCard, Cores: 42, Size: 4, Starts: []int{0, 4}},
		{Name: "4g", MemoryMiB: halfCard, Cores: 57, Size: 4, Starts: []int{0}},
		{Name: "7g", MemoryMiB: wholeCard, Cores: 100, Size: 8, Starts: []int{0}},
	}
}

// migCardsPerRack is how many cards of a rack are in MIG mode, where any are: the last two of every other node.
const migCardsPerRack = nodesPerRack

func inMIGMode(node, card int) bool { return node%2 == 1 && card >= 2 }

func isolated(pod *corev1.Pod) { pod.Annotations[api.AnnotationIsolation] = api.IsolationMIG }

// isolation has a quarter of the jobs ask for instances, of those that any rack could hold.
func (w *workload) isolation(members int64) []podOption {
	if members <= migCardsPerRack && w.sizes.IntN(4) == 0 {
		return []podOption{isolated}
	}
	return nil
}

func migCard(card api.Card) api.MIGCard {
	cut := api.MIGCard{UUID: card.UUID, Index: card.Index, Model: card.Model, MemoryMiB: card.MemoryMiB, Healthy: card.Healthy}
	for _, profile := range profiles() {
		cut.Profiles = append(cut.Profiles, api.MIGProfile(profile))
	}
	return cut
}
