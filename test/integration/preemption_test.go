package integration

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/api/v1alpha1"
)

// awaitEvictions reads their Events as the dashboard does.
func (c *cluster) awaitEvictions(n int, cause, node string) {
	c.t.Helper()
	c.eventually(func(t assert.TestingT) {
		var events corev1.EventList
		assert.NoError(t, c.List(c.t.Context(), &events, client.InNamespace(c.namespace), client.MatchingLabels{api.LabelEvictionCause: cause}))
		assert.Len(t, events.Items, n)
		for _, event := range events.Items {
			assert.Equal(t, node, event.Annotations[api.AnnotationEvictedFrom])
			assert.Equal(t, api.ImplicitQueuePrefix+c.namespace, event.Annotations[api.AnnotationEvictedQueue])
			assert.Regexp(t, `^\d+$`, event.Annotations[api.AnnotationLostCardSeconds])
		}
	})
}

func TestAnUrgentPodEvictsJustEnoughFromOneCardAndGetsTheRoom(t *testing.T) {
	c := newCluster(t)
	urgent := c.priority("urgent", 100)
	c.node("n", cards(16, 16))
	low := c.pods("low", 8, 4)
	c.allBound(low)
	c.waits(c.pod("beyond-help", 20, urgent), api.ReasonUnschedulable, "needs 20 GiB")
	require.Empty(t, c.now(low, terminating))

	pod := c.pod("preemptor", 8, urgent)
	c.waits(pod, api.ReasonPreempting, "waiting for pods to leave n")
	victims := c.awaitCount(low, terminating, 2)
	c.await(pod, func(t assert.TestingT) { assert.Equal(t, "n", pod.Status.NominatedNodeName) })
	c.awaitEvent(victims[0], "Preempted: preempted by pod")
	card := c.bound(victims[0]).Containers["main"][0].UUID
	c.awaitEvictions(2, "preemption", "n")
	c.awaitReserved(v1alpha1.ReservedRoom{Pod: "preemptor", Queue: api.ImplicitQueuePrefix + c.namespace, Node: "n", UUID: card, MemoryMiB: 8 << 10})

	c.scheduler.Kill()
	c.remove(victims[0])
	jumper := c.pod("jumper", 4, inNamespace(c.newNamespace(nil)))
	c.startScheduler()
	c.waits(jumper, api.ReasonUnschedulable, "")
	c.remove(victims[1])
	require.Equal(t, card, c.bound(pod).Containers["main"][0].UUID)
	require.Len(t, c.now(low, running), 6)
}

func TestAGangIsEvictedWholeAndOnlyWithinItsBudget(t *testing.T) {
	c := newCluster(t)
	c.priority("urgent", 100)
	budget := &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Name: "b"}, Spec: policyv1.PodDisruptionBudgetSpec{MinAvailable: new(intstr.FromInt32(0)), Selector: selects("m")},
	}
	allow := func(n int) {
		c.patchStatus(budget, fmt.Sprintf(`{"observedGeneration":1,"disruptionsAllowed":%d,"currentHealthy":2,"desiredHealthy":0,"expectedPods":2}`, n))
	}
	c.create(budget)
	allow(1)
	c.seesBudgets()
	c.node("n", cards(16))
	members := c.pods("m", 2, 8, gang("g", 2), label("app", "m"))
	c.allBound(members)
	for _, member := range members {
		c.patchStatus(member, `{"phase":"Running","conditions":[{"type":"Ready","status":"True"}]}`)
	}

	c.group("urgent", v1alpha1.PodGroupSpec{MinMember: 1, PriorityClassName: "urgent"})
	pod := c.pod("preemptor", 8, inGroup("urgent"))
	c.waits(pod, api.ReasonUnschedulable, "needs 8 GiB")
	require.Empty(t, c.now(members, terminating))
	allow(2)
	c.remove(c.awaitCount(members, terminating, 2)...)
	c.bound(pod)
}

func TestEvictionClearsAHostPortToo(t *testing.T) {
	c := newCluster(t)
	urgent := c.priority("urgent", 100)
	c.node("n", cards(16))
	tenants := []*corev1.Pod{c.pod("listener", 1, hostPort), c.pod("bystander", 4)}
	c.allBound(tenants)
	pod := c.pod("preemptor", 1, urgent, hostPort)
	victims := c.awaitCount(tenants, terminating, 1)
	require.Equal(t, "listener", victims[0].Name)
	c.remove(victims...)
	c.bound(pod)
}

