package integration

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/api/v1alpha1"
)

func ofModel(model string) nodeOption {
	return func(_ *corev1.Node, inventory *api.Inventory) {
		for i := range inventory.Cards {
			inventory.Cards[i].Model = model
		}
	}
}

func TestQuotasByModelHoldAcrossARestart(t *testing.T) {
	c := newCluster(t, "--default-policy=first-fit")
	c.node("h", cards(16, 16, 16), ofModel("NVIDIA H100 80GB HBM3"))
	c.node("l", cards(16), ofModel("NVIDIA L4"))
	c.seesNodes("h", "l")
	queue := c.queue("q", v1alpha1.QueueSpec{Cards: []v1alpha1.CardQuota{{Models: []string{"H100"}, Guarantee: 1, Limit: new(int32(1))}}})
	require.ElementsMatch(t, []string{"h", "l"}, c.allBound(c.pods("any", 2, 16, inQueue("q"))))

	c.restartScheduler()
	c.waits(c.pod("picky", 4, inQueue("q"), annotation(api.AnnotationCardModels, "H100")), api.ReasonQueueLimit, "queue q is limited to 1 H100 card")
	c.queue("greedy", v1alpha1.QueueSpec{Cards: []v1alpha1.CardQuota{{Models: []string{"h100"}, Guarantee: 3}}})
	c.awaitEvent(queue, "guarantees add up to 4 h100 cards, and the cluster has 3")
	c.await(queue, func(t assert.TestingT) {
		if assert.Len(t, queue.Status.Cards, 1) {
			assert.Equal(t, "1", queue.Status.Cards[0].Granted.String())
		}
	})

	for want, quota := range map[string]v1alpha1.CardQuota{
		"above the limit":  {Models: []string{"L4"}, Guarantee: 2, Limit: new(int32(1))},
		"a limit or both":  {Models: []string{"L4"}},
		"at least 1 items": {Models: []string{}, Guarantee: 1},
	} {
		bad := &v1alpha1.Queue{ObjectMeta: metav1.ObjectMeta{Name: "bad"}, Spec: v1alpha1.QueueSpec{Cards: []v1alpha1.CardQuota{quota}}}
		require.ErrorContains(t, c.Create(t.Context(), bad), want)
	}
}

func TestProductionEvictsBatchOnceThatHasRunItsMinimum(t *testing.T) {
	c := newCluster(t)
	c.node("n", cards(16))
	c.queue("production", v1alpha1.QueueSpec{Priority: new(int32(10)), NeverEvict: new(true)})
	web := c.queue("web", v1alpha1.QueueSpec{Parent: "production"})
	batch := c.queue("batch", v1alpha1.QueueSpec{MinRunSeconds: new(int32(3600))})
	victim := c.pod("victim", 16, inQueue("batch"))
	c.bound(victim)
	server := c.pod("server", 16, inQueue("web"))
	c.waits(server, api.ReasonUnschedulable, "minRunSeconds protects pods that it could evict")
	c.await(web, func(t assert.TestingT) { assert.True(t, web.Status.NeverEvict && web.Status.Priority == 10) })

	c.patch(batch, `{"spec":{"minRunSeconds":1}}`)
	c.remove(c.awaitCount([]*corev1.Pod{victim}, terminating, 1)...)
	c.bound(server)
}

func TestPastUseOutlivesTheScheduler(t *testing.T) {
	c := newCluster(t, "--fair-share-half-life=100s")
	saved := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "kerf-past-use", Namespace: metav1.NamespaceSystem}}
	c.made = append(c.made, saved)
	c.node("n", cards(16))
	hog, _ := c.queue("hog", v1alpha1.QueueSpec{}), c.queue("idler", v1alpha1.QueueSpec{})
	first := c.pod("first", 16, inQueue("hog"))
	c.await(hog, func(t assert.TestingT) { assert.Positive(t, hog.Status.PastSharePercent) })
	c.await(saved, func(t assert.TestingT) { assert.Regexp(t, `"hog":\[0,0,[1-9]`, saved.Data["past-use.json"]) })

	// With no past, the name hog would go first.
	c.scheduler.Kill()
	c.remove(first)
	second, other := c.pod("second", 16, inQueue("hog")), c.pod("other", 16, inQueue("idler"))
	c.startScheduler()
	c.bound(other)
	c.waits(second, api.ReasonUnschedulable, "")
}
