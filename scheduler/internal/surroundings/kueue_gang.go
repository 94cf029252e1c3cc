package surroundings

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/compat"
	"github.com/kerf-sh/kerf/internal/kueue"
	"github.com/kerf-sh/kerf/internal/workloads"
)

// A gang is what its members are marked with. The zero value is none.
type gang struct {
	// group is "" where workloads.Table.Group names it.
	group        string
	members      int
	minResources string
	// workloads selects the Workloads that Kueue has made for the gang.
	workloads client.ListOption
}

// JoinKueueGang puts a pod in one gang with the others that Kueue admits with it, unless it names a group itself.
// The pod is marked and not its template, as only now is it known how many pods Kueue has let in.
func (r Reader) JoinKueueGang(ctx context.Context, pod *corev1.Pod) (err error) {
	if !r.Kueue || !mayJoin(pod) {
		return nil
	}
	var g gang
	switch group := kueue.GroupOf(&pod.ObjectMeta); {
	case pod.Annotations[kueue.AnnotationSlice] != "" || pod.Annotations[kueue.AnnotationFastAdmission] == "true":
		// Its Workload changes size as it runs, or starts before all its pods exist.
	case group != "":
		g.members, _ = strconv.Atoi(pod.Annotations[kueue.AnnotationGroupSize]) // Kueue refuses what is no number.
		g.group, g.workloads = workloads.GroupName("kueue", group), client.MatchingFields{metav1.ObjectNameField: group}
	case pod.Labels[kueue.LabelPodSet] != "" || pod.Annotations[kueue.AnnotationParent] != "":
		g, err = r.gangOfOwner(ctx, pod)
	}
	if err != nil || g.members < 2 && g.minResources == "" {
		return err
	}
	uncounted, err := r.anyUncounted(ctx, pod.Namespace, g.workloads)
	if err == nil && !uncounted {
		g.mark(&pod.ObjectMeta)
	}
	return err
}

func (g gang) mark(pod *metav1.ObjectMeta) {
	// A minimum of the pod's own stands, unless Kueue has admitted fewer.
	if text, has := pod.Annotations[api.AnnotationMinMember]; has {
		own, err := strconv.Atoi(text)
		if err != nil {
			return // Admission says what is wrong with it.
		}
		g.members = min(g.members, own)
	}
	metav1.SetMetaDataAnnotation(pod, api.AnnotationMinMember, strconv.Itoa(min(g.members, api.MaxGroupMembers)))
	if g.group != "" {
		metav1.SetMetaDataLabel(pod, api.LabelPodGroup, g.group)
	}
	if g.minResources != "" {
		pod.Annotations[api.AnnotationMinResources] = g.minResources
	}
}

// anyUncounted finds a Workload from before --webhook-kueue was turned on. Its pods are in no gang, so one that
// replaced a pod of it would wait for the others for ever.
func (r Reader) anyUncounted(ctx context.Context, namespace string, among client.ListOption) (bool, error) {
	list := &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: kueue.APIVersion, Kind: "WorkloadList"}}
	uncounted, _ := labels.Parse("!" + kueue.LabelCounted) // It is well formed.
	if err := r.Live.List(ctx, list, client.InNamespace(namespace), client.MatchingLabelsSelector{Selector: uncounted}, among); err != nil && !meta.IsNoMatchError(err) {
		return false, fmt.Errorf("listing Kueue's Workloads: %w", err)
	}
	return len(list.Items) > 0, nil
}

func mayJoin(pod *corev1.Pod) bool {
	return pod.Labels[api.LabelPodGroup] == "" && slices.Contains([]string{"", corev1.DefaultSchedulerName, api.SchedulerName}, pod.Spec.SchedulerName)
}

// gangOfOwner reads the owner and not the Workload, which does not say which pods are made only once others run.
func (r Reader) gangOfOwner(ctx context.Context, pod *corev1.Pod) (gang, error) {
	owners, err := r.owners(ctx, pod)
	if len(owners) == 0 {
		return gang{}, err
	}
	for _, owner := range slices.Backward(owners) {
		if kind := r.Kinds.Find(owner.GroupVersionKind().GroupKind()); kind != nil {
			return r.gangOfOperator(kind, owner, pod.Labels[kueue.LabelPodSet]), nil
		}
	}
	if !isForKerf(pod) {
		return gang{}, nil
	}
	members, err := startsTogether(owners[0])
	return gangOf(owners[0], workloads.GroupName(owners[0].GetKind(), owners[0].GetName()), members), err
}

// startsTogether counts the pods of a built-in kind. Those of a Deployment are a Workload each.
func startsTogether(owner *unstructured.Unstructured) (int, error) {
	switch owner.GetKind() {
	case "Job":
		var job batchv1.Job
		err := runtime.DefaultUnstructuredConverter.FromUnstructured(owner.Object, &job)
		return int(workloads.JobMembers(&job.Spec)), err
	case "StatefulSet":
		var set appsv1.StatefulSet
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(owner.Object, &set); err != nil || set.Spec.PodManagementPolicy != appsv1.ParallelPodManagement {
			return 1, err
		}
		return int(ptr.Deref(set.Spec.Replicas, 1)), nil
	}
	return 1, nil
}

// gangOfOperator returns none for an object that makes its own gangs, that has nothing to do with Kerf, or whose pods will be refused.
func (r Reader) gangOfOperator(kind *workloads.Kind, owner *unstructured.Unstructured, part string) gang {
	written, _ := kind.PodsOf(owner)
	concernsKerf := false
	for _, pods := range written {
		pod := &corev1.Pod{ObjectMeta: pods.Template.ObjectMeta, Spec: pods.Template.Spec}
		pod.Namespace = owner.GetNamespace()
		if _, err := r.Dialects.Pod(pod, nil); err != nil || !mayJoin(pod) || pod.Annotations[api.AnnotationMinMember] != "" {
			return gang{}
		}
		concernsKerf = concernsKerf || isForKerf(pod)
	}
	all, err := kind.AsGang(owner, r.Dialects)
	if err != nil || !concernsKerf {
		return gang{}
	}
	// Parts have different marks only where they are gangs apart, and there Kueue names its pod sets as they are named.
	marks := all[max(slices.IndexFunc(all, func(pods *workloads.Pods) bool { return pods.Name == part }), 0)].Template
	members, _ := strconv.Atoi(marks.Annotations[api.AnnotationMinMember])
	g := gangOf(owner, marks.Labels[api.LabelPodGroup], members)
	g.minResources = marks.Annotations[api.AnnotationMinResources]
	return g
}

func isForKerf(pod *corev1.Pod) bool {
	requests, _ := api.ParseRequests(pod)
	return len(requests) > 0 || pod.Spec.SchedulerName == api.SchedulerName || pod.Labels[api.LabelQueue] != ""
}

func gangOf(owner *unstructured.Unstructured, name string, members int) gang {
	g := gang{members: members, workloads: client.MatchingLabels{kueue.LabelJobUID: string(owner.GetUID())}}
	if name != "" {
		// The UID tells an object from an earlier one of its name. And with the size in the name, a job that Kueue
		// admits again with fewer pods is not held to the minimum of those that have succeeded.
		g.group = compat.Name(fmt.Sprintf("%s-%.5s-%d", name, owner.GetUID(), members))
	}
	return g
}
