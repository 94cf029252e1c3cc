package integration

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/api/v1alpha1"
)

func (c *cluster) annotateNamespace(key, value string) {
	c.annotate(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: c.namespace}}, key, value)
}

func TestNothingThatARestrictedTenantWritesKeepsItsPodsFromReclaim(t *testing.T) {
	c := newCluster(t, "--restrict-tenants", "--tenant-grace-period=45s")
	c.annotateNamespace(api.AnnotationTrusted, "true")
	c.node("n", cards(16))
	c.queue("owed", v1alpha1.QueueSpec{Guarantee: gpuMemory("16Gi")})
	for name, app := range map[string]string{"one": "budgeted", "two": "twice", "three": "twice"} {
		budget := &policyv1.PodDisruptionBudget{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: policyv1.PodDisruptionBudgetSpec{
			MaxUnavailable: new(intstr.FromInt32(0)), Selector: selects(app),
		}}
		c.create(budget)
		c.patchStatus(budget, `{"observedGeneration":1,"disruptionsAllowed":0,"currentHealthy":1,"desiredHealthy":1,"expectedPods":1}`)
	}
	c.seesBudgets()
	ownedBy := func(kind string) podOption {
		return func(pod *corev1.Pod) {
			pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: kind, Name: "any", UID: "any", Controller: new(true)}}
		}
	}
	c.group("critical", v1alpha1.PodGroupSpec{MinMember: 1, PriorityClassName: "system-node-critical"})
	protected := []*corev1.Pod{
		c.pod("budgeted", 2, label("app", "budgeted")), c.pod("twice", 2, label("app", "twice")),
		c.pod("daemon", 2, ownedBy("DaemonSet")), c.pod("static", 2, ownedBy("Node")), c.pod("member", 2, inGroup("critical")),
		c.pod("critical", 2, func(pod *corev1.Pod) { pod.Spec.PriorityClassName = "system-cluster-critical" }),
	}
	slow := c.pod("slow", 2, func(pod *corev1.Pod) { pod.Spec.TerminationGracePeriodSeconds = new(int64(1e6)) })
	lingering := c.pod("lingering", 2, func(pod *corev1.Pod) { pod.Spec.TerminationGracePeriodSeconds = new(int64(1e6)) })
	all := append(slices.Clone(protected), slow, lingering)
	c.allBound(all)
	for _, pod := range all {
		c.patchStatus(pod, `{"phase":"Running","conditions":[{"type":"Ready","status":"True"}]}`)
	}
	require.NoError(t, c.Delete(t.Context(), lingering))

	// While the namespace is trusted, each of the six stands in the way.
	other := inNamespace(c.newNamespace(nil))
	owed := c.pod("owed", 6, other, inQueue("owed"))
	c.waits(owed, api.ReasonUnschedulable, "a disruption budget protects")
	require.Empty(t, c.now(protected, terminating))
	c.remove(owed)

	owed = c.pod("owed-all", 16, other, inQueue("owed"))
	c.annotateNamespace(api.AnnotationTrusted, "false")
	c.awaitCount(all, terminating, len(all))
	for _, pod := range []*corev1.Pod{slow, lingering} {
		c.await(pod, func(t assert.TestingT) { assert.LessOrEqual(t, *pod.DeletionGracePeriodSeconds, int64(45)) })
	}
	for _, pod := range c.now(protected, terminating) {
		assert.True(t, slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.DisruptionTarget }), pod.Name)
	}
	c.awaitEvent(protected[0], "reclaimed by queue owed")
	c.remove(all...)
	c.bound(owed)
}

func TestARestrictedTenantHasOnlyThePriorityClassesThatItWasGiven(t *testing.T) {
	require.NoError(t, plane.InstallCRDs("../compat/testdata/crds/volcano.yaml"))
	c := newCluster(t, "--restrict-tenants", "--compat=volcano")
	c.node("n", cards(16))
	c.queue("q", v1alpha1.QueueSpec{})
	high, low := c.priority("high", 100), c.priority("low", -1)
	c.group("own", v1alpha1.PodGroupSpec{MinMember: 1, PriorityClassName: "high"})
	c.create(&unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "scheduling.volcano.sh/v1beta1", "kind": "PodGroup", "metadata": map[string]any{"name": "foreign"},
		"spec": map[string]any{"minMember": int64(1), "queue": "q", "priorityClassName": "high"},
	}})
	c.made = append(c.made, &v1alpha1.PodGroup{ObjectMeta: metav1.ObjectMeta{Namespace: c.namespace, Name: "foreign"}})
	pods := []*corev1.Pod{c.pod("alone", 1, high), c.pod("member", 1, inGroup("own")), c.pod("volcano", 1, inGroup("foreign"))}
	for i, reason := range []string{api.ReasonInvalidRequest, api.ReasonGroupUnavailable, api.ReasonGroupUnavailable} {
		c.waits(pods[i], reason, "PriorityClass high is not allowed in namespace "+c.namespace)
	}
	c.bound(c.pod("modest", 1, low))

	c.annotateNamespace(api.AnnotationPriorityClasses, "other, high")
	c.allBound(pods)
}

func TestARestrictedTenantsAdoptedPodStaysInSomeQueueWhenItsOwnIsClosedToIt(t *testing.T) {
	require.NoError(t, plane.InstallCRDs("../compat/testdata/crds/volcano.yaml"))
	c := newCluster(t, "--restrict-tenants", "--compat=volcano")
	c.node("n", cards(16))
	named, own := c.queue("named", v1alpha1.QueueSpec{}), c.queue("own", v1alpha1.QueueSpec{})
	c.pod("adopted", 0, inNamespace(c.newNamespace(map[string]string{api.LabelQueue: "own"})), inQueue("named"),
		annotation("scheduling.k8s.io/group-name", "job"), func(pod *corev1.Pod) { pod.Spec.SchedulerName, pod.Spec.NodeName = "volcano", "n" })
	c.await(named, func(t assert.TestingT) { assert.EqualValues(t, 1, named.Status.Placed) })
	c.patch(named, `{"spec":{"namespaces":["another"]}}`)
	c.await(own, func(t assert.TestingT) { assert.EqualValues(t, 1, own.Status.Placed) })
	c.patch(named, `{"spec":{"namespaces":null}}`)
	c.await(named, func(t assert.TestingT) { assert.EqualValues(t, 1, named.Status.Placed) })
}
