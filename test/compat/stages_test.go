package compat_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/api/v1alpha1"
	"github.com/kerf-sh/kerf/internal/testbed/user"
)

// ownQueue makes a Volcano queue that keeps to the team's node, so that room is kept there and on no other team's.
func (m team) ownQueue(spec string) string {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: m.Namespace}}
	require.NoError(m.t, m.Change(node, "metadata: {labels: {volcano.sh/nodegroup-name: "+m.Namespace+"}}"))
	m.Make(volcanoObject("Queue", m.Namespace,
		"affinity: {nodeGroupAffinity: {requiredDuringSchedulingIgnoredDuringExecution: ["+m.Namespace+"]}}, "+spec))
	return m.Namespace
}

func (m team) member(group string) *corev1.Pod {
	return m.pod("annotations: {scheduling.k8s.io/group-name: "+group+"}", "volcano.sh/vgpu-number: 1", "schedulerName: volcano")
}

func TestGroupsWhosePodsComeInStagesRunOneAfterTheOther(t *testing.T) {
	for reason, capability := range map[string]string{api.ReasonUnschedulable: "", api.ReasonQueueLimit: "capability: {volcano.sh/vgpu-number: 3}"} {
		t.Run(reason, func(t *testing.T) {
			m := newTeam(t)
			spec := "minMember: 1, minResources: {volcano.sh/vgpu-number: 2, requests.volcano.sh/vgpu-number: 2, count/pods: 2}, queue: " + m.ownQueue(capability)
			m.Make(volcanoObject("PodGroup", "a", spec))
			m.Make(volcanoObject("PodGroup", "b", spec))
			leader := m.member("a")
			m.awaitGrant(leader.Name)
			second := m.member("b")
			m.awaitReason(second.Name, reason)
			worker := m.member("a")
			m.awaitGrant(worker.Name)

			m.remove(leader)
			m.remove(worker)
			m.awaitGrant(second.Name)
			m.awaitGrant(m.member("b").Name)
		})
	}
}

// quotaOfFourCPUs writes the status too, since no controller runs here. It returns once the mirrors have seen it.
func (m team) quotaOfFourCPUs() *unstructured.Unstructured {
	quota := m.Make("{apiVersion: v1, kind: ResourceQuota, metadata: {name: small}, spec: {hard: {requests.cpu: 4, requests.nvidia.com/gpu: 8}}}")
	quota.Object["status"] = map[string]any{"hard": map[string]any{"requests.cpu": "4"}, "used": map[string]any{"requests.cpu": "0"}}
	require.NoError(m.t, m.Status().Update(m.t.Context(), quota))
	m.Await("quota."+m.Namespace, &v1alpha1.Queue{}, func(*assert.CollectT) {})
	return quota
}

func TestVolcanosGroupsAreLetIntoAQuotaOneByOne(t *testing.T) {
	m := newTeam(t)
	m.quotaOfFourCPUs()
	first := m.Make(volcanoObject("PodGroup", "a", "minMember: 3, minResources: {cpu: 3}"))
	m.awaitStatus(first, "phase:Inqueue")
	second := m.Make(volcanoObject("PodGroup", "b", "minMember: 3, minResources: {cpu: 3}"))
	m.awaitStatus(second, "phase:Pending", "ResourceQuota small has 1 of requests.cpu left")
	m.remove(first)
	m.awaitStatus(second, "phase:Inqueue")
}

func TestAGroupWaitsForRoomInItsNamespacesQuota(t *testing.T) {
	m := newTeam(t)
	quota := m.quotaOfFourCPUs()
	m.Make("{apiVersion: kerf.sh/v1alpha1, kind: PodGroup, metadata: {name: g}, spec: {minMember: 1, minResources: {cpu: 6}, queue: " + m.ownQueue("") + "}}")
	driver := m.pod("labels: {kerf.sh/pod-group: g}", "cpu: 1", "")
	m.awaitReason(driver.Name, api.ReasonNamespaceQuota, "of requests.cpu left, and the pods that the group has yet to make need 5")
	require.NoError(t, m.Change(quota, "spec: {hard: {requests.cpu: 6}}"))
	m.awaitGrant(driver.Name)
}

