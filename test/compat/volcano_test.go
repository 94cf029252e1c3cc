package compat_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/api/v1alpha1"
	"github.com/kerf-sh/kerf/internal/testbed/user"
)

func volcanoObject(kind, name, spec string) string {
	return fmt.Sprintf("{apiVersion: scheduling.volcano.sh/v1beta1, kind: %s, metadata: {name: %s}, spec: {%s}}", kind, name, spec)
}

func mergePatch(text string) client.Patch { return client.RawPatch(types.MergePatchType, []byte(text)) }

func TestAVolcanoPodGetsItsShareInTheDefaultQueue(t *testing.T) {
	m := newTeam(t)
	m.Make(m.manifests("volcano-pod.yaml")[0])
	grant := m.awaitGrant("volcano-share")
	require.Len(t, grant.Containers["main"], 1)
	assert.Equal(t, api.Share{UUID: grant.Containers["main"][0].UUID, MemoryMiB: 3000, Cores: 25}, grant.Containers["main"][0])
	assert.Equal(t, "default", grant.Queue)
	assert.Empty(t, m.Warnings())

	_, err := m.Submit(user.Pod("annotations: {volcano.sh/vgpu-mode: mps}", "volcano.sh/vgpu-number: 1", "schedulerName: volcano"))
	assert.ErrorContains(t, err, "volcano.sh/vgpu-mode")
}

func TestKubeflowsVolcanoGangGoesFromPendingToRunning(t *testing.T) {
	m := newTeam(t)
	manifests := m.manifests("volcano-tfjob.yaml")
	group := m.Make(manifests[1])
	m.awaitStatus(group, "phase:Pending", `queue "training" does not exist`)

	queue := m.Make(manifests[0])
	m.awaitStatus(group, "phase:Inqueue") // Only now does Kubeflow make pods.
	m.Make(manifests[2])
	m.awaitReason("mnist-ps-0", api.ReasonWaitingForMembers)
	m.Make(manifests[3])
	worker := m.awaitGrant("mnist-worker-0")
	assert.Equal(t, []string{"training", "mnist", "worker"}, []string{worker.Queue, worker.Group, worker.TaskGroup})
	m.awaitGrant("mnist-ps-0")
	m.awaitStatus(group, "phase:Running", "running:2")
	m.awaitStatus(queue, "state:Open", "volcano.sh/vgpu-memory:8192")

	m.remove(group)
	m.remove(queue)
	m.awaitGone("mnist", &v1alpha1.PodGroup{})
	m.awaitGone("training", &v1alpha1.Queue{})
}

func TestAVolcanoQueuesCapabilityHoldsPodsAndGroups(t *testing.T) {
	m := newTeam(t)
	queue := m.Make(volcanoObject("Queue", m.Namespace, "capability: {volcano.sh/vgpu-memory: 4096}, dequeueStrategy: fifo"))
	assert.Contains(t, m.Warnings(), "fifo is not honoured")
	m.awaitEvent(queue, "fifo is not honoured")

	inQueue := "annotations: {scheduling.volcano.sh/queue-name: " + m.Namespace + "}"
	m.awaitGrant(m.pod(inQueue, "volcano.sh/vgpu-number: 2, volcano.sh/vgpu-memory: 2048", "schedulerName: volcano").Name)
	held := m.pod(inQueue, "volcano.sh/vgpu-memory: 1024", "schedulerName: volcano")
	m.awaitReason(held.Name, api.ReasonQueueLimit)
	group := m.Make(volcanoObject("PodGroup", "big", "minMember: 1, minResources: {volcano.sh/vgpu-memory: 8192}, queue: "+m.Namespace))
	m.awaitStatus(group, "phase:Pending", "minResources needs 8Gi")

	require.NoError(t, m.Change(queue, "spec: {capability: {volcano.sh/vgpu-memory: 8192}}"))
	m.awaitGrant(held.Name)
	m.awaitStatus(group, "phase:Inqueue")

	require.NoError(t, m.Status().Patch(t.Context(), queue, mergePatch(`{"status":{"state":"Closed"}}`)))
	m.awaitEvent(queue, "the state Closed becomes a limit of 0 pods")
	m.awaitQueueStatus("limit:0 resource:pods")
	m.awaitReason(m.pod(inQueue, "cpu: 1", "schedulerName: volcano").Name, api.ReasonQueueLimit)
}

func TestAGroupWithANameTooLongForALabelStillWorks(t *testing.T) {
	m := newTeam(t)
	name := strings.Repeat("job-", 10) + "0b2c7f1e-5d53-4c59-9a0e-3f3e6d1c8a77" // Volcano's controller adds the Job's UID.
	group := m.Make(volcanoObject("PodGroup", name, "minMember: 1"))
	m.awaitGrant(m.pod("annotations: {scheduling.k8s.io/group-name: "+name+", volcano.sh/task-spec: any}", "cpu: 1", "schedulerName: volcano").Name)
	m.awaitStatus(group, "phase:Running")
}

func TestAGangsSizeAndQueueAreInheritedFromTheControllerAndNamespace(t *testing.T) {
	m := newTeam(t, metav1.ObjectMeta{Name: "heirs", Annotations: map[string]string{"scheduling.volcano.sh/queue-name": "heirs"}})
	m.Make(volcanoObject("Queue", "heirs", ""))
	job := m.Make(fmt.Sprintf(`{apiVersion: batch/v1, kind: Job, metadata: {annotations: {scheduling.volcano.sh/group-min-member: "2"}},
		spec: {parallelism: 2, template: {spec: %s}}}`, user.PodSpec("", "restartPolicy: Never, schedulerName: volcano")))
	owned := fmt.Sprintf("ownerReferences: [{apiVersion: batch/v1, kind: Job, name: %s, uid: %s, controller: true}]", job.GetName(), job.GetUID())
	first := m.pod(owned, "cpu: 1", "schedulerName: volcano")
	m.awaitReason(first.Name, api.ReasonWaitingForMembers)
	m.pod(owned, "cpu: 1", "schedulerName: volcano")
	assert.Equal(t, "heirs", m.awaitGrant(first.Name).Queue)
}

func TestAnObjectOfTheUsersOwnIsNeverOverwrittenByAMirror(t *testing.T) {
	m := newTeam(t)
	m.Make("{apiVersion: kerf.sh/v1alpha1, kind: PodGroup, metadata: {name: own}, spec: {minMember: 1}}")
	foreign := m.Make(volcanoObject("PodGroup", "own", "minMember: 5"))
	m.awaitGrant(m.pod("annotations: {scheduling.k8s.io/group-name: own}", "cpu: 1", "").Name)
	m.awaitStatus(foreign, "phase:Running")
}

func TestAHardTopologyNeedsALabelForItsTier(t *testing.T) {
	m := newTeam(t)
	_, err := m.Submit(volcanoObject("PodGroup", "row", "minMember: 2, networkTopology: {mode: hard, highestTierAllowed: 2}"))
	assert.ErrorContains(t, err, "spec.networkTopology in hard mode cannot be honoured for tier 2")
	m.Make(volcanoObject("PodGroup", "rack", "minMember: 2, networkTopology: {mode: hard, highestTierAllowed: 1}"))
	mirror := &v1alpha1.PodGroup{}
	m.Await("rack", mirror, func(c *assert.CollectT) { assert.Equal(c, &v1alpha1.Topology{Required: "team"}, mirror.Spec.Topology) })
}
