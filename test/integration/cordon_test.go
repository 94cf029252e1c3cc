package integration

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/kerf-sh/kerf/api"
)

// cordon writes the annotation, and returns once the scheduler has heard that the card with this UUID is in it.
func (c *cluster) cordon(node *corev1.Node, text, uuid string) {
	c.annotate(node, api.AnnotationCordonedCards, text)
	probe := c.pod("probe", 1000, annotation(api.AnnotationCardUUIDs, uuid))
	c.waits(probe, api.ReasonUnschedulable, "no suitable card that is not cordoned")
	c.remove(probe)
}

func TestACordonedCardGetsNoGrantUntilItIsUncordoned(t *testing.T) {
	c := newCluster(t)
	node := c.node("n", cards(16, 16, 16))
	tenant := c.pod("tenant", 1, annotation(api.AnnotationCardUUIDs, "n/0"))
	c.bound(tenant)
	c.cordon(node, " 0 , N/1, 7,", "n/1")
	c.awaitEvent(node, `UnknownCard: entries of kerf.sh/cordoned-cards are neither the index nor the UUID of a card here, and cordon nothing: ["7"]`)
	require.Equal(t, "n/2", c.bound(c.pod("first", 12)).Containers["main"][0].UUID)

	c.scheduler.Kill()
	backlog := c.pods("backlog", 2, 12)
	c.startScheduler()
	for _, pod := range backlog {
		c.waits(pod, api.ReasonUnschedulable, "the most free is 4 GiB, on n card 2; 2 cards are cordoned")
	}
	c.patch(node, `{"metadata":{"annotations":{"kerf.sh/cordoned-cards":null}}}`)
	c.allBound(backlog)
	require.Len(t, c.now([]*corev1.Pod{tenant}, running), 1)
}

func TestABindThatWasStillWaitingAvoidsANewCordon(t *testing.T) {
	c := newCluster(t, "--default-policy=first-fit")
	node := c.node("n", cards(16, 16))
	claim := c.lateClaim("data")
	pod := c.pod("p", 12, mounts("data"))
	c.await(claim, func(t assert.TestingT) { assert.Equal(t, "n", claim.Annotations["volume.kubernetes.io/selected-node"]) })

	c.cordon(node, "0", "n/0")
	c.provision(claim, "n")
	require.Equal(t, "n/1", c.bound(pod).Containers["main"][0].UUID)
}
