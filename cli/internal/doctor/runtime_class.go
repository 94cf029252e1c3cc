package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	nodev1 "k8s.io/api/node/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kerf-sh/kerf/cli/internal/cluster"
	"github.com/kerf-sh/kerf/cli/internal/overview"
	"github.com/kerf-sh/kerf/internal/pools"
)

func (e *examination) checkRuntimeClass(ctx context.Context) string {
	const value = "the chart value admission.runtimeClassName"
	switch {
	case e.trialLacksRuntimeClass():
		e.record(Problem, "pods that ask for a card are refused: "+cluster.Cause(e.trialErr), "Create that RuntimeClass, or correct "+value+". With handOver: auto it can be empty.")
		return ""
	case e.trialErr != nil:
		e.record(Skipped, "the trial pod was not accepted", "See the webhook check.")
		return ""
	case e.trial.Spec.RuntimeClassName != nil:
		return fmt.Sprintf("pods that ask for a card get the RuntimeClass %s, which exists", *e.trial.Spec.RuntimeClassName)
	case e.overview.Simulated && !slices.ContainsFunc(e.overview.Nodes, func(n *overview.Node) bool { return !n.Simulated && len(n.Cards) > 0 }):
		return "simulated cards need none"
	}
	classes, err := e.client.Kube.NodeV1().RuntimeClasses().List(ctx, metav1.ListOptions{})
	if err != nil {
		e.skip("cannot list runtime classes: " + cluster.Cause(err))
		return ""
	}
	i := slices.IndexFunc(classes.Items, func(class nodev1.RuntimeClass) bool { return strings.HasPrefix(class.Handler, "nvidia") })
	if i < 0 {
		return "none is set and none of NVIDIA's exists, so pods use the nodes' default runtime"
	}
	if err := e.snapshot.Require("whether any node needs one", cluster.Nodes); err != nil {
		e.skip(err.Error())
		return ""
	}
	nodes, err := e.nodesThatNeedNVIDIAsRuntime(ctx)
	if err != nil {
		e.warnUnread("the device plugin's settings", err)
	}
	class := classes.Items[i].Name
	e.recordAll(Warning, nodes, fmt.Sprintf("the RuntimeClass %s exists, but pods are not given it, and these nodes' handOver needs NVIDIA's runtime", class),
		fmt.Sprintf("Unless that is their default runtime, set handOver to auto, or %s to %s.", value, class))
	return "none is set, and no node is set to a handOver that needs one"
}

// nodesThatNeedNVIDIAsRuntime reads the settings that the chart gives the device plugin.
func (e *examination) nodesThatNeedNVIDIAsRuntime(ctx context.Context) (nodes []string, err error) {
	for _, set := range e.daemonSetsOf(devicePlugin) {
		for _, volume := range set.Spec.Template.Spec.Volumes {
			if volume.Name != "config" || volume.ConfigMap == nil {
				continue
			}
			object, err := e.client.Kube.CoreV1().ConfigMaps(set.Namespace).Get(ctx, volume.ConfigMap.Name, metav1.GetOptions{})
			if err != nil {
				return nil, err
			}
			config, err := pools.Parse([]byte(object.Data["config.yaml"]))
			if err != nil {
				return nil, err
			}
			for _, node := range e.overview.Nodes {
				_, settings := config.For(cluster.Find(e.snapshot.Nodes, "", node.Name).Labels)
				if len(node.Cards) > 0 && (settings.HandOver == pools.Env || settings.HandOver == pools.VolumeMounts) {
					nodes = append(nodes, fmt.Sprintf("%s (%s)", node.Name, settings.HandOver))
				}
			}
		}
	}
	return nodes, e.daemonSetsErr
}
