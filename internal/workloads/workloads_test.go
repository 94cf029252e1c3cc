package workloads_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/compat"
	"github.com/kerf-sh/kerf/internal/workloads"
)

const (
	lws      = "leaderworkerset.x-k8s.io LeaderWorkerSet"
	jobSet   = "jobset.x-k8s.io JobSet"
	pyTorch  = "kubeflow.org PyTorchJob"
	ray      = "ray.io RayCluster"
	allMarks = "kerf.sh/min-member: all, kerf.sh/queue: q"
)

// object takes the insides of YAML's braces, in which POD stands for a template with one whole card and one CPU.
func object(t *testing.T, kind, annotations, spec string) *unstructured.Unstructured {
	group, kind, _ := strings.Cut(kind, " ")
	spec = strings.ReplaceAll(spec, "POD", "{spec: {containers: [{name: main, resources: {limits: {cpu: 1, kerf.sh/vgpu-number: 1}}}]}}")
	made := &unstructured.Unstructured{}
	require.NoError(t, yaml.Unmarshal(fmt.Appendf(nil, "{apiVersion: %s/v1, kind: %s, metadata: {name: a, annotations: {%s}}, spec: {%s}}", group, kind, annotations, spec), made))
	return made
}

// stamped returns what the object's templates then say, each as "COUNT GROUP MINIMUM MIN-RESOURCES".
func stamped(t *testing.T, made, old *unstructured.Unstructured) (parts []string, _ error) {
	kind := workloads.BuiltIn().Find(made.GroupVersionKind().GroupKind())
	if _, _, err := kind.Stamp(made, old, compat.Options{}); err != nil {
		return nil, err
	}
	all, err := kind.PodsOf(made)
	require.NoError(t, err)
	for _, pods := range all {
		meta := pods.Template.ObjectMeta
		parts = append(parts, strings.Join(strings.Fields(fmt.Sprintln(
			pods.Count, meta.Labels[api.LabelPodGroup], meta.Annotations[api.AnnotationMinMember], meta.Annotations[api.AnnotationMinResources])), " "))
	}
	return parts, nil
}

func TestAllIsThePodsThatAreMadeTogether(t *testing.T) {
	const three, two = `{"cpu":"3","kerf.sh/vgpu-cores":"300","kerf.sh/vgpu-number":"3"}`, "{spec: {parallelism: 3, completions: 2, template: POD}}"
	const spark = `1 kerf-sparkapplication-a 1 {"cpu":"4500m","kerf.sh/vgpu-memory":"8589934592","kerf.sh/vgpu-number":"2"}`
	for _, c := range []struct {
		kind, spec string
		want       []string
	}{
		{lws, "leaderWorkerTemplate: {size: 3, workerTemplate: POD}", []string{"1 3", "2 3"}},
		{lws, "startupPolicy: LeaderReady, leaderWorkerTemplate: {size: 3, leaderTemplate: POD, workerTemplate: POD}", []string{"1 1 " + three, "2 1 " + three}},
		{jobSet, "replicatedJobs: [{name: x, template: " + two + "}]", []string{"2 kerf-jobset-a 2"}},
		{jobSet, "replicatedJobs: [{name: x, template: " + two + "}, {name: z, replicas: 2, template: " + two + "}]", []string{"2 kerf-jobset-a 6", "4 kerf-jobset-a 6"}},
		{jobSet, "startupPolicy: {startupPolicyOrder: InOrder}, replicatedJobs: [{name: x, template: " + two + "}, {name: z, replicas: 2, template: " + two + "}]",
			[]string{"2 kerf-jobset-a 2", "4 kerf-jobset-a-z 4"}},
		{pyTorch, "pytorchReplicaSpecs: {Master: {template: POD}, Worker: {replicas: 2, template: POD}}", []string{"1 kerf-pytorchjob-a 3", "2 kerf-pytorchjob-a 3"}},
		{"kubeflow.org MPIJob", "launcherCreationPolicy: WaitForWorkersReady, mpiReplicaSpecs: {Launcher: {template: POD}, Worker: {replicas: 2, template: POD}}",
			[]string{"2 kerf-mpijob-a 2 " + three, "1 kerf-mpijob-a 2 " + three}},
		{ray, "headGroupSpec: {template: POD}, workerGroupSpecs: [{replicas: 2, minReplicas: 1, numOfHosts: 2, template: POD}]", []string{"1 kerf-raycluster-a 5", "4 kerf-raycluster-a 5"}},
		{ray, "enableInTreeAutoscaling: true, headGroupSpec: {template: POD}, workerGroupSpecs: [{replicas: 2, minReplicas: 1, template: POD}]",
			[]string{"1 kerf-raycluster-a 2", "1 kerf-raycluster-a 2"}},
		{"sparkoperator.k8s.io SparkApplication", "driver: {cores: 1, coreRequest: 500m}, executor: {instances: 2, cores: 2, gpu: {name: kerf.sh/vgpu-memory, quantity: 4096}}",
			[]string{spark, "2" + spark[1:]}},
	} {
		made := object(t, c.kind, allMarks, c.spec)
		parts, err := stamped(t, made, nil)
		require.NoError(t, err)
		assert.Equal(t, c.want, parts, c.spec)
		again := made.DeepCopy()
		_, err = stamped(t, again, made)
		require.NoError(t, err)
		assert.Equal(t, made, again, "a second pass changes nothing")
	}
}

