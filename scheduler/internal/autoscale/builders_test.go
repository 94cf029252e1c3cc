package autoscale

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/kerf-sh/kerf/allocator"
	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/api/v1alpha1"
	"github.com/kerf-sh/kerf/internal/autoscalers"
	"github.com/kerf-sh/kerf/internal/compat"
	"github.com/kerf-sh/kerf/internal/testbed/user"
	"github.com/kerf-sh/kerf/internal/translate"
	"github.com/kerf-sh/kerf/scheduler/internal/rules"
)

const (
	t4    = "cards: [{count: 1, model: Tesla T4, memoryMiB: 16384}]"
	fourT = "cards: [{count: 4, model: Tesla T4, memoryMiB: 16384}]"
	a100  = "cards: [{count: 2, model: NVIDIA A100, memoryMiB: 40960}]"

	whole   = "kerf.sh/vgpu-number: 1"
	timeout = 15 * time.Minute
)

func gib(amount int) string { return fmt.Sprintf("kerf.sh/vgpu-memory: %dGi", amount) }

// A world is a simulated cluster, with the real allocator for its scheduler.
type world struct {
	t       testing.TB
	now     time.Time
	planner *Planner
	caches  informers.SharedInformerFactory
	live    *allocator.Allocator
	types   []*v1alpha1.NodeType
	queues  []allocator.Queue
	nodes   map[string]*corev1.Node
	pods    map[string]*corev1.Pod
	// job is that of every pod which has one.
	job  batchv1.Job
	made int
}

func newWorld(t testing.TB) *world {
	w := &world{t: t, now: time.Unix(1e9, 0), nodes: map[string]*corev1.Node{}, pods: map[string]*corev1.Pod{}}
	// The caches are never started, so this client makes no request.
	client := kubernetes.NewForConfigOrDie(&rest.Config{})
	w.caches = informers.NewSharedInformerFactory(client, 0)
	var err error
	w.planner, err = NewPlanner(t.Context(), client, w.caches, Settings{
		Timeout: timeout,
		Replacement: func(_ context.Context, pod *corev1.Pod) *Replacement {
			return replacementOf(w.pods[pod.Name], compat.Options{})
		},
		Job: func(context.Context, string, string) *batchv1.Job { return w.job.DeepCopy() },
	})
	require.NoError(t, err)
	w.live, err = allocator.New(allocator.Config{Now: func() time.Time { return w.now }})
	require.NoError(t, err)
	return w
}

func decode[T any](t testing.TB, format string, args ...any) *T {
	object := new(T)
	require.NoError(t, yaml.UnmarshalStrict(fmt.Appendf(nil, format, args...), object))
	return object
}

// nodeType takes the insides of the spec's braces, as the methods below do.
func (w *world) nodeType(name, spec string) *world {
	w.types = append(w.types, decode[v1alpha1.NodeType](w.t, "{metadata: {name: %s}, spec: {nodeSelector: {type: %[1]s}, allocatable: {cpu: 64, memory: 512Gi}, %s}}", name, spec))
	return w
}

func (w *world) queue(name, spec string) {
	queue := translate.Queue(decode[v1alpha1.Queue](w.t, "{metadata: {name: %s}, spec: {weight: 1, %s}}", name, spec))
	w.queues = append(w.queues, queue)
	w.live.SetQueue(queue)
}

func (w *world) node(nodeType string, more labels.Set) *corev1.Node {
	node, err := autoscalers.Blank(&w.types[slices.IndexFunc(w.types, func(t *v1alpha1.NodeType) bool { return t.Name == nodeType })].Spec)
	require.NoError(w.t, err)
	w.made++
	node.Name, node.Labels = fmt.Sprintf("%s-%04d", nodeType, w.made), labels.Merge(node.Labels, more)
	node.Labels[corev1.LabelHostname], w.nodes[node.Name] = node.Name, node
	w.live.SetNode(translate.Node(node, nil))
	return node
}

// add makes pods that have a controller, and returns their names.
func (w *world) add(count int, metadata, limits, spec string) (names []string) {
	for range count {
		pod := decode[corev1.Pod](w.t, "%s", user.Pod("ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: owner, uid: owner, controller: true}], "+metadata, limits, spec))
		w.made++
		pod.Namespace, pod.Name, pod.Spec.SchedulerName = "team", fmt.Sprintf("pod-%05d", w.made), api.SchedulerName
		pod.UID, pod.CreationTimestamp.Time = types.UID(pod.Name), w.now
		require.NoError(w.t, api.Normalize(pod))
		pod.Spec.Containers[0].Resources.Requests = pod.Spec.Containers[0].Resources.Limits
		w.pods[pod.Name], names = pod, append(names, pod.Name)
		w.offer(pod.Name, nil)
	}
	return names
}

// offer has the pod wait, on any node if filter is nil.
func (w *world) offer(name string, filter allocator.NodeFilter) {
	spec, err := translate.Waiting(w.pods[name])
	require.NoError(w.t, err)
	translate.ResolveQueue(&spec, nil)
	spec.Object, spec.Filter = Pod{Pod: rules.Slim(w.pods[name])}, filter
	w.live.SetPod(spec)
}

type only string

func (o only) Reject(node string) string {
	if node != string(o) {
		return "is another"
	}
	return ""
}

// run starts pods on a node.
func (w *world) run(node *corev1.Node, count int, metadata, limits string) []string {
	names := w.add(count, metadata, limits, "")
	for _, name := range names {
		w.offer(name, only(node.Name))
	}
	require.Len(w.t, w.schedule(), count)
	return names
}

// schedule binds what fits.
func (w *world) schedule() (started []allocator.Pod) {
	for more := true; more; {
		decisions := w.live.Schedule(1000)
		for _, placement := range decisions.Placements {
			pod := *placement.Pod
			pod.Node, pod.Shares, pod.Queue, pod.Filter = placement.Node, placement.Shares, placement.Queue, nil
			w.live.SetPod(pod)
			started = append(started, pod)
		}
		more = decisions.More
	}
	return started
}

func (w *world) plan() Plan {
	cluster := &Cluster{Now: w.now, Types: w.types, Queues: w.queues, Snapshot: w.live.Snapshot()}
	for _, node := range w.nodes {
		cluster.Nodes = append(cluster.Nodes, node)
	}
	plan, err := w.planner.Plan(w.t.Context(), cluster)
	require.NoError(w.t, err)
	return plan
}

type counts = map[string]int

// wanted counts the stand-ins by type.
func wanted(plan Plan) counts {
	nodes := counts{}
	for _, want := range plan.Wants {
		nodes[want.kind.Name] += want.Nodes
	}
	return nodes
}

// standIn returns the spec of the one kind of stand-in that is wanted.
func (w *world) standIn() (spec corev1.PodSpec) {
	wants := w.plan().Wants
	require.Len(w.t, wants, 1)
	for _, want := range wants {
		spec = want.standIn(decode[corev1.PodTemplate](w.t, "template: {spec: {containers: [{name: main}]}}")).Spec
	}
	return spec
}
