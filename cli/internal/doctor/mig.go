package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kerf-sh/kerf/api"
)

// NVIDIA's MIG manager applies the layout that migConfigLabel names, and reports how that went in migStateLabel.
// The GPU Operator runs it where migManagerLabel is true, and leaves the three behind when it is turned off.
const (
	migConfigLabel  = "nvidia.com/mig.config"
	migStateLabel   = "nvidia.com/mig.config.state"
	migManagerLabel = "nvidia.com/gpu.deploy.mig-manager"

	migManagerFix = "Turn it off with the GPU Operator's migManager.enabled=false, or for one node with the label " + migManagerLabel + "=false. " +
		"Or leave the layout to it, and set the pool's mig to existing."
)

// checkMIG finds the layouts that have two owners, and the places that are closed for another reason.
func (e *examination) checkMIG(context.Context) string {
	var managed, labelled, foreign, closed []string
	for _, node := range e.snapshot.Nodes {
		inventory, _ := api.InventoryOf(node) // The device-plugin check reports an error.
		for _, card := range inventory.MIGCards {
			for _, place := range card.Closed {
				subject := fmt.Sprintf("%s card %d at slice %d", node.Name, card.Index, place.Start)
				if place.Reason == api.ClosedByAnotherOwner {
					foreign = append(foreign, subject)
				} else {
					closed = append(closed, subject+" ("+place.Reason+")")
				}
			}
		}
		switch {
		case !inventory.CutsMIG:
		case e.runsMIGManager(node):
			managed = append(managed, node.Name)
		case node.Labels[migStateLabel] != "" && node.Labels[migManagerLabel] != "false":
			labelled = append(labelled, fmt.Sprintf("%s (%s=%s)", node.Name, migConfigLabel, node.Labels[migConfigLabel]))
		}
	}
	e.recordAll(Problem, managed, "both Kerf and NVIDIA's MIG manager own the layout of the cards on", migManagerFix)
	e.recordAll(Warning, labelled, "NVIDIA's MIG manager has applied a layout to nodes whose cards Kerf cuts",
		"If it is gone for good, remove the label "+migStateLabel+". If not: "+migManagerFix)
	e.recordAll(Problem, foreign, "cards that Kerf cuts have instances of another owner, whose places take no pods",
		"Kerf never destroys them. Stop whatever made them, and remove them with `nvidia-smi mig -dci` and `-dgi`. Or set the pool's mig to existing.")
	e.recordAll(Warning, closed, "places on cards in MIG mode are closed to new pods", "The device plugin tries each again after every probe, and opens it once the cause has gone.")
	return "no layout has two owners, and no place is closed"
}

func (e *examination) runsMIGManager(node *corev1.Node) bool {
	return slices.ContainsFunc(e.snapshot.Pods, func(pod *corev1.Pod) bool {
		return pod.Spec.NodeName == node.Name && !api.Finished(pod) && strings.Contains(pod.Name, "nvidia-mig-manager")
	})
}

// competesForInstances reports whether the resource offers MIG instances of a node where Kerf grants them too.
func competesForInstances(name corev1.ResourceName, node *corev1.Node) bool {
	if !strings.HasPrefix(string(name), "nvidia.com/mig-") {
		return false
	}
	inventory, _ := api.InventoryOf(node)
	return len(inventory.MIGCards) > 0
}
