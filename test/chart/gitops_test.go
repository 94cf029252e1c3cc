package chart

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kerf-sh/kerf/internal/testbed/controlplane"
)

func TestASyncLeavesWhatKerfWritesAndShowsNoDrift(t *testing.T) {
	in := emptyCluster(t, controlplane.Options{})
	kubectl := func(stdin string, args ...string) string { return in.must(t, "kubectl", stdin, args...) }
	rendered := func() string {
		return in.must(t, "helm", "", "template", "kerf", chartDir, "--namespace=kerf-system", "--include-crds", "--no-hooks")
	}
	kubectl("", "create", "namespace", "kerf-system")
	kubectl(rendered(), "apply", "--server-side", "-f-")

	const value = "d3JpdHRlbg=="
	data := `[{"op": "add", "path": "/data", "value": {"key": "` + value + `"}}]`
	bundle := `[{"op": "add", "path": "/webhooks/0/clientConfig/caBundle", "value": "` + value + `"}]`
	written := map[string]string{
		"secret/kerf-webhook": data, "configmap/kerf-moves": data,
		"mutatingwebhookconfiguration/kerf-webhook": bundle, "validatingwebhookconfiguration/kerf-webhook": bundle,
	}
	for object, patch := range written {
		kubectl("", "patch", "--namespace=kerf-system", object, "--type=json", "--patch="+patch)
	}

	assert.Empty(t, kubectl(rendered(), "diff", "--server-side", "-f-"))
	kubectl(rendered(), "apply", "--server-side", "-f-")
	for object := range written {
		assert.Contains(t, kubectl("", "get", "--namespace=kerf-system", object, "--output=json"), value, object)
	}
}
