package compat_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/testbed/user"
)

func (m team) template(metadata, limits, spec string) string {
	return fmt.Sprintf("{metadata: {%s}, spec: %s}", metadata, user.PodSpec(limits, "nodeSelector: {team: "+m.Namespace+"}, "+spec))
}

// podFrom plays the controller of an object, whose template is at the path.
func (m team) podFrom(owner *unstructured.Unstructured, path ...string) *corev1.Pod {
	m.t.Helper()
	pod, _, err := unstructured.NestedMap(owner.Object, path...)
	require.NoError(m.t, err)
	pod["apiVersion"], pod["kind"] = "v1", "Pod"
	require.NoError(m.t, unstructured.SetNestedSlice(pod, []any{map[string]any{
		"apiVersion": owner.GetAPIVersion(), "kind": owner.GetKind(), "name": owner.GetName(), "uid": string(owner.GetUID()), "controller": true,
	}}, "metadata", "ownerReferences"))
	text, err := json.Marshal(pod)
	require.NoError(m.t, err)
	return m.MakePod(string(text))
}

func (m team) pyTorchJob(metadata, template string) *unstructured.Unstructured {
	return m.Make(fmt.Sprintf("{apiVersion: kubeflow.org/v1, kind: PyTorchJob, metadata: {%s}, spec: {pytorchReplicaSpecs: {Master: {template: %s}, Worker: {template: %[2]s}}}}", metadata, template))
}

func (m team) requireGangOfTwo(job *unstructured.Unstructured) api.Grant {
	master := m.podFrom(job, "spec", "pytorchReplicaSpecs", "Master", "template")
	m.awaitReason(master.Name, api.ReasonWaitingForMembers)
	m.podFrom(job, "spec", "pytorchReplicaSpecs", "Worker", "template")
	return m.awaitGrant(master.Name)
}

func TestWhatAnOperatorsObjectSaysReachesItsPods(t *testing.T) {
	for name, c := range map[string]struct{ onObject, onTemplate string }{
		"object": {"annotations: {kerf.sh/min-member: '2'}", ""}, "template": {"", "annotations: {kerf.sh/min-member: all}"},
	} {
		t.Run(name, func(t *testing.T) {
			m := newTeam(t)
			m.requireGangOfTwo(m.pyTorchJob(c.onObject, m.template(c.onTemplate, "kerf.sh/vgpu-memory: 1Gi", "")))
			assert.Empty(t, m.Warnings())
		})
	}
}

func TestTheChartCanAddAKindAndAnUnknownOneGetsAWarning(t *testing.T) {
	m := newTeam(t)
	manifest := "{apiVersion: example.com/v1, kind: %s, metadata: {annotations: {kerf.sh/min-member: all}}, spec: {trials: 3, template: %s}}"
	known := m.Make(fmt.Sprintf(manifest, "Experiment", m.template("", "cpu: 1", "")))
	assert.Equal(t, "3", m.podFrom(known, "spec", "template").Annotations[api.AnnotationMinMember])
	assert.Empty(t, m.Warnings())
	m.Eventually(func(c *assert.CollectT) {
		_, err := m.Submit(fmt.Sprintf(manifest, "Mystery", "{}"), client.DryRunAll)
		assert.NoError(c, err)
		assert.Contains(c, m.Warnings(), "Kerf cannot read a Mystery")
	})
}

func TestALeaderWorkerSetsStatefulSetsAreLetInAndMakeAGangForEachReplica(t *testing.T) {
	m := newTeam(t)
	pod := func(replica int) *corev1.Pod {
		labels := fmt.Sprintf("leaderworkerset.sigs.k8s.io/name: a, leaderworkerset.sigs.k8s.io/group-index: '%d', leaderworkerset.sigs.k8s.io/template-revision-hash: h", replica)
		set := m.Make(fmt.Sprintf("{apiVersion: apps/v1, kind: StatefulSet, metadata: {annotations: {kerf.sh/min-member: all}}, spec: {selector: {matchLabels: {%s}}, template: %s}}",
			labels, m.template("labels: {"+labels+"}, annotations: {kerf.sh/min-member: '2'}", "cpu: 1", "")))
		return m.podFrom(set, "spec", "template")
	}
	first, second := pod(0), pod(1)
	pod(0)
	m.awaitGrant(first.Name)
	m.awaitReason(second.Name, api.ReasonWaitingForMembers)
}

func (m team) kaiQueue(gpu string) string {
	m.Make(fmt.Sprintf("{apiVersion: scheduling.run.ai/v2, kind: Queue, metadata: {name: %s}, spec: {resources: {gpu: {%s}, cpu: {quota: -1, limit: -1}, memory: {quota: -1, limit: -1}}}}", m.Namespace, gpu))
	return "kai.scheduler/queue: " + m.Namespace
}

func TestAKAIQueueCountsFractionsOfCards(t *testing.T) {
	m := newTeam(t)
	inQueue := "labels: {" + m.kaiQueue("quota: 0.5, limit: 1.5") + "}"
	half := m.pod(inQueue+", annotations: {gpu-fraction: '0.5'}", "", "schedulerName: kai-scheduler")
	assert.EqualValues(t, cardMiB/2, m.awaitGrant(half.Name).Containers["main"][0].MemoryMiB)
	m.awaitGrant(m.pod(inQueue, "nvidia.com/gpu: 1", "schedulerName: kai-scheduler").Name)
	m.awaitReason(m.pod(inQueue+", annotations: {gpu-memory: '1000'}", "", "schedulerName: kai-scheduler").Name, api.ReasonQueueLimit)
	assert.Empty(t, m.Warnings())
}

func TestKAIsGangsComeFromAPodGroupOrTheTopmostOwner(t *testing.T) {
	m := newTeam(t)
	queue := m.kaiQueue("quota: -1, limit: -1")
	job := m.pyTorchJob("labels: {"+queue+"}, annotations: {kai.scheduler/topology: any, kai.scheduler/topology-required-placement: team}",
		m.template("annotations: {gpu-fraction: '0.25'}", "", "schedulerName: kai-scheduler"))
	assert.Equal(t, m.Namespace, m.requireGangOfTwo(job).Queue)

	m.Make("{apiVersion: scheduling.run.ai/v2alpha2, kind: PodGroup, metadata: {name: g}, spec: {minMember: 1, queue: " + m.Namespace +
		", subGroups: [{name: workers, minMember: 1, topologyConstraint: {requiredTopologyLevel: example.com/rack}}]}}")
	member := m.pod("annotations: {pod-group-name: g}, labels: {kai.scheduler/subgroup-name: workers}", "cpu: 1", "schedulerName: kai-scheduler")
	m.awaitReason(member.Name, api.ReasonUnschedulable, "task group workers must have one value of the label example.com/rack")
}
