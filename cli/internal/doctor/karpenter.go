package doctor

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/api/v1alpha1"
	"github.com/kerf-sh/kerf/internal/autoscalers"
)

const nodePoolLabel = "karpenter.sh/nodepool"

type nodePool struct {
	Metadata metav1.ObjectMeta
	Spec     struct {
		Template struct {
			Spec struct{ StartupTaints []corev1.Taint }
		}
	}
}

func (p nodePool) hasStartupTaint() bool {
	return slices.ContainsFunc(p.Spec.Template.Spec.StartupTaints, autoscalers.IsStartup)
}

type nodeOverlay struct {
	Metadata metav1.ObjectMeta
	Spec     struct {
		Requirements []corev1.NodeSelectorRequirement
		Capacity     corev1.ResourceList
	}
	Status struct{ Conditions []metav1.Condition }
}

// describes reports whether the overlay gives such a node the capacity of its cards. It may also name labels that the type does not state.
func (o nodeOverlay) describes(blank *corev1.Node) bool {
	stated := slices.DeleteFunc(slices.Clone(o.Spec.Requirements), func(r corev1.NodeSelectorRequirement) bool { return !metav1.HasLabel(blank.ObjectMeta, r.Key) })
	selects, _ := nodeaffinity.NewLazyErrorNodeSelector(&corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: stated}}}).Match(blank)
	return (selects || len(stated) == 0) && !slices.ContainsFunc(autoscalers.Resources(), func(name corev1.ResourceName) bool {
		return !o.Spec.Capacity[name].Equal(blank.Status.Allocatable[name])
	})
}

func (e *examination) checkKarpenter(ctx context.Context, types []v1alpha1.NodeType, pools []nodePool) {
	if len(types) == 0 {
		return
	}
	overlays, err := listOf[nodeOverlay](ctx, e, "/apis/karpenter.sh/v1alpha1", "nodeoverlays", metav1.ListOptions{})
	if err != nil {
		e.warnUnread("Karpenter's NodeOverlays", err)
		return
	}
	var untold, unheeded, untainted []string
	for i := range types {
		blank, err := autoscalers.Blank(&types[i].Spec)
		if err != nil {
			continue // checkNodeTypes reports it.
		}
		if at := slices.IndexFunc(overlays, func(o nodeOverlay) bool { return o.describes(blank) }); at < 0 {
			untold = append(untold, types[i].Name)
		} else if !meta.IsStatusConditionTrue(overlays[at].Status.Conditions, "Ready") {
			unheeded = append(unheeded, overlays[at].Metadata.Name)
		}
	}
	for _, pool := range pools {
		hasCards := slices.ContainsFunc(e.snapshot.Nodes, func(node *corev1.Node) bool {
			return node.Labels[nodePoolLabel] == pool.Metadata.Name && node.Annotations[api.AnnotationCards] != ""
		})
		if !pool.hasStartupTaint() && (hasCards || !slices.ContainsFunc(pools, nodePool.hasStartupTaint)) {
			untainted = append(untainted, pool.Metadata.Name)
		}
	}
	e.recordAll(Problem, untold, "Karpenter has no NodeOverlay with the capacity of these NodeTypes", describeType)
	e.recordAll(Problem, unheeded, "Karpenter has not accepted these NodeOverlays",
		"Turn on its feature gate NodeOverlay=true. If that is on, `kubectl describe nodeoverlay` says what is wrong.")
	e.recordAll(Warning, untainted, "NodePools lack Kerf's startup taint, so a new node with cards may be given up, or bought twice",
		"Add "+api.StartupTaint+", with the effect NoSchedule, to the startupTaints of those that have cards.")
}
