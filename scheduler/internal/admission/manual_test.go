package admission_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/kerf-sh/kerf/internal/testbed/manual"
	"github.com/kerf-sh/kerf/internal/testbed/user"
)

func TestTheManualsManifestsAreAdmitted(t *testing.T) {
	const root = "../../.."
	// Other projects define these, and the webhook does not read them.
	unserved := []string{"MachineConfig", "NodePool"}
	require.NoError(t, plane.InstallCRDs(root+"/test/compat/testdata/crds/operators.yaml"))
	manifests, _ := manual.Examples(t, root)
	for where, stream := range manifests {
		t.Run(where, func(t *testing.T) {
			u := user.New(t, cluster)
			for manifest := range strings.SplitSeq(stream, "\n---\n") {
				var object metav1.TypeMeta
				require.NoError(t, yaml.Unmarshal([]byte(manifest), &object))
				if slices.Contains(unserved, object.Kind) {
					continue
				}
				// A dry run passes through all validation and admission, and lets two pages use one name.
				_, err := u.Submit(manifest, client.DryRunAll)
				require.NoError(t, err)
				// The cluster has no cards, of which a Queue's quotas are rightly warned.
				if warnings := u.Warnings(); object.Kind != "Queue" {
					assert.Empty(t, warnings)
				}
			}
		})
	}
}
