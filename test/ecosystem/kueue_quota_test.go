//go:build e2e

package ecosystem

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kerf-sh/kerf/internal/kueue"
	"github.com/kerf-sh/kerf/internal/testbed/user"
)

// It restarts Kueue and the scheduler, so it runs alone.
func TestTheDoctorSeesAKueueWithoutTheConfiguration(t *testing.T) {
	require.NoError(t, startKueue(t.Context(), false))
	m := newTenant(t, "160Gi", sharedNode)
	cheap := m.create(job("mib", "", "", asks("vgpu-memory: 1024")))
	m.create(job("bytes", "", "", asks("vgpu-memory: 1Gi")))
	m.hears("doctor", "kueue-system/kueue-manager-config lacks Kerf's transformations", "without Kerf's configuration", "job-mib-", "job-bytes-")
	m.hears("why bytes", "for Kueue to admit it", "Kueue lacks Kerf's configuration")

	require.NoError(t, startKueue(t.Context(), true))
	assert.Equal(t, "1 0 1Gi", m.charge("bytes"))
	require.NoError(t, m.Delete(t.Context(), cheap, client.PropagationPolicy(metav1.DeletePropagationBackground)))
	m.hears("doctor", "nothing is seen that would make it miscount")

	m = newTenant(t, "163840", sharedNode)
	require.NoError(t, m.Change(m.flavor(0), "metadata: {annotations: {kerf.sh/card-memory: '80'}}"))
	m.create(fmt.Sprintf(`{apiVersion: %s, kind: ClusterQueue, metadata: {name: shares}, spec: {resourceGroups: [{coveredResources: [kerf.sh/vgpu-number],
		flavors: [{name: any, resources: [{name: kerf.sh/vgpu-number, nominalQuota: 8}]}]}]}}`, kueue.APIVersion))
	require.NoError(t, cluster.RestartScheduler(t.Context(), "--webhook-kueue=false"))
	defer func() { require.NoError(t, cluster.RestartScheduler(t.Context())) }()
	m.hears("doctor", "seems to lack a unit", "write one card's memory", "shares (lacks kerf.sh/vgpu-memory and kerf.sh/vgpu-cores)", "Set the chart value admission.kueue")
}

func TestTheHowTosFilesWork(t *testing.T) {
	t.Parallel()
	m := tenant{user.In(t, cluster.Config, metav1.ObjectMeta{Name: "default"}), t}
	for _, file := range []string{"queues.yaml", "job.yaml"} {
		m.Eventually(func(c *assert.CollectT) { assert.NoError(c, cluster.Apply(t.Context(), filepath.Join(howTo, file))) })
	}
	assert.Equal(t, "6 0 24Gi", m.charge("train"))
	m.awaitPods(0, 3)
}

func TestKueueChargesCardsTimesSizeHoweverItIsWritten(t *testing.T) {
	t.Parallel()
	m := newTenant(t, "4Ti", "nodeLabels: {kubernetes.io/hostname: 'n', closed: 'true'}") // No node has it: only the charges matter.
	require.NoError(t, m.Change(m.flavor(0), "metadata: {annotations: {kerf.sh/card-memory: 40Gi}}"))
	sidecar := "{restartPolicy: Always, " + container("side", "vgpu-memory: 1Gi, vgpu-cores: 10")[1:]
	cases := []struct{ pod, charge string }{
		{asks("vgpu-memory: 4Gi"), "1 0 4Gi"},
		{asks("vgpu-memory: 4096"), "1 0 4Gi"},
		{asks("vgpu-memory: 4096Mi, vgpu-number: 1"), "1 0 4Gi"},
		{asks("vgpu-memory: 4G"), "1 0 3815Mi"},
		{asks("vgpu-memory: 4Gi, vgpu-number: 3, vgpu-cores: 20"), "3 60 12Gi"},
		{asks("vgpu-memory: 4096, vgpu-number: 3"), "3 0 12Gi"},
		{asks("vgpu-number: 2"), "2 200 80Gi"},
		{asks("vgpu-cores: 30"), "1 30 40Gi"},
		{asks("vgpu-memory-percentage: 25, vgpu-number: 2"), "2 0 20Gi"},
		{"containers: [" + container("a", "vgpu-memory: 4Gi, vgpu-number: 2") + ", " + container("b", "vgpu-memory: 1024, vgpu-number: 3") + "]", "5 0 11Gi"},
		{"initContainers: [" + container("init", "vgpu-memory: 6144") + "], " + asks("vgpu-memory: 2Gi, vgpu-number: 2"), "2 0 6Gi"},
		{"initContainers: [" + sidecar + ", " + container("init", "vgpu-memory: 6Gi") + "], " + asks("vgpu-memory: 2048"), "2 10 7Gi"},
		{asks("cpu: 1"), "0 0 0"},
	}
	for i, each := range cases {
		m.create(job(fmt.Sprint("job-", i), "", "", each.pod))
		m.create(fmt.Sprintf("{apiVersion: v1, kind: Pod, metadata: {name: pod-%d, labels: {%s}}, spec: {%s}}", i, queued, each.pod))
	}
	// To Kueue these two can be alike, as the percentages are in annotations.
	m.create(member("quarter", "halves", 2, "vgpu-memory-percentage: 25"))
	m.create(member("half", "halves", 2, "vgpu-memory-percentage: 50"))
	for i, each := range cases {
		assert.Equal(t, each.charge, m.charge(fmt.Sprint("job-", i)), "a Job with %s", each.pod)
		assert.Equal(t, each.charge, m.charge(fmt.Sprint("pod-", i)), "a pod with %s", each.pod)
	}
	assert.Equal(t, "2 0 40Gi", m.charge("halves"))
}

