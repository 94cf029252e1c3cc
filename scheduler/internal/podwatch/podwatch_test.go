package podwatch

import (
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kerf-sh/kerf/api"
)

func TestAMembersSuccessIsToldEvenIfItsPodIsDeletedAtOnce(t *testing.T) {
	var rung bool
	w := &Watch{source: source{movableQueues: new(atomic.Bool)}, onChange: func() { rung = true }, synced: make(chan struct{})}
	events := (*store)(w)
	require.NoError(t, events.Replace(nil, "1"))
	w.Changes()

	grant := api.Grant{PodUID: "uid", Node: "n", Queue: "q", Group: "g"}
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{UID: "uid", Annotations: map[string]string{api.AnnotationGrant: grant.Encode()}},
		Spec:       corev1.PodSpec{NodeName: "n"},
		Status:     corev1.PodStatus{Phase: corev1.PodSucceeded},
	}
	require.NoError(t, events.Update(pod))
	require.NoError(t, events.Delete(pod))

	rung = false
	first, _ := w.Changes()
	require.NotNil(t, first["uid"])
	require.True(t, first["uid"].Allocation.Succeeded)
	require.True(t, rung, "nothing else may come to wake the reader")
	second, _ := w.Changes()
	require.Equal(t, map[types.UID]*Digest{"uid": nil}, second)
}
