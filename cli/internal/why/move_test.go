package why

import (
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/cli/internal/clustertest"
)

func TestAPodLearnsWhetherMovingWouldHelpAndWhatToMark(t *testing.T) {
	for annotation, want := range map[string]string{
		"":      "  kubectl annotate pod -n team web kerf.sh/movable=true",
		"true":  "Moving 1 movable pod would make room: team/web to other cards of n1.",
		"false": "",
	} {
		c := clustertest.New()
		c.Node("n1", 40, 40)
		c.Pod("bare", "vgpu-number=1 vgpu-memory=1024").On("n1", 0)
		web := c.Pod("web", "vgpu-number=1 vgpu-memory=4096").On("n1", 1)
		if web.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: "web", Controller: new(true)}}; annotation != "" {
			web.Annotate(api.AnnotationMovable, annotation)
		}
		pod := c.Pod("p", "vgpu-number=1")
		for _, reason := range []string{api.ReasonUnschedulable, api.ReasonNoRoom} {
			pod.Told(reason, "no room")
			if _, help := explain(t, c, "p"); want == "" {
				assert.NotContains(t, help, "Moving", reason)
			} else {
				assert.Contains(t, help, want, reason)
			}
		}
	}
}
