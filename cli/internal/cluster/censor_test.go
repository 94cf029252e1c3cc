package cluster_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/cli/internal/clustertest"
)

func TestATenantsMessagesLoseOnlyTheNamesOfOthers(t *testing.T) {
	const same = ""
	for message, want := range map[string]string{
		"some room is being held for pod rival/train.v2-0; more":      "some room is being held for another namespace's pod; more",
		"preempted by pod deleted-namespace/a":                        "preempted by another namespace's pod",
		"some room is being held for the replacement of gone/a":       "some room is being held for the replacement of another namespace's pod",
		"the card is in use by rival/a.":                              "the card is in use by another namespace's pod.",
		"some room is being held for pods that group big has to make": "some room is being held for pods that another group has to make",
		"1 node is of no use until group big has started":             "1 node is of no use until another group has started",
		"reclaimed by queue namespace:rival, for group big":           "reclaimed by another queue, for another group",
		"until group gone/big has started":                            "until another group has started",
		"reclaimed by queue speech, for pod rival/a":                  "reclaimed by another queue, for another namespace's pod",

		"preempted by pod team/a":                                   same,
		"1 of the 2 members that group gang needs exist":            same,
		"queue vision is limited to 8 GiB of kerf.sh/vgpu-memory":   same,
		"group team/gang gave up":                                   same,
		"queue namespace:team is limited":                           same,
		"0/5 nodes fit; it must join its group in example/rack=one": same,
		"it must join its task group workers in one zone":           same,
		"put the label kerf.sh/queue on the pod":                    same,
		"needs the label kerf.sh/pod-group or a controller":         same,
	} {
		c := clustertest.New()
		c.Snapshot().Namespaces = []*corev1.Namespace{{ObjectMeta: metav1.ObjectMeta{Name: "rival"}}}
		c.Group("gang", 2).Status.Message = message
		pod := c.Pod("waiter", "").Label(api.LabelQueue, "vision").Told(api.ReasonUnschedulable, message)
		if want == same {
			want = message
		}
		own := c.Snapshot().Within("team")
		assert.Equal(t, want, own.Pods[0].Status.Conditions[0].Message)
		assert.Equal(t, want, own.Groups[0].Status.Message)
		assert.Equal(t, message, pod.Status.Conditions[0].Message, "the whole snapshot has changed")
	}
}