func (m tenant) flavor(i int) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": kueue.APIVersion, "kind": "ResourceFlavor", "metadata": map[string]any{"name": fmt.Sprint(m.Namespace, "-", i)},
	}}
}

func TestAPercentageIsChargedOfTheLargestCardThatThePodCouldGet(t *testing.T) {
	t.Parallel()
	const half = "vgpu-memory-percentage: 50"
	small, both, unknown := newTenant(t, "1Ti", pool("t4")), newTenant(t, "1Ti", pool("t4"), pool("h100")), newTenant(t, "1Ti", pool("none"))
	for _, m := range []tenant{small, both, unknown} {
		m.create(job("any", "", "", asks(half)))
	}
	both.create(job("selector", "", "", "nodeSelector: {pool: t4}, "+asks(half)))
	both.create(fmt.Sprintf("{apiVersion: v1, kind: Pod, metadata: {name: model, labels: {%s}, annotations: {kerf.sh/card-models: T4}}, spec: {%s}}", queued, asks(half)))
	assert.Equal(t, "1 0 8Gi", small.charge("any"))
	assert.Equal(t, "1 0 40Gi", both.charge("any"))
	assert.Equal(t, "1 0 8Gi", both.charge("selector"))
	assert.Equal(t, "1 0 8Gi", both.charge("model"))
	assert.Equal(t, "1 0 40Gi", unknown.charge("any"))
}

func TestARuntimesOverheadIsStillCharged(t *testing.T) {
	t.Parallel()
	m := newTenant(t, "1Ti", sharedNode)
	m.create("{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: heavy}, handler: heavy, overhead: {podFixed: {cpu: 250m}}}")
	m.create(job("job", "", "", "runtimeClassName: heavy, "+asks("vgpu-memory: 1Gi")))
	assert.Equal(t, "1 0 1Gi", m.charge("job"))
	assert.Equal(t, "250m", m.workload(t, "job").Status.Admission.PodSetAssignments[0].ResourceUsage.Cpu().String())
}

func TestWhatIsOverTheQuotaWaitsForKueueAndIsToldSo(t *testing.T) {
	t.Parallel()
	m := newTenant(t, "10Gi", sharedNode)
	first := m.create(job("first", "", "parallelism: 2", asks("vgpu-memory: 2048, vgpu-number: 2")))
	m.awaitPods(0, 2)
	second := m.create(job("second", "", "parallelism: 2", asks("vgpu-memory: 2Gi")))
	m.create(fmt.Sprintf("{apiVersion: v1, kind: Pod, metadata: {name: plain, labels: {%s}}, spec: {%s}}", queued, asks("vgpu-memory: 3Gi")))
	lone := m.create(member("lone", "pair", 2, "vgpu-memory: 1Gi"))
	m.hears("why second", "Job "+m.Namespace+"/second has waited", "2 pods, each with 2 GiB", "quota for kerf.sh/vgpu-memory", "2 GiB more needed")
	m.hears("why plain", "for Kueue to admit it", "insufficient unused quota for kerf.sh/vgpu-memory")
	m.hears("why lone", "when all 2 pods of the group exist")
	m.hears("why first", "does not wait for Kueue")
	require.NoError(t, m.Delete(t.Context(), lone))

	// Kueue rewrites a waiting Workload whose Job has changed.
	require.NoError(t, m.Change(second, "spec: {parallelism: 3}"))
	m.Eventually(func(c *assert.CollectT) { assert.Equal(c, 3, m.workload(c, "second").Spec.PodSets[0].Count) })
	require.NoError(t, m.Delete(t.Context(), first, client.PropagationPolicy(metav1.DeletePropagationBackground)))
	assert.Equal(t, "3 0 6Gi", m.charge("second"))
	m.awaitPods(0, 3, 1)
}

