//go:build e2e

package autoscaling

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kerf-sh/kerf/internal/testbed/webhook"
)

// checkRights needs a node and a stand-in. The other steps show that the policy lets the scheduler do its work.
func (s *site) checkRights(t *testing.T, node, standIn string) {
	for _, c := range []struct {
		refusal, stdin string
		args           []string
	}{
		{"only the autoscalers' marks", "", []string{"label", "node", node, "pool=other"}},
		{"only the autoscalers' marks", "", []string{"annotate", "node", node, "kerf.sh/cordoned-cards=0"}},
		{"only the autoscalers' marks", "", []string{"taint", "node", node, "nvidia.com/gpu-"}},
		{"only stand-in pods", "", []string{"run", "other", "--image=none"}},
		{"only stand-in pods", "", []string{"run", "kerf-stand-in-runs", "--image=none"}},
		{"never runs", `{"apiVersion": "v1", "kind": "Binding", "metadata": {"name": "` + standIn + `"}, "target": {"name": "` + node + `"}}`,
			[]string{"create", "--filename=-", "--raw=/api/v1/namespaces/" + webhook.Namespace + "/pods/" + standIn + "/binding"}},
	} {
		_, err := s.cluster.Kubectl(t.Context(), c.stdin, append(c.args, "--as="+webhook.SchedulerUser, "--namespace="+webhook.Namespace)...)
		assert.ErrorContains(t, err, c.refusal, c.args)
	}
}