func TestNobodyIsEvictedForAPodThatMayNotBeBound(t *testing.T) {
	c := newCluster(t)
	urgent := c.priority("urgent", 100)
	c.create(&admissionv1.ValidatingAdmissionPolicy{
		ObjectMeta: metav1.ObjectMeta{Name: "house-rule"},
		Spec: admissionv1.ValidatingAdmissionPolicySpec{
			MatchConstraints: &admissionv1.MatchResources{ResourceRules: []admissionv1.NamedRuleWithOperations{{
				RuleWithOperations: admissionv1.RuleWithOperations{
					Operations: []admissionv1.OperationType{admissionv1.Create},
					Rule:       admissionv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"pods/binding"}},
				},
			}}},
			Validations: []admissionv1.Validation{{Expression: "request.name != 'doomed'"}},
		},
	})
	c.create(&admissionv1.ValidatingAdmissionPolicyBinding{
		ObjectMeta: metav1.ObjectMeta{Name: "house-rule"},
		Spec:       admissionv1.ValidatingAdmissionPolicyBindingSpec{PolicyName: "house-rule", ValidationActions: []admissionv1.ValidationAction{admissionv1.Deny}},
	})
	doomed := c.pod("doomed", 16, urgent)
	c.eventually(func(check assert.TestingT) {
		binding := &corev1.Binding{ObjectMeta: metav1.ObjectMeta{Name: doomed.Name}, Target: corev1.ObjectReference{Name: "n"}}
		assert.ErrorContains(check, c.SubResource("binding").Create(t.Context(), doomed.DeepCopy(), binding, client.DryRunAll), "house-rule")
	})
	c.node("n", cards(16))
	c.waits(doomed, corev1.PodReasonSchedulerError, "house-rule")

	fine := c.pod("fine", 16)
	c.bound(fine)
	c.waits(doomed, api.ReasonUnschedulable, "needs 16 GiB")
	require.Empty(t, c.now([]*corev1.Pod{fine}, terminating))
}

func TestRoomThatAnotherSchedulerHasClearedIsLeftToIt(t *testing.T) {
	c := newCluster(t)
	node := c.node("n", cards(16))
	allCPU := limit(corev1.ResourceCPU, node.Status.Allocatable.Cpu().String())
	theirs := c.pod("theirs", 0, allCPU, func(pod *corev1.Pod) { pod.Spec.SchedulerName = corev1.DefaultSchedulerName })
	c.patchStatus(theirs, `{"nominatedNodeName":"n"}`)
	ours := c.pod("ours", 1, limit(corev1.ResourceCPU, "1"))
	c.waits(ours, api.ReasonUnschedulable, "too little free CPU")

	c.patchStatus(theirs, `{"nominatedNodeName":null}`)
	c.bound(ours)
}

func TestABudgetThatLetsUnreadyPodsGoDoesNotProtectOne(t *testing.T) {
	c := newCluster(t)
	urgent := c.priority("urgent", 100)
	budget := &policyv1.PodDisruptionBudget{ObjectMeta: metav1.ObjectMeta{Name: "b"}, Spec: policyv1.PodDisruptionBudgetSpec{
		MinAvailable: new(intstr.FromInt32(1)), Selector: selects("m"), UnhealthyPodEvictionPolicy: new(policyv1.AlwaysAllow),
	}}
	c.create(budget)
	c.seesBudgets()
	c.node("n", cards(16))
	tenant := c.pod("tenant", 16, label("app", "m"))
	c.bound(tenant)
	c.patchStatus(tenant, `{"phase":"Running","conditions":[{"type":"Ready","status":"True"}]}`)
	c.waits(c.pod("preemptor", 16, urgent), api.ReasonUnschedulable, "a disruption budget protects")

	c.patchStatus(tenant, `{"conditions":[{"type":"Ready","status":"False"}]}`)
	c.awaitCount([]*corev1.Pod{tenant}, terminating, 1)
}
