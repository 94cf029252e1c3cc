package integration

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/api/v1alpha1"
)

func (c *cluster) awaitPhase(group *v1alpha1.PodGroup, phase v1alpha1.Phase, message string) {
	c.t.Helper()
	c.await(group, func(t assert.TestingT) {
		assert.Equal(t, phase, group.Status.Phase)
		assert.Contains(t, group.Status.Message, message)
	})
}

func TestOfTwoInterleavedGangsOneBindsAndTheOtherAsksForNodes(t *testing.T) {
	c := newCluster(t)
	c.node("a", cards(16, 16, 16, 16, 16, 16))
	var first, second []*corev1.Pod
	for i := range 4 {
		first = append(first, c.pod(fmt.Sprint("first-", i), 16, gang("first", 4)))
		second = append(second, c.pod(fmt.Sprint("second-", i), 16, gang("second", 4)))
	}
	c.allBound(first)
	for _, pod := range second {
		c.waits(pod, api.ReasonUnschedulable, "2 of 4 members fit")
	}
	c.node("bought", cards(16, 16))
	c.allBound(second)
}

func TestEveryMemberAsksForNodesWhenThereAreNone(t *testing.T) {
	c := newCluster(t)
	members := c.pods("m", 3, 16, gang("g", 3))
	for _, pod := range members {
		c.waits(pod, api.ReasonUnschedulable, "the cluster has no nodes")
	}
	c.node("bought", cards(16, 16, 16))
	c.allBound(members)
}

func TestServersSpreadAndWorkersGatherWithStatusAlongTheWay(t *testing.T) {
	c := newCluster(t)
	servers := c.pods("ps", 2, 0, inGroup("resnet"), label(api.LabelTaskGroup, "ps"))
	c.waits(servers[0], api.ReasonGroupUnavailable, "does not exist")
	group := c.group("resnet", v1alpha1.PodGroupSpec{MinMember: 6, TaskGroups: []v1alpha1.TaskGroup{
		{GroupName: "ps", MinMember: 2, Placement: &v1alpha1.Placement{Spread: true}},
		{GroupName: "worker", MinMember: 4, Placement: &v1alpha1.Placement{Near: "ps"}},
	}})
	c.awaitPhase(group, v1alpha1.PhasePending, "2 of the 6 members")

	c.node("a", cards(8), nodeLabel(corev1.LabelTopologyZone, "east"))
	c.node("b", cards(8), nodeLabel(corev1.LabelTopologyZone, "east"))
	workers := c.pods("worker", 4, 8, inGroup("resnet"), label(api.LabelTaskGroup, "worker"))
	c.awaitPhase(group, v1alpha1.PhasePending, "4 of 6 members fit; worker needs 8 GiB of GPU memory on one card")
	c.awaitEvent(group, "4 of 6 members fit")

	c.scheduler.Stop()
	c.node("c", cards(8, 8), nodeLabel(corev1.LabelTopologyZone, "west"))
	c.node("d", cards(40), nodeLabel(corev1.LabelTopologyZone, "east"))
	c.startScheduler()
	require.ElementsMatch(t, []string{"a", "b"}, c.allBound(servers))
	require.ElementsMatch(t, []string{"a", "b", "d", "d"}, c.allBound(workers))
	c.await(group, func(t assert.TestingT) {
		assert.Equal(t, v1alpha1.PodGroupStatus{
			ObservedGeneration: 1, Phase: v1alpha1.PhaseScheduled, Queue: "namespace:" + c.namespace, Placed: 6,
		}, group.Status)
	})
	for _, pod := range slices.Concat(servers, workers) {
		c.patchStatus(pod, `{"phase":"Succeeded"}`)
	}
	c.awaitPhase(group, v1alpha1.PhaseSucceeded, "")
}

func TestAControllersPodsAreAGangAcrossARestart(t *testing.T) {
	c := newCluster(t)
	c.node("n", cards(16))
	owned := func(pod *corev1.Pod) {
		pod.Annotations[api.AnnotationMinMember] = "4"
		pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "batch/v1", Kind: "Job", Name: "train", UID: "1234", Controller: new(true)}}
	}
	members := c.pods("m", 3, 1, owned)
	c.restartScheduler()
	c.waits(members[2], api.ReasonWaitingForMembers, "3 of the 4 members")
	c.allBound(append(members, c.pod("last", 1, owned)))
}