func TestAYuniKornGangDoesNotWaitForATaskGroupThatIsMadeLater(t *testing.T) {
	m := newTeam(t, metav1.ObjectMeta{Name: "ray"})
	queue := m.ownQueue("")
	pod := func(role string) *corev1.Pod {
		return m.pod(fmt.Sprintf(`labels: {applicationId: ray, queue: %s}, annotations: {yunikorn.apache.org/task-group-name: %s, yunikorn.apache.org/task-groups:
			'[{"name":"head","minMember":1,"minResource":{"cpu":"1"}},{"name":"workers","minMember":1,"minResource":{"cpu":"1"}},
			{"name":"submitter","minMember":1,"minResource":{"cpu":"40"}}]'}`, queue, role), "cpu: 1", "schedulerName: yunikorn")
	}
	head, worker := pod("head"), pod("workers")
	m.awaitGrant(head.Name)
	m.awaitGrant(worker.Name)
	stranger := m.pod("labels: {kerf.sh/queue: "+queue+"}", "cpu: 30", "")
	m.awaitReason(stranger.Name, api.ReasonUnschedulable, "pods that group ray has yet to make")
	m.awaitGrant(pod("submitter").Name)
}

func TestAnAbsurdMinResourcesIsRefused(t *testing.T) {
	m := newTeam(t)
	for amounts, want := range map[string]string{
		"cpu: '1e2000000000'": "no exponent", "kerf.sh/vgpu-memory: 4096": "seems to lack a unit", "kerf.sh/vgpu-count: 1": "kerf.sh/vgpu-number",
		"kerf.sh/vgpu-number: 10001": "the limit is 10000", "cpu: -1": "negative", "pods: 3": "counted by minMember",
	} {
		_, err := m.Submit("{apiVersion: kerf.sh/v1alpha1, kind: PodGroup, spec: {minMember: 1, minResources: {" + amounts + "}}}")
		assert.ErrorContains(t, err, want)
	}
}

func TestAVolcanoQueueKeepsToItsNodeGroupAndLimitsAnyResource(t *testing.T) {
	m := newTeam(t)
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: m.Namespace}}
	require.NoError(t, m.Status().Patch(t.Context(), node, mergePatch(`{"status": {"capacity": {"example.com/fpga": 4}, "allocatable": {"example.com/fpga": 4}}}`)))
	m.Make(volcanoObject("Queue", m.Namespace,
		"capability: {example.com/fpga: 1}, affinity: {nodeGroupAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [lab]}}"))
	assert.Empty(t, m.Warnings())
	pod := func() string {
		return m.MakePod(user.Pod("annotations: {scheduling.volcano.sh/queue-name: "+m.Namespace+"}", "example.com/fpga: 1", "schedulerName: volcano")).Name
	}
	first := pod()
	m.awaitReason(first, api.ReasonUnschedulable, "by the label volcano.sh/nodegroup-name")
	require.NoError(t, m.Change(node, "metadata: {labels: {volcano.sh/nodegroup-name: lab}}"))
	m.awaitGrant(first)
	m.awaitReason(pod(), api.ReasonQueueLimit, "limited to 1 of example.com/fpga")
}

func TestTheReplicaSetsOfAVolcanoDeploymentAreOneGang(t *testing.T) {
	m := newTeam(t)
	pod := func(hash string) string {
		return m.pod(fmt.Sprintf(`labels: {pod-template-hash: %s}, annotations: {scheduling.volcano.sh/group-min-member: "2"},
			ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: serve-%[1]s, uid: %[1]s, controller: true}]`, hash), "cpu: 1", "schedulerName: volcano").Name
	}
	first := pod("old")
	m.awaitReason(first, api.ReasonWaitingForMembers)
	pod("old")
	assert.Equal(t, m.awaitGrant(first).Group, m.awaitGrant(pod("new")).Group)
}
