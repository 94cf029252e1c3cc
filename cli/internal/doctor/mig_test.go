package doctor

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/cli/internal/overview"
)

func TestTwoOwnersOfOneLayoutAreFound(t *testing.T) {
	manager := func(p patient) { p.Pod("nvidia-mig-manager-x7k2p", "").Spec.NodeName = "n" }
	labels := func(labels map[string]string) func(patient) { return func(p patient) { p.node.Labels = labels } }
	for name, test := range map[string]struct {
		fixed   bool
		closed  string
		spoil   func(patient)
		status  Status
		message string
	}{
		"one owner":                   {},
		"a MIG manager":               {spoil: manager, status: Problem, message: "both Kerf and NVIDIA's MIG manager"},
		"a MIG manager that owns it":  {fixed: true, spoil: manager},
		"its labels":                  {spoil: labels(map[string]string{migStateLabel: "success", migConfigLabel: "all-disabled"}), status: Warning, message: "n (nvidia.com/mig.config=all-disabled)"},
		"its labels, and turned off":  {spoil: labels(map[string]string{migStateLabel: "success", migManagerLabel: "false"})},
		"a stranger's instance":       {closed: api.ClosedByAnotherOwner, status: Problem, message: "another owner, whose places take no pods: n card 1 at slice 2"},
		"an instance that is stuck":   {closed: "it is in use", status: Warning, message: "n card 1 at slice 2 (it is in use)"},
		"another plugin has them too": {fixed: true, spoil: func(p patient) { p.node.Status.Allocatable["nvidia.com/mig-1g.5gb"] = resource.MustParse("7") }, status: Problem, message: "n (nvidia.com/mig-1g.5gb)"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPatient()
			inventory, err := api.InventoryOf(p.node)
			require.NoError(t, err)
			card := api.MIGCard{UUID: "GPU-mig", Index: 1, MemoryMiB: 40960, Healthy: true, Fixed: test.fixed}
			if test.closed != "" {
				card.Closed = []api.ClosedPlace{{Start: 2, Size: 2, Reason: test.closed}}
			}
			inventory.MIGCards, inventory.CutsMIG = []api.MIGCard{card}, !test.fixed
			if p.node.Annotations[api.AnnotationCards] = inventory.Encode(); test.spoil != nil {
				test.spoil(p)
			}
			e := &examination{snapshot: p.Snapshot(), overview: overview.Of(p.Snapshot())}
			e.checkMIG(t.Context())
			e.checkCompetitors(t.Context())
			if test.message == "" {
				require.Empty(t, e.findings)
				return
			}
			require.Len(t, e.findings, 1)
			assert.Equal(t, test.status, e.findings[0].Status)
			assert.Contains(t, e.findings[0].Message, test.message)
		})
	}
}
