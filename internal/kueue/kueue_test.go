package kueue

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/kerf-sh/kerf/api"
)

func TestTheShippedConfigurationIsTheOneThatIsLookedFor(t *testing.T) {
	shipped, err := os.ReadFile("../../docs/how-to/kueue/configuration.yaml")
	require.NoError(t, err)
	lacking := func(text string) []string {
		inputs, err := Untransformed([]byte(text))
		require.NoError(t, err)
		return inputs
	}
	assert.Empty(t, lacking(string(shipped)))
	assert.Empty(t, lacking("\uFEFFkind: Configuration\r\n"+strings.NewReplacer("\n", "\r\n", "1Mi", "1048576").Replace(string(shipped))))
	assert.Equal(t, []string{"kerf.sh/vgpu-memory"}, lacking(strings.Replace(string(shipped), "1Mi", "1M", 1)))
	assert.Len(t, lacking("kind: Configuration"), 4)
}

// Later releases of Kueue refuse a negative overhead.
func TestMemoryInBytesIsReplacedAndNotSubtracted(t *testing.T) {
	totals := Totals(&corev1.Pod{}, []api.Request{{Cards: 2, MemoryMiB: 4096}}, 0)
	for written, expected := range map[string]map[corev1.ResourceName]string{
		"4096": {api.ResourceNumber: "2", api.ResourceMemory: "4096"},
		"4Gi":  {api.ResourceNumber: "2", ResourceMemoryMultiplier: "0", ResourceMemoryTotal: "8Gi"},
	} {
		got := map[corev1.ResourceName]string{}
		for name, amount := range Overhead(corev1.ResourceList{api.ResourceMemory: resource.MustParse(written)}, totals) {
			got[name] = amount.String()
		}
		assert.Equal(t, expected, got)
	}
}
