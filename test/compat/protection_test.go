package compat_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kerf-sh/kerf/api"
)

func TestAVolcanoQueuesPriorityAndAPodsMarkCarryOver(t *testing.T) {
	m := newTeam(t)
	m.Make(volcanoObject("Queue", m.Namespace, "priority: 3"))
	assert.Empty(t, m.Warnings())
	marked := m.pod("annotations: {scheduling.volcano.sh/queue-name: "+m.Namespace+", volcano.sh/preemptable: 'false'}", "volcano.sh/vgpu-memory: 1024", "schedulerName: volcano")
	assert.Equal(t, "false", marked.Annotations[api.AnnotationPreemptible])
	m.awaitGrant(marked.Name)
	m.awaitQueueStatus("priority:3")
}

func TestAGuaranteeThatTheClusterCannotKeepIsWarnedOfAtOnce(t *testing.T) {
	m := newTeam(t)
	// Until the scheduler has read the cluster, it warns of nothing.
	m.awaitGrant(m.pod("", "kerf.sh/vgpu-memory: 1Gi", "").Name)
	defer m.remove(m.Make("{apiVersion: kerf.sh/v1alpha1, kind: Queue, metadata: {name: greedy}, spec: {guarantee: {kerf.sh/vgpu-memory: 900Ti}}}"))
	assert.Contains(t, m.Warnings(), "the queues' guarantees add up to")
}
