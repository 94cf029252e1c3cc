package compat_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/api/v1alpha1"
	"github.com/kerf-sh/kerf/internal/testbed/user"
)

func TestAHAMiPodNeedsNoSchedulerName(t *testing.T) {
	m := newTeam(t)
	m.Make(m.manifests("hami-pod.yaml")[0])
	assert.Contains(t, m.Warnings(), "whole words")
	assert.ElementsMatch(t, []api.Share{{UUID: m.card(0), MemoryMiB: 4096, Cores: 30}, {UUID: m.card(1), MemoryMiB: 4096, Cores: 30}},
		m.awaitGrant("hami-share").Containers["main"])
}

func TestAPlainGPUIsAWholeCard(t *testing.T) {
	m := newTeam(t)
	whole := m.pod("annotations: {nvidia.com/use-gpuuuid: "+m.card(1)+"}", "nvidia.com/gpu: 1", "")
	assert.Equal(t, []api.Share{{UUID: m.card(1), MemoryMiB: cardMiB, Cores: 100}}, m.awaitGrant(whole.Name).Containers["main"])
}

func TestANamespaceCanOptOutOfHAMi(t *testing.T) {
	m := newTeam(t, metav1.ObjectMeta{GenerateName: "plain-", Labels: map[string]string{"hami.io/webhook": "ignore"}})
	pod := m.pod("", "nvidia.com/gpu: 1", "")
	assert.Equal(t, corev1.DefaultSchedulerName, pod.Spec.SchedulerName)
	assert.Equal(t, map[string]string{"nvidia.com/gpu": "1"}, user.Amounts(pod.Spec.Containers[0].Resources.Limits))
}

func TestAResourceQuotaOnHAMisNamesGoesOnBinding(t *testing.T) {
	m := newTeam(t)
	quota := m.Make("{apiVersion: v1, kind: ResourceQuota, metadata: {name: gpus}, spec: {hard: {limits.nvidia.com/gpumem: 4096}}}")
	queue := "quota." + m.Namespace
	assert.Contains(t, m.Warnings(), queue)
	m.awaitEvent(quota, queue)
	m.Await(queue, &v1alpha1.Queue{}, func(*assert.CollectT) {})

	m.awaitGrant(m.pod("", "nvidia.com/gpu: 2, nvidia.com/gpumem: 2048", "").Name)
	held := m.pod("", "nvidia.com/gpumem-percentage: 1", "")
	m.awaitReason(held.Name, api.ReasonQueueLimit, queue)
	require.Empty(t, m.Warnings())

	m.pod("labels: {kerf.sh/queue: another}", "nvidia.com/gpu: 1", "")
	assert.Contains(t, m.Warnings(), "ResourceQuota gpus")

	m.Make(volcanoObject("PodGroup", "unnamed", "minMember: 1, queue: default"))
	group := &v1alpha1.PodGroup{}
	m.Await("unnamed", group, func(c *assert.CollectT) { assert.Equal(c, queue, group.Spec.Queue) })
	m.awaitEvent(m.Make(volcanoObject("PodGroup", "named", "minMember: 1, queue: another")), "ResourceQuota gpus")

	m.remove(quota)
	m.awaitGrant(held.Name)
}