func TestAGangThatCouldNeverFormIsRefused(t *testing.T) {
	_, err := stamped(t, object(t, lws, "kerf.sh/min-member: '3'", "startupPolicy: LeaderReady, leaderWorkerTemplate: {size: 3, workerTemplate: POD}"), nil)
	assert.ErrorContains(t, err, "makes 1 pod before it waits")
}

func TestStampsFollowTheObject(t *testing.T) {
	const spec = "headGroupSpec: {template: POD}, workerGroupSpecs: [{replicas: %d, template: POD}]"
	old := object(t, ray, allMarks, fmt.Sprintf(spec, 2))
	unread := old.DeepCopy()
	parts, _ := stamped(t, unread.DeepCopy(), unread)
	assert.Equal(t, []string{"1", "2"}, parts, "one that Kerf has never stamped is left as it is")

	_, _ = stamped(t, old, nil)
	parts, _ = stamped(t, object(t, ray, allMarks, fmt.Sprintf(spec, 5)), old)
	assert.Equal(t, []string{"1 kerf-raycluster-a 3", "5 kerf-raycluster-a 3"}, parts, "new workers are elastic")

	unmarked := old.DeepCopy()
	unmarked.SetAnnotations(nil)
	parts, _ = stamped(t, unmarked, old)
	assert.Equal(t, []string{"1", "2"}, parts)
}

func TestEachReplicasPodsAreOneGroup(t *testing.T) {
	group := func(index string) string {
		const prefix = "leaderworkerset.sigs.k8s.io/"
		pod := &metav1.ObjectMeta{
			Labels:      map[string]string{prefix + "name": "a", prefix + "group-index": index, prefix + "template-revision-hash": "h"},
			Annotations: map[string]string{api.AnnotationMinMember: api.AllMembers, prefix + "size": "4"},
		}
		workloads.BuiltIn().Group(pod)
		assert.Equal(t, "4", pod.Annotations[api.AnnotationMinMember])
		return pod.Labels[api.LabelPodGroup]
	}
	assert.Equal(t, []string{"kerf-leaderworkerset-a-0-h", "kerf-leaderworkerset-a-1-h", ""}, []string{group("0"), group("1"), group("")})
}

func TestABadKindIsRefusedByName(t *testing.T) {
	for text, want := range map[string]string{
		"[{group: g, kind: K, resource: ks}]":                           "needs group, kind, resource and parts",
		"[{group: g, kind: K, resource: ks, parts: [{at: spec}]}]":      `"spec" is not a path`,
		"[{group: g, kind: K, resource: ks, parts: [{at: '.spec[x'}]}]": "is not a path",
		"[{group: g, kind: K, resource: ks, parts: [{path: .spec}]}]":   `unknown field "path"`,

		"[{group: g, kind: K, resource: ks, gangs: spec.replicas, parts: [{at: .spec}]}]":                      `"spec.replicas" is not a path`,
		"[{group: g, kind: K, resource: ks, parts: [{at: .spec, requests: [{name: cpu, amount: [cores]}]}]}]":  `"cores" is not a path`,
		"[{group: g, kind: K, resource: ks, parts: [{at: .spec, requests: [{name: '.gpu[', amount: [.n]}]}]}]": `".gpu[" is not a path`,
	} {
		assert.ErrorContains(t, new(workloads.Table).Add([]byte(text)), want)
	}
}
