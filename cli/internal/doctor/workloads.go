package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	schedulinghelper "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/kerf-sh/kerf/cli/internal/output"
	"github.com/kerf-sh/kerf/cli/internal/overview"
	"github.com/kerf-sh/kerf/internal/units"
)

// The parts of Kerf, as their pods are labelled.
const (
	devicePlugin = "device-plugin"
	monitor      = "monitor"
	scheduler    = "scheduler"
)

const creationFix = "Lift what refuses them. The device plugin and the monitor need the label pod-security.kubernetes.io/enforce=privileged on their namespace, " +
	"and a ResourceQuota there must have room for the pods and their priority class."

// workloads are what runs Kerf's pods, and the latest warning about each object in their namespaces.
type workloads struct {
	daemonSets                    []appsv1.DaemonSet
	deployments                   []appsv1.Deployment
	daemonSetsErr, deploymentsErr error
	warnings                      map[types.UID]corev1.Event
}

func (e *examination) readWorkloads(ctx context.Context) {
	kerf, apps := metav1.ListOptions{LabelSelector: overview.LabelName + "=kerf"}, e.client.Kube.AppsV1()
	namespaces := map[string]bool{}
	daemonSets, err := apps.DaemonSets("").List(ctx, kerf)
	if e.daemonSetsErr = err; err == nil {
		e.daemonSets = daemonSets.Items
	}
	deployments, err := apps.Deployments("").List(ctx, kerf)
	if e.deploymentsErr = err; err == nil {
		e.deployments = deployments.Items
	}
	for _, set := range e.daemonSets {
		namespaces[set.Namespace] = true
	}
	for _, pod := range slices.Concat(e.podsOf(devicePlugin), e.podsOf(monitor), e.podsOf(scheduler)) {
		namespaces[pod.Namespace] = true
	}
	e.warnings = map[types.UID]corev1.Event{}
	for namespace := range namespaces {
		events, err := e.client.Kube.CoreV1().Events(namespace).List(ctx, metav1.ListOptions{FieldSelector: "type=" + corev1.EventTypeWarning})
		if err != nil {
			continue // They only add detail.
		}
		for _, event := range events.Items {
			if !event.LastTimestamp.Time.Before(e.warnings[event.InvolvedObject.UID].LastTimestamp.Time) {
				e.warnings[event.InvolvedObject.UID] = event
			}
		}
	}
}

func (e *examination) lastWarning(object metav1.Object) string {
	if event, ok := e.warnings[object.GetUID()]; ok {
		return event.Reason + ": " + event.Message
	}
	return ""
}

func (e *examination) daemonSetsOf(component string) []appsv1.DaemonSet {
	return slices.DeleteFunc(slices.Clone(e.daemonSets), func(set appsv1.DaemonSet) bool { return overview.Component(&set) != component })
}

// recordDaemonSets says why the component has no pod on nodes that should have one.
func (e *examination) recordDaemonSets(component string) {
	if e.daemonSetsErr != nil {
		e.warnUnread("DaemonSets", e.daemonSetsErr)
	}
	for _, set := range e.daemonSetsOf(component) {
		name := fmt.Sprintf("the DaemonSet %s/%s", set.Namespace, set.Name)
		var obstacles []string
		for _, node := range e.snapshot.Nodes {
			obstacles = append(obstacles, obstacleTo(&set.Spec.Template.Spec, node))
		}
		missing := int(set.Status.DesiredNumberScheduled - set.Status.CurrentNumberScheduled)
		switch obstacles = slices.Compact(slices.Sorted(slices.Values(obstacles))); {
		case len(obstacles) > 0 && obstacles[0] != "":
			e.record(Problem, fmt.Sprintf("%s runs on no node: each one %s", name, strings.Join(obstacles, ", or ")),
				"Label the nodes that have cards to match, or change the chart values nodes.nodeSelector, nodes.tolerations or the affinity.")
		case missing > 0 && e.warnings[set.UID].Reason == "FailedCreate":
			e.record(Problem, fmt.Sprintf("%s cannot create %s: %s", name, units.Count(missing, "pod"), e.warnings[set.UID].Message), creationFix)
		case missing > 0:
			e.record(Warning, fmt.Sprintf("%s has yet to create %s", name, units.Count(missing, "pod")), "If that lasts, `kubectl describe daemonset` says why.")
		}
	}
}

// obstacleTo says what keeps a DaemonSet's pods off the node, or returns "".
func obstacleTo(spec *corev1.PodSpec, node *corev1.Node) string {
	if !labels.SelectorFromSet(spec.NodeSelector).Matches(labels.Set(node.Labels)) {
		return "does not match its node selector " + labels.Set(spec.NodeSelector).String()
	}
	if matches, _ := nodeaffinity.GetRequiredNodeAffinity(&corev1.Pod{Spec: *spec}).Match(node); !matches {
		return "does not match its node affinity"
	}
	// Kubernetes's own taints pass, or are tolerated for every DaemonSet.
	lasting := func(taint *corev1.Taint) bool {
		return taint.Effect != corev1.TaintEffectPreferNoSchedule && !strings.HasPrefix(taint.Key, "node.kubernetes.io/")
	}
	if taint, ok := schedulinghelper.FindMatchingUntoleratedTaint(logr.Discard(), node.Spec.Taints, spec.Tolerations, lasting, true); ok {
		return "has the taint " + taint.ToString()
	}
	return ""
}

// whyNoPlugin says in brackets what keeps the device plugin off the node, if that is known.
func (e *examination) whyNoPlugin(node *corev1.Node) string {
	var obstacles []string
	for _, set := range e.daemonSetsOf(devicePlugin) {
		obstacles = append(obstacles, obstacleTo(&set.Spec.Template.Spec, node))
	}
	if len(obstacles) == 0 || slices.Contains(obstacles, "") {
		return ""
	}
	return " (it " + output.Some(obstacles) + ")"
}

func (e *examination) recordDeployments(component string) {
	if e.deploymentsErr != nil {
		e.warnUnread("Deployments", e.deploymentsErr)
	}
	for _, deployment := range e.deployments {
		for _, condition := range deployment.Status.Conditions {
			if overview.Component(&deployment) == component && condition.Type == appsv1.DeploymentReplicaFailure && condition.Status == corev1.ConditionTrue {
				e.record(Problem, fmt.Sprintf("the Deployment %s/%s cannot create its pods: %s",
					deployment.Namespace, deployment.Name, cmp.Or(condition.Message, condition.Reason)), creationFix)
			}
		}
	}
}

func (e *examination) checkMonitor(context.Context) string {
	e.recordDaemonSets(monitor)
	e.recordUnready(monitor)
	if pods := e.podsOf(monitor); len(pods) > 0 {
		return "it is ready on " + units.Count(len(pods), "node")
	}
	return "it has no pod in the cluster"
}