func TestTopologyAwareSchedulingTakesSizesInMiB(t *testing.T) {
	t.Parallel()
	topology := tenant{user.New(t, cluster.Config), t}.create("{apiVersion: " + kueue.APIVersion + ", kind: Topology, spec: {levels: [{nodeLabel: pool}]}}")
	m := newTenant(t, "1Ti", pool("racks")+", topologyName: "+topology.GetName())
	m.create(job("mib", "", "parallelism: 2", asks("vgpu-memory: 4096, vgpu-number: 2")))
	m.create(job("whole", "", "parallelism: 2", asks("vgpu-number: 1")))
	m.awaitPods(0, 2, 2)
	m.create(job("bytes", "", "", asks("vgpu-memory: 4Gi")))
	m.hears("why bytes", "give kerf.sh/vgpu-memory in MiB")
}

func TestApplyingAgainChangesNothingUnderKueue(t *testing.T) {
	for name, flags := range map[string][]string{"client-side": nil, "server-side": {"--server-side"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := newTenant(t, "16Gi", sharedNode)
			pod := asks("vgpu-memory: 1Gi, vgpu-number: '2'") // To kubectl, a bare number is a change.
			manifests := "---\n" + strings.Join([]string{
				job("runs", "", "parallelism: 2", pod),
				job("waits", "", "", asks("vgpu-memory: 20Gi")),
				member("a", "pair", 2, "vgpu-memory: 1Gi"), member("b", "pair", 2, "vgpu-memory-percentage: 5"),
				fmt.Sprintf("{apiVersion: v1, kind: Pod, metadata: {name: plain, labels: {%s}}, spec: {%s}}", queued, pod),
				fmt.Sprintf("{apiVersion: kubeflow.org/v1, kind: PyTorchJob, metadata: {name: torch, labels: {%s}}, spec: {pytorchReplicaSpecs: {Master: {template: %s}, Worker: {template: %[2]s}}}}",
					queued, template("pytorch", "vgpu-memory: 1Gi")),
			}, "\n---\n")
			kubectl := func(t require.TestingT, args ...string) string {
				output, err := cluster.Kubectl(m.t.Context(), manifests, append(args, "-n", m.Namespace)...)
				require.NoError(t, err)
				return output
			}
			state := func() string {
				return kubectl(t, "get", "jobs,pytorchjobs,workloads,pods", "-o",
					`jsonpath={range .items[*]}{.metadata.name} {.metadata.uid} {.metadata.generation} {.metadata.labels} {.metadata.annotations.kerf\.sh/min-member} {.spec}{"\n"}{end}`)
			}
			kubectl(t, append([]string{"apply", "-f", "-"}, flags...)...)
			m.awaitPods(0, 2, 2, 1, 2)
			m.Eventually(func(c *assert.CollectT) { assert.Len(c, m.workloads(c), 5) })
			before := state()
			output := kubectl(t, append([]string{"apply", "-f", "-"}, flags...)...)
			if flags == nil {
				assert.Contains(t, output, "job.batch/runs unchanged")
				assert.Contains(t, output, "job.batch/waits unchanged")
			}
			// By the time it has admitted another Job, Kueue has had its chance to replace a Workload.
			after := newTenant(t, "1Gi", sharedNode)
			after.create(job("after", "", "", asks("vgpu-memory: 1Gi")))
			after.awaitPods(0, 1)
			assert.Equal(t, before, state())
			assert.NotRegexp(t, "DeletedWorkload|UpdatedWorkload|Stopped", kubectl(t, "get", "events"))
		})
	}
}
