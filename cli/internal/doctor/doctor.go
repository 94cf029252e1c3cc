// Package doctor checks an install of Kerf, and reconciles grants, inventories and real use. It changes nothing.
package doctor

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/cli/internal/cluster"
	"github.com/kerf-sh/kerf/cli/internal/output"
	"github.com/kerf-sh/kerf/cli/internal/overview"
)

// An examination is one run of the checks.
type examination struct {
	client   *cluster.Client
	snapshot *cluster.Snapshot
	overview *overview.Overview
	// trial is what the API server made of the pod that tryPod sent, and trialErr why it made nothing.
	trial    *corev1.Pod
	trialErr error
	workloads

	check    string
	findings []Finding
}

type check struct {
	name string
	// needs are the parts without which the check could only guess.
	needs []cluster.Part
	// run records what is wrong, and returns what to say if nothing is.
	run func(*examination, context.Context) string
}

func checks() []check {
	nodes, all := []cluster.Part{cluster.Nodes}, []cluster.Part{cluster.Nodes, cluster.Pods}
	return []check{
		{"resources", nil, (*examination).checkResources},
		{"scheduler", nil, (*examination).checkScheduler},
		{"webhook", nil, (*examination).checkWebhook},
		{"driver", nodes, (*examination).checkDriver},
		{"device-plugin", all, (*examination).checkDevicePlugin},
		{"monitor", all, (*examination).checkMonitor},
		{"cards", nodes, (*examination).checkCards},
		{"cordons", nodes, (*examination).checkCordons},
		{"runtime-class", nil, (*examination).checkRuntimeClass},
		{"competitors", nodes, (*examination).checkCompetitors},
		{"gpu-operator", nodes, (*examination).checkOperator},
		{"mig", nodes, (*examination).checkMIG},
		{"autoscaler", nodes, (*examination).checkAutoscaler},
		{"exposure", all, (*examination).checkExposure},
		{"grants", all, (*examination).checkGrants},
		{"containers", all, (*examination).checkContainers},
		{"use", nodes, (*examination).checkUse},
		{"quotas", nil, (*examination).checkQuotas},
		{"kueue", nil, (*examination).checkKueue},
	}
}

// Examine runs every check that the snapshot and the user's permissions allow.
func Examine(ctx context.Context, client *cluster.Client, snapshot *cluster.Snapshot) Report {
	e := &examination{client: client, snapshot: snapshot, overview: overview.Of(snapshot)}
	e.trial, e.trialErr = e.tryPod(ctx, metav1.ObjectMeta{})
	e.readWorkloads(ctx)
	for _, check := range checks() {
		e.check = check.name
		if i := slices.IndexFunc(snapshot.Gaps, func(gap cluster.Gap) bool { return slices.Contains(check.needs, gap.Part) }); i >= 0 {
			e.skip(snapshot.Gaps[i].Message)
			continue
		}
		before := len(e.findings)
		if well := check.run(e, ctx); len(e.findings) == before {
			e.record(OK, well, "")
		}
	}
	return reportOf(e.findings, e.overview.Simulated)
}

func (e *examination) record(status Status, message, fix string) {
	e.findings = append(e.findings, Finding{Check: e.check, Status: status, Message: message, Fix: fix})
}

// recordAll makes one finding of all the subjects that have the same thing wrong, if there are any.
func (e *examination) recordAll(status Status, subjects []string, wrong, fix string) {
	if len(subjects) > 0 {
		e.record(status, wrong+": "+output.Some(subjects), fix)
		e.findings[len(e.findings)-1].Subjects = subjects
	}
}

func (e *examination) skip(why string) {
	e.record(Skipped, why, "Run `kerf doctor` as a user who may, or once the cause is gone.")
}

// warnUnread is for what a check can do without. Unlike a skip, it leaves the exit status at 0.
func (e *examination) warnUnread(what string, err error) {
	e.record(Warning, "cannot read "+what+", so this check is incomplete: "+cluster.Cause(err), "Run `kerf doctor` as a user who may.")
}

// livePods returns the unfinished pods on the nodes that have an inventory.
func (e *examination) livePods() []*corev1.Pod {
	return slices.DeleteFunc(slices.Clone(e.snapshot.Pods), func(pod *corev1.Pod) bool {
		node := cluster.Find(e.snapshot.Nodes, "", pod.Spec.NodeName)
		return node == nil || node.Annotations[api.AnnotationCards] == "" || api.Finished(pod)
	})
}

// logsOf is the command that shows a component's logs.
func (e *examination) logsOf(name string) string {
	namespace := "NAMESPACE"
	if i := slices.IndexFunc(e.snapshot.Pods, func(pod *corev1.Pod) bool { return overview.Component(pod) != "" }); i >= 0 {
		namespace = e.snapshot.Pods[i].Namespace
	}
	return fmt.Sprintf("`kubectl logs -n %s -l app.kubernetes.io/name=kerf,app.kubernetes.io/component=%s`", namespace, name)
}

func nameOf(pod *corev1.Pod) string { return pod.Namespace + "/" + pod.Name }

func nameCard(card *overview.Card) string { return fmt.Sprintf("%s card %d", card.Node, card.Index) }
