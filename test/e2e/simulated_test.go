//go:build e2e

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/kerf-sh/kerf/api"
)

func TestOneValueGivesSimulatedCards(t *testing.T) {
	t.Cleanup(func() { awaitCapacity(t, usualCards()) })
	restoreLater(t)
	s := newSpace(t)
	upgrade(t, "simulatedCards=2xA100-40GB")
	var inventory api.Inventory
	eventually(t, func(c *assert.CollectT) {
		var err error
		inventory, err = api.InventoryOf(theNode(c))
		require.NoError(c, err)
		require.True(c, inventory.Simulated)
	})
	require.Len(t, inventory.Cards, 2)

	s.create(pod("trial", plain("main", "4Gi"), annotated(api.AnnotationCardUUIDs, inventory.Cards[1].UUID)))
	s.await("trial", corev1.PodRunning)
	awaitFigures(t, "uuid", inventory.Cards[1].UUID, map[string]float64{"kerf_card_memory_granted_bytes": 4096 * mebibyte})
}
