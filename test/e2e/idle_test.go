//go:build e2e

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kerf-sh/kerf/api"
)

// The monitor's report passes the chart's policy only if a real kubelet's token names the node.
func TestAPodThatLeavesItsCardUnusedIsEvicted(t *testing.T) {
	restoreLater(t)
	upgrade(t, "monitor.extraArgs={--idle-report-interval=2s,--sample-interval=200ms}")
	kubectl(t, `{"apiVersion": "kerf.sh/v1alpha1", "kind": "Queue", "metadata": {"name": "strict"}, "spec": {"idle": {"afterSeconds": 2, "action": "Evict"}}}`, "create", "-f-")
	t.Cleanup(func() { kubectl(t, "", "delete", "queues.kerf.sh", "strict") })
	forgotten := pod("forgotten", app("main", "1Gi"))
	forgotten.Labels = map[string]string{api.LabelQueue: "strict"}
	newSpace(t).create(forgotten)
	eventually(t, func(c *assert.CollectT) {
		reasons := kubectl(c, "", "get", "events", "--all-namespaces", "--field-selector=involvedObject.name=forgotten", "--output=jsonpath={.items[*].reason}")
		assert.Contains(c, reasons, api.ReasonIdleSoon)
		assert.Contains(c, reasons, api.ReasonEvictedAsIdle)
	})
}
