//go:build e2e

package ecosystem

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/kueue"
)

func template(name, limits string) string {
	return "{metadata: {labels: {app: a}}, spec: {containers: [" + container(name, limits) + "]}}"
}

// limit stands for a cluster with room for so many shares, though Kueue admits more.
func (m tenant) limit(shares int) (queue *unstructured.Unstructured) {
	queue = m.Make(fmt.Sprintf("{apiVersion: kerf.sh/v1alpha1, kind: Queue, metadata: {name: %s}, spec: {limit: {kerf.sh/vgpu-number: %d}}}", m.Namespace, shares))
	namespace := &corev1.Namespace{}
	namespace.Name = m.Namespace
	require.NoError(m.t, m.Change(namespace, "metadata: {labels: {kerf.sh/queue: "+m.Namespace+"}}"))
	return queue
}

func TestAWorkloadIsAGangWithNoSetting(t *testing.T) {
	const jobs = "template: {spec: {parallelism: 2, completions: 2, template: CARD}}"
	const ray = `headGroupSpec: {rayStartParams: {}, template: CPU},
		workerGroupSpecs: [{groupName: w, rayStartParams: {}, replicas: 2, minReplicas: 0, maxReplicas: 4, template: CARD}]`
	const app = "replicas: 2, selector: {matchLabels: {app: a}}, template: CARD"
	type outcome struct {
		waiting int
		groups  []int
	}
	for name, each := range map[string]struct {
		apiVersion, kind, container, spec string
		// With room for one share less than it needs, and then for all.
		shares      int
		short, full outcome
	}{
		"JobSet": {"jobset.x-k8s.io/v1alpha2", "JobSet", "main", "replicatedJobs: [{name: driver, template: {spec: {template: CPU}}}, {name: workers, replicas: 2, " + jobs + "}]",
			4, outcome{5, nil}, outcome{0, []int{5}}},
		"JobSet in stages": {"jobset.x-k8s.io/v1alpha2", "JobSet", "main", "replicatedJobs: [{name: a, " + jobs + "}, {name: b, dependsOn: [{name: a, status: Ready}], " + jobs + "}]",
			4, outcome{2, []int{2}}, outcome{0, []int{2, 2}}},
		"LeaderWorkerSet": {"leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet", "main", "replicas: 2, leaderWorkerTemplate: {size: 3, leaderTemplate: CPU, workerTemplate: CARD}",
			4, outcome{3, []int{3}}, outcome{0, []int{3, 3}}},
		"LeaderWorkerSet in stages": {"leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet", "main", "startupPolicy: LeaderReady, leaderWorkerTemplate: {size: 3, workerTemplate: CARD}",
			3, outcome{1, nil}, outcome{0, []int{3}}},
		"RayCluster": {"ray.io/v1", "RayCluster", "ray", ray, 2, outcome{3, nil}, outcome{0, []int{3}}},
		"RayJob":     {"ray.io/v1", "RayJob", "ray", "entrypoint: 'true', shutdownAfterJobFinishes: true, rayClusterSpec: {" + ray + "}", 2, outcome{3, nil}, outcome{0, []int{4}}},
		"PyTorchJob": {"kubeflow.org/v1", "PyTorchJob", "pytorch", "pytorchReplicaSpecs: {Master: {template: CPU}, Worker: {replicas: 2, template: CARD}}",
			2, outcome{3, nil}, outcome{0, []int{3}}},
		"StatefulSet":         {"apps/v1", "StatefulSet", "main", app + ", podManagementPolicy: Parallel", 2, outcome{2, nil}, outcome{0, []int{2}}},
		"StatefulSet in turn": {"apps/v1", "StatefulSet", "main", app, 2, outcome{1, []int{1}}, outcome{0, []int{1, 1}}},
		"Deployment":          {"apps/v1", "Deployment", "main", app, 2, outcome{1, []int{1}}, outcome{0, []int{1, 1}}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := newTenant(t, "1Ti", sharedNode)
			queue := m.limit(each.shares - 1)
			spec := strings.NewReplacer("CARD", template(each.container, "vgpu-memory: 1Gi"), "CPU", template(each.container, "cpu: 10m")).Replace(each.spec)
			m.create(fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: job, labels: {%s}}, spec: {%s}}", each.apiVersion, each.kind, queued, spec))
			m.awaitPods(each.short.waiting, each.short.groups...)
			require.NoError(t, m.Change(queue, fmt.Sprintf("spec: {limit: {kerf.sh/vgpu-number: %d}}", each.shares)))
			m.awaitPods(each.full.waiting, each.full.groups...)
			var charged int64
			for _, workload := range m.workloads(t) {
				for _, assignment := range workload.Status.Admission.PodSetAssignments {
					charged += assignment.ResourceUsage.Name(api.ResourceMemory, "").Value()
				}
			}
			assert.EqualValues(t, each.shares<<30, charged)
		})
	}
}

