package tenancy

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kerf-sh/kerf/allocator"
	"github.com/kerf-sh/kerf/api"
)

func TestAnAnnotationThatCannotBeReadAllowsNothingAndSaysSo(t *testing.T) {
	rights, err := RightsOf(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{
		api.AnnotationTrusted: "yes", api.AnnotationPriorityClasses: " high , a b,",
	}}})
	assert.Equal(t, Rights{Classes: []string{"high"}}, rights)
	assert.ErrorContains(t, err, `kerf.sh/trusted is "yes"`)
	assert.ErrorContains(t, err, `has "a b"`)
}

func TestAnyoneMayHaveTheDefaultPriorityOrALowerOne(t *testing.T) {
	p := New(Options{Restrict: true})
	p.SetClasses([]*schedulingv1.PriorityClass{{Value: 100, GlobalDefault: true}, {Value: 5}})
	for priority, allowed := range map[int32]bool{-1: true, 100: true, 101: false} {
		pod := allocator.Pod{Priority: priority}
		assert.Equal(t, allowed, p.Pod(&pod, "some") == nil, priority)
		assert.Equal(t, min(priority, 100), pod.Priority)
	}
}

func TestTryPreemptLendsNoClassTheRightToPreempt(t *testing.T) {
	p := New(Options{Restrict: true})
	p.SetRights("team", Rights{Classes: []string{"patient"}})
	for class, want := range map[*schedulingv1.PriorityClass]*allocator.EvictionRight{
		nil: nil,
		{ObjectMeta: metav1.ObjectMeta{Name: "patient"}, Value: 9, PreemptionPolicy: new(corev1.PreemptNever)}: new(allocator.MayNotEvict),
	} {
		group := allocator.Group{Eviction: new(allocator.MayPreempt)}
		p.Group(&group, "team", class)
		assert.Equal(t, allocator.Group{Eviction: want}, group)
	}
}
