package doctor

import (
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/cli/internal/cluster"
	"github.com/kerf-sh/kerf/internal/units"
)

const listPodsFix = "Run `kerf doctor` as a user who may list every pod, to learn whether the device plugin runs."

// hasHardware reports whether NVIDIA's or Node Feature Discovery's labels say that the node has a card.
func hasHardware(node *corev1.Node) bool {
	labels := []string{
		"nvidia.com/gpu.present", "feature.node.kubernetes.io/pci-10de.present",
		"feature.node.kubernetes.io/pci-0300_10de.present", "feature.node.kubernetes.io/pci-0302_10de.present",
	}
	return slices.ContainsFunc(labels, func(label string) bool { return node.Labels[label] == "true" })
}

// checkDriver blames the driver only where a device plugin is at work. The device-plugin check names those that are not.
func (e *examination) checkDriver(ctx context.Context) string {
	working := e.pluginsByNode()
	var withCards int
	var silent, unserved []string
	for _, node := range e.snapshot.Nodes {
		works, hasPlugin := working[node.Name]
		switch inventory, err := api.InventoryOf(node); {
		case err != nil: // The device-plugin check reports it.
		case len(inventory.AllCards()) > 0:
			withCards++
		case len(inventory.Unsupported) > 0 || !hasHardware(node):
		case works, e.snapshot.Lacks(cluster.Pods):
			silent = append(silent, node.Name)
		case !hasPlugin:
			unserved = append(unserved, node.Name+e.whyNoPlugin(node))
		}
	}
	complaints := e.driverComplaints(ctx)
	for i, node := range silent {
		silent[i] += complaints[node]
	}
	if len(silent) > 0 && e.snapshot.Lacks(cluster.Pods) {
		e.recordAll(Skipped, silent, "nodes have NVIDIA hardware and publish no card, and you may not list the device plugin's pods", listPodsFix)
		return ""
	}
	e.recordAll(Problem, silent, "nodes have NVIDIA hardware, but the device plugin publishes no card", e.driverFix())
	e.recordAll(Warning, unserved, "nodes have NVIDIA hardware, but no device plugin of Kerf's",
		"If Kerf should have them, see the device-plugin check, or widen the chart values nodes.nodeSelector and nodes.tolerations.")
	if unsupported := e.recordUnsupported(withCards); withCards == 0 && len(silent) == 0 && !unsupported {
		e.recordNoCards(working, complaints)
	}
	if e.overview.Simulated {
		return fmt.Sprintf("cards are published on %s, and are simulated", units.Count(withCards, "node"))
	}
	return "the driver has listed the cards of " + units.Count(withCards, "node")
}

// pluginsByNode has an entry for each node with a pod of the device plugin, which is true if that is at work.
func (e *examination) pluginsByNode() map[string]bool {
	working := map[string]bool{}
	for _, pod := range e.podsOf(devicePlugin) {
		status, _ := e.classify(pod)
		working[pod.Spec.NodeName] = working[pod.Spec.NodeName] || status == OK
	}
	return working
}

func (e *examination) recordNoCards(working map[string]bool, complaints map[string]string) {
	const message = "no node has published a card"
	switch nodes := slices.Sorted(maps.Keys(complaints)); {
	case e.snapshot.Lacks(cluster.Pods):
		e.record(Problem, message, listPodsFix)
	case !slices.Contains(slices.Collect(maps.Values(working)), true):
		e.record(Problem, message+", as no device plugin is at work", "See the device-plugin check.")
	case len(nodes) > 0:
		e.record(Problem, message+", such as "+nodes[0]+complaints[nodes[0]], e.driverFix())
	default:
		e.record(Problem, message, e.driverFix())
	}
}

func (e *examination) driverFix() string {
	return "Install NVIDIA's driver, or wait for the GPU Operator to. The device plugin says where it has looked: " + e.logsOf(devicePlugin) +
		". The chart value nodes.driverRoot names another place; left empty, it searches the usual ones."
}

// driverComplaints returns, by node, what the device plugin said on finding no driver. It only adds detail, so it may be empty.
func (e *examination) driverComplaints(ctx context.Context) map[string]string {
	complaints := map[string]string{}
	if events, err := e.client.Kube.CoreV1().Events(metav1.NamespaceDefault).List(ctx, metav1.ListOptions{FieldSelector: "reason=NoGPUDriver"}); err == nil {
		for _, event := range events.Items {
			complaints[event.InvolvedObject.Name] = " (" + event.Message + ")"
		}
	}
	return complaints
}
