package integration

import (
	"testing"

	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kerf-sh/kerf/api"
)

// newMovingCluster moves pods at once, and has a record of moves of its own.
func newMovingCluster(t *testing.T) *cluster {
	c := newCluster(t)
	c.scheduler.Kill()
	c.flags = []string{"--consolidate-after=0", "--leader-elect-namespace=" + c.namespace}
	c.startScheduler()
	return c
}

func movableUnder(apiVersion, kind, name string, uid types.UID) podOption {
	return func(pod *corev1.Pod) {
		pod.Annotations[api.AnnotationMovable], pod.Annotations[api.AnnotationPolicy] = "true", "first-fit"
		pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: apiVersion, Kind: kind, Name: name, UID: uid, Controller: new(true)}}
	}
}

func TestAMoveKeepsThePodsRulesAndItsRoomOutlivesTheScheduler(t *testing.T) {
	c := newMovingCluster(t)
	c.node("a", cards(16))
	c.node("b", cards(8), taint(corev1.TaintEffectNoSchedule))
	c.node("c", cards(12))
	c.node("d", cards(8))
	c.seesNodes("a", "c", "d")
	c.bound(c.pod("foe", 1, label("app", "foe"), onNode("c")))
	options := []podOption{movableUnder("apps/v1", "StatefulSet", "db", "db"), avoids("foe")}
	moved := c.pod("db-0", 8, options...)
	require.Equal(t, "a", c.bound(moved).Node)

	large := c.pod("large", 16)
	c.awaitEvent(moved, "Moved: moved to make room for pod "+c.namespace+"/large; room on d is being held")
	c.waits(large, api.ReasonPreempting, "waiting for pods to leave a")
	c.scheduler.Kill()
	c.remove(moved)
	jumper := c.pod("jumper", 8, onNode("d"), inNamespace(c.newNamespace(nil)))
	c.startScheduler()
	require.Equal(t, "a", c.bound(large).Node)
	c.waits(jumper, api.ReasonUnschedulable, "some room is being held for the replacement of pod "+c.namespace+"/db-0")
	require.Equal(t, "d", c.bound(c.pod("db-0", 8, options...)).Node)
}

func TestAPodThatWouldNotBeMadeAgainStaysAndIsToldWhy(t *testing.T) {
	c := newMovingCluster(t)
	c.node("a", cards(16))
	c.node("b", cards(8))
	c.seesNodes("a", "b")
	job := &batchv1.Job{ObjectMeta: metav1.ObjectMeta{Name: "once"}, Spec: batchv1.JobSpec{
		BackoffLimit: new(int32(0)),
		Template:     corev1.PodTemplateSpec{Spec: corev1.PodSpec{RestartPolicy: corev1.RestartPolicyNever, Containers: []corev1.Container{container("main", 8)}}},
	}}
	c.create(job)
	pod := c.pod("once-0", 8, movableUnder("batch/v1", "Job", job.Name, job.UID))
	c.bound(pod)
	large := c.pod("large", 16)
	c.awaitEvent(pod, "NotMoved: pod once-0 is not moved, since the Job once might not replace it: an eviction would pass its backoffLimit of 0")
	c.waits(large, api.ReasonUnschedulable, "")
	require.Empty(t, c.now([]*corev1.Pod{pod}, terminating))

	c.awaitEvent(c.pod("bare", 1, annotation(api.AnnotationMovable, "true")), "does nothing here: no controller would make it again")
	c.patch(pod, `{"metadata":{"annotations":{"kerf.sh/movable":"yes"}}}`)
	c.awaitEvent(pod, `annotation kerf.sh/movable is "yes"`)
}