func TestAGangThatLosesAMemberGetsTheRoomBackOrIsReleased(t *testing.T) {
	c := newCluster(t)
	c.node("n", cards(16))
	members := c.pods("m", 4, 4, gang("g", 4))
	c.allBound(members)
	rival := c.pod("rival", 4)
	require.NoError(t, c.Delete(t.Context(), members[0]))
	replacement := c.pod("replacement", 4, gang("g", 4))
	c.waits(replacement, api.ReasonUnschedulable, "3 of 4 members fit")
	c.remove(members[0])
	c.bound(replacement)

	c.scheduler.Stop()
	c.remove(replacement)
	c.flags = []string{"--gang-repair-timeout=500ms"}
	c.startScheduler()
	c.awaitCount(members, terminating, 3)
	c.awaitEvent(members[1], "GangReleased")
	c.bound(rival)
}

func TestARestartSparesAGangWhoseFinishedMembersWereDeleted(t *testing.T) {
	c := newCluster(t, "--gang-repair-timeout=1ms")
	c.node("n", cards(16))
	finishing, broken := c.pods("finishing", 3, 1, gang("finishing", 3)), c.pods("broken", 2, 1, gang("broken", 2))
	c.allBound(slices.Concat(finishing, broken))
	c.patchStatus(finishing[0], `{"phase":"Succeeded"}`)
	c.remove(finishing[0])
	c.awaitCount(finishing, func(pod *corev1.Pod) bool {
		return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == api.ConditionSurvivor })
	}, 2)

	c.scheduler.Kill()
	c.patchStatus(finishing[1], `{"phase":"Succeeded"}`)
	c.remove(finishing[1], broken[0])
	c.startScheduler()
	c.awaitEvent(broken[1], "GangReleased")
	c.seesNodes("n")
	require.Len(t, c.now(finishing, running), 1)
}

func TestAGangGetsWhatFreesUpAheadOfSmallerPods(t *testing.T) {
	c := newCluster(t)
	c.node("n", cards(16, 16))
	small := c.pods("small", 4, 8)
	c.allBound(small)
	impossible := c.pods("a-impossible", 3, 16, gang("impossible", 3))
	members := c.pods("big", 2, 16, gang("g", 2))
	c.waits(members[1], api.ReasonUnschedulable, "0 of 2 members fit")
	for i, pod := range small[:3] {
		c.remove(pod)
		c.waits(c.pod(fmt.Sprint("late-", i), 8+i), api.ReasonUnschedulable, "being held for group")
	}
	c.remove(small[3])
	c.allBound(members)
	require.Empty(t, c.now(impossible, running))
}

func TestAGroupThatGivesUpStaysFailedUntilItIsEdited(t *testing.T) {
	for name, spec := range map[string]v1alpha1.PodGroupSpec{
		"after attempt 1":  {SchedulingPolicy: &v1alpha1.SchedulingPolicy{Name: v1alpha1.TryOnce}},
		"after waiting 1s": {MaxPendingSeconds: 1},
		"after attempt 2": {SchedulingPolicy: &v1alpha1.SchedulingPolicy{
			Name: v1alpha1.MaxRetry, Parameters: map[string]v1alpha1.Parameter{"maxRetries": "2", "retrySeconds": "1"},
		}},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCluster(t)
			spec.MinMember = 2
			group := c.group("g", spec)
			members := c.pods("m", 2, 16, inGroup("g"))
			c.awaitPhase(group, v1alpha1.PhaseFailed, name)

			c.scheduler.Kill()
			c.node("n", cards(16, 16))
			c.startScheduler()
			c.seesNodes("n")
			c.waits(members[0], api.ReasonGroupFailed, name)
			c.patch(group, `{"spec":{"maxPendingSeconds":3600}}`)
			c.allBound(members)
		})
	}
}

func TestAFaultyGroupHarmsNoOther(t *testing.T) {
	c := newCluster(t)
	c.node("n", cards(16))
	group := c.group("g", v1alpha1.PodGroupSpec{MinMember: 1, PriorityClassName: "later"})
	member := c.pod("member", 1, inGroup("g"))
	c.awaitPhase(group, v1alpha1.PhaseInvalid, "PriorityClass later does not exist")
	c.bound(c.pod("bystander", 1))
	c.priority("later", 5)
	c.bound(member)
}
