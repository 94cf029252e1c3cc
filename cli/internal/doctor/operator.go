package doctor

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kerf-sh/kerf/cli/internal/cluster"
)

const operatorPluginLabel = "nvidia.com/gpu.deploy.device-plugin"

// operatorFix avoids the label, as only the cluster-wide setting also turns off the validator's wait for nvidia.com/gpu.
const operatorFix = "set devicePlugin.enabled=false in its values, which holds for every node."

// checkOperator finds Kerf's nodes where a label keeps the GPU Operator's device plugin off, while its validator still waits for it.
func (e *examination) checkOperator(ctx context.Context) string {
	const well = "no label of Kerf's nodes makes the GPU Operator's validator fail"
	var labelled []string
	for _, node := range e.overview.Nodes {
		labels := cluster.Find(e.snapshot.Nodes, "", node.Name).Labels
		if labels[operatorPluginLabel] == "false" && labels["nvidia.com/gpu.deploy.operator-validator"] != "false" {
			labelled = append(labelled, node.Name)
		}
	}
	if len(labelled) == 0 {
		return well
	}
	switch enabled, err := e.operatorPluginEnabled(ctx); {
	case err != nil:
		e.warnUnread("the GPU Operator's ClusterPolicies", err)
	case enabled:
		e.recordAll(Problem, labelled, "the GPU Operator's validator keeps failing, and holds up driver upgrades, on nodes labelled "+operatorPluginLabel+"=false",
			"Turn the Operator's device plugin off: "+operatorFix)
	}
	return well
}

func (e *examination) operatorPluginEnabled(ctx context.Context) (bool, error) {
	type policy struct {
		Spec struct{ DevicePlugin struct{ Enabled *bool } }
	}
	policies, err := listOf[policy](ctx, e, "/apis/nvidia.com/v1", "clusterpolicies", metav1.ListOptions{})
	return slices.ContainsFunc(policies, func(p policy) bool { return p.Spec.DevicePlugin.Enabled == nil || *p.Spec.DevicePlugin.Enabled }), err
}
