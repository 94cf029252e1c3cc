package compat_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/testbed/webhook"
)

func TestANodeChangesHandsWithItsPodsRunning(t *testing.T) {
	m := newTeam(t, metav1.ObjectMeta{Name: webhook.Namespace})
	here := "nodeName: " + m.Namespace
	// A pod with no card goes through the same watch, so its grant shows that the earlier pods have been seen.
	settle := func() { m.awaitGrant(m.unseen("", "", "schedulerName: kerf").Name) }
	const share = "kerf.sh/vgpu-number: 1, kerf.sh/vgpu-memory: 6000"

	// No card is granted twice.
	volcano := m.unseen("annotations: {volcano.sh/vgpu-ids-new: '"+m.card(0)+",NVIDIA,12000,0:'}", "volcano.sh/vgpu-number: 1, volcano.sh/vgpu-memory: 12000", here)
	m.unseen("annotations: {hami.io/vgpu-devices-allocated: '"+m.card(1)+",NVIDIA,12000,0:;'}", "nvidia.com/gpu: 1, nvidia.com/gpumem: 12000", here)
	settle()
	waiting := m.unseen("", share, "schedulerName: kerf")
	m.awaitReason(waiting.Name, api.ReasonUnschedulable, "4384 MiB")
	m.remove(volcano)
	assert.Equal(t, m.card(0), m.awaitGrant(waiting.Name).Containers["main"][0].UUID)

	// An unreadable record closes the node.
	unreadable := m.unseen("annotations: {volcano.sh/vgpu-ids-new: garbled}", "volcano.sh/vgpu-number: 1", here)
	settle()
	waiting = m.unseen("", share, "schedulerName: kerf")
	m.awaitReason(waiting.Name, api.ReasonUnschedulable, "cannot be read")
	m.awaitEvent(unreadable, "volcano.sh/vgpu-ids-new")
	m.remove(unreadable)
	m.awaitGrant(waiting.Name)

	// A gang that Volcano started takes a replacement member.
	const member = "annotations: {scheduling.k8s.io/group-name: running}"
	group := m.Make(volcanoObject("PodGroup", "running", "minMember: 2"))
	m.unseen(member, "cpu: 1", "schedulerName: volcano, "+here)
	replacement := m.unseen(member, "cpu: 1", "schedulerName: volcano")
	require.Equal(t, "volcano", replacement.Spec.SchedulerName)
	assert.Equal(t, "running", m.awaitGrant(replacement.Name).Group)
	m.awaitStatus(group, "phase:Running", "running:2")

	// A waiting pod that the webhook missed is told why it cannot run.
	missed := m.unseen("", "volcano.sh/vgpu-number: 1", "schedulerName: volcano")
	m.awaitReason(missed.Name, api.ReasonInvalidRequest, "only the admission webhook can rename")
}