func TestAPodGroupIsAGangWithItsMemberThatHasNoCard(t *testing.T) {
	t.Parallel()
	m := newTenant(t, "1Ti", sharedNode)
	queue := m.limit(1)
	for name, limits := range map[string]string{"driver": "cpu: 10m", "a": "vgpu-memory: 1Gi", "b": "vgpu-memory: 1024"} {
		m.create(member(name, "three", 3, limits))
	}
	m.awaitPods(3)
	require.NoError(t, m.Change(queue, "spec: {limit: {kerf.sh/vgpu-number: 2}}"))
	m.awaitPods(0, 3)
}

func TestAPartlyAdmittedJobIsAGangOfWhatWasAdmitted(t *testing.T) {
	for name, marks := range map[string]string{"with no setting": "", "with a minimum of all": ", kerf.sh/min-member: all"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := newTenant(t, "3Gi", sharedNode)
			queue := m.limit(2)
			m.create(job("job", kueue.AnnotationMinParallelism+": '2'"+marks, "parallelism: 5, completions: 5", asks("vgpu-memory: 1Gi")))
			assert.Equal(t, "3 0 3Gi", m.charge("job"))
			m.awaitPods(3)
			require.NoError(t, m.Change(queue, "spec: {limit: {kerf.sh/vgpu-number: 3}}"))
			m.awaitPods(0, 3)
		})
	}
}

func TestAJobsOwnMinimumStandsAndOneWithNoCardIsLeftAlone(t *testing.T) {
	t.Parallel()
	m := newTenant(t, "1Ti", sharedNode)
	m.limit(2)
	m.create(job("own", "kerf.sh/min-member: '1'", "parallelism: 3", asks("vgpu-memory: 1Gi")))
	m.awaitPods(1, 2)

	m = newTenant(t, "1Ti", sharedNode)
	m.create(job("cpu", "", "parallelism: 2", asks("cpu: 10m")))
	m.Eventually(func(c *assert.CollectT) { assert.Len(c, m.pods(c), 2) })
	assert.Equal(t, corev1.DefaultSchedulerName, m.pods(t)[0].Spec.SchedulerName)
}

// succeed first lets the kubelet report the pod's start, which would undo its end.
func (m tenant) succeed(pod corev1.Pod) {
	m.Await(pod.Name, &pod, func(c *assert.CollectT) { assert.Equal(c, corev1.PodRunning, pod.Status.Phase) })
	require.NoError(m.t, m.Status().Patch(m.t.Context(), &pod, client.RawPatch(types.MergePatchType, []byte(`{"status":{"phase":"Succeeded"}}`))))
}

func TestAJobThatKueuePreemptsResumesWithThePodsThatItHasLeft(t *testing.T) {
	t.Parallel()
	m := newTenant(t, "3Gi", sharedNode)
	m.create("{apiVersion: " + kueue.APIVersion + ", kind: WorkloadPriorityClass, metadata: {name: urgent}, value: 10}")
	m.create(job("long", "", "parallelism: 3, completions: 3", asks("vgpu-memory: 1Gi")))
	m.awaitPods(0, 3)
	m.succeed(m.pods(t)[0])
	m.awaitPods(0, 2)
	m.create(strings.Replace(job("urgent", "", "", asks("vgpu-memory: 3Gi")), queued, queued+", kueue.x-k8s.io/priority-class: urgent", 1))
	assert.Equal(t, "1 0 3Gi", m.charge("urgent"))
	m.awaitPods(0, 1)
	m.succeed(m.pods(t)[0])
	m.awaitPods(0, 2)
}

// The quota lets three Jobs in at a time. But a card holds one pod and there are four, so only one Job fits.
// Placed pod by pod, they would each hold part of the node and wait for the rest.
func TestOnAFullClusterABacklogOfWorkloadsRunsGangByGang(t *testing.T) {
	t.Parallel()
	const jobs = 6
	m := newTenant(t, "189Gi", pool("full"))
	for i := range jobs {
		m.create(job(fmt.Sprint("job-", i), "", "parallelism: 3, completions: 3", asks([]string{"vgpu-memory: 21Gi", "vgpu-memory: 21504"}[i%2])))
	}
	for left := jobs; left > 0; left-- {
		m.awaitPods(3*(min(left, 3)-1), 3)
		for _, pod := range m.pods(t) {
			if pod.Spec.NodeName != "" {
				m.succeed(pod)
			}
		}
	}
	m.Eventually(func(c *assert.CollectT) {
		for _, workload := range m.workloads(c) {
			assert.True(c, workload.Is(kueue.Finished), workload.Name)
		}
	})
}
