//go:build e2e

package ecosystem

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/kueue"
	"github.com/kerf-sh/kerf/internal/testbed/controlplane"
	"github.com/kerf-sh/kerf/internal/testbed/simcluster"
	"github.com/kerf-sh/kerf/internal/testbed/user"
)

const howTo = "../../docs/how-to/kueue"

var kueueProcess *controlplane.Process

// poolNodes are tainted, so that each is left to the test whose flavor leads there.
func poolNodes() (nodes []simcluster.Node) {
	for name, cards := range map[string]string{"t4": "2xT4", "h100": "1xH100-80GB", "full": "4xA100-40GB", "racks": "4xA100-40GB"} {
		nodes = append(nodes, simcluster.Node{Name: name, Cards: cards, Labels: map[string]string{"pool": name}})
	}
	return nodes
}

func kueueWith(configuration string) controller {
	return controller{"sigs.k8s.io/kueue", "v0.19.0", "cmd/kueue", "config/components/crd/bases", "config/components/webhook/manifests.yaml", `config.kueue.x-k8s.io/v1beta2
metrics: {bindAddress: "0"}
health: {healthProbeBindAddress: "0"}
featureGates: {VisibilityOnDemand: false}
integrations:
  frameworks: [batch/job, pod, deployment, statefulset, jobset.x-k8s.io/jobset, leaderworkerset.x-k8s.io/leaderworkerset, ray.io/raycluster, ray.io/rayjob, kubeflow.org/pytorchjob]
` + configuration, nil}
}

func prepareKueue(ctx context.Context) error {
	for _, node := range poolNodes() {
		if _, err := cluster.Kubectl(ctx, "", "taint", "node", node.Name, "pool:NoSchedule"); err != nil {
			return err
		}
	}
	// It reads this fixed path even with its metrics off. The tests' /etc is their own.
	var certificate envtest.WebhookInstallOptions
	if err := certificate.PrepWithoutInstalling(); err != nil {
		return err
	}
	if err := os.CopyFS("/etc/kueue/metrics/certs", os.DirFS(certificate.LocalServingCertDir)); err != nil {
		return err
	}
	return startKueue(ctx, true)
}

// startKueue also keeps the configuration where Kueue's own manifests do.
func startKueue(ctx context.Context, configured bool) (err error) {
	var configuration []byte
	if configured {
		if configuration, err = os.ReadFile(filepath.Join(howTo, "configuration.yaml")); err != nil {
			return err
		}
	}
	if _, err := cluster.Kubectl(ctx, fmt.Sprintf(`---
{apiVersion: v1, kind: Namespace, metadata: {name: kueue-system}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {namespace: kueue-system, name: kueue-manager-config}, data: {controller_manager_config.yaml: %q}}`,
		configuration), "apply", "--filename=-"); err != nil {
		return err
	}
	if kueueProcess != nil {
		kueueProcess.Kill()
	}
	kueueProcess, err = kueueWith(string(configuration)).start(ctx, cluster.ControlPlane)
	return err
}

// A tenant has a namespace, with the LocalQueue "q" and a ClusterQueue of its own.
type tenant struct {
	*user.User
	t *testing.T
}

const queued = "kueue.x-k8s.io/queue-name: q"

// newTenant gives it so much GPU memory in each flavor, and plenty of all else. Each flavor is the inside of a spec.
func newTenant(t *testing.T, memory string, flavors ...string) tenant {
	m := tenant{user.New(t, cluster.Config), t}
	var quotas []string
	for i, spec := range flavors {
		m.create(fmt.Sprintf("{apiVersion: %s, kind: ResourceFlavor, metadata: {name: %s-%d}, spec: {%s}}", kueue.APIVersion, m.Namespace, i, spec))
		quotas = append(quotas, fmt.Sprintf(`{name: %s-%d, resources: [{name: kerf.sh/vgpu-memory, nominalQuota: %s}, {name: kerf.sh/vgpu-cores, nominalQuota: 9000},
			{name: kerf.sh/vgpu-number, nominalQuota: 900}, {name: cpu, nominalQuota: 90}, {name: memory, nominalQuota: 90Gi}]}`, m.Namespace, i, memory))
	}
	m.create(fmt.Sprintf(`{apiVersion: %s, kind: ClusterQueue, metadata: {name: %s}, spec: {namespaceSelector: {}, preemption: {withinClusterQueue: LowerPriority},
		resourceGroups: [{coveredResources: [kerf.sh/vgpu-memory, kerf.sh/vgpu-cores, kerf.sh/vgpu-number, cpu, memory], flavors: [%s]}]}}`,
		kueue.APIVersion, m.Namespace, strings.Join(quotas, ", ")))
	m.create(fmt.Sprintf("{apiVersion: %s, kind: LocalQueue, metadata: {name: q}, spec: {clusterQueue: %s}}", kueue.APIVersion, m.Namespace))
	return m
}

const sharedNode = "nodeLabels: {kubernetes.io/hostname: 'n'}"

func pool(name string) string {
	return "nodeLabels: {pool: " + name + "}, tolerations: [{key: pool, operator: Exists}]"
}

// create waits for the webhooks to answer.
func (m tenant) create(manifest string) (object *unstructured.Unstructured) {
	m.t.Helper()
	m.Eventually(func(c *assert.CollectT) {
		var err error
		object, err = m.Submit(manifest)
		assert.NoError(c, err)
	})
	return object
}

// job takes the insides of its annotations, of its spec and of its pods' spec.
func job(name, annotations, spec, pod string) string {
	return fmt.Sprintf("{apiVersion: batch/v1, kind: Job, metadata: {name: %s, labels: {%s}, annotations: {%s}}, spec: {template: {spec: {restartPolicy: Never, %s}}, %s}}",
		name, queued, annotations, pod, spec)
}

func container(name, limits string) string {
	return fmt.Sprintf("{name: %s, image: none, resources: {limits: {%s}}}", name, strings.ReplaceAll(limits, "vgpu-", "kerf.sh/vgpu-"))
}

func asks(limits string) string { return "containers: [" + container("main", limits) + "]" }

// member is a pod of a pod group of that size.
func member(name, group string, size int, limits string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Pod, metadata: {name: %s, labels: {%s, %s: %s}, annotations: {%s: '%d'}}, spec: {restartPolicy: Never, %s}}",
		name, queued, kueue.LabelGroup, group, kueue.AnnotationGroupSize, size, asks(limits))
}

func (m tenant) workloads(t require.TestingT) []kueue.Workload {
	list := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": kueue.APIVersion, "kind": "WorkloadList"}}
	require.NoError(t, m.List(m.t.Context(), list, client.InNamespace(m.Namespace)))
	text, err := list.MarshalJSON()
	require.NoError(t, err)
	var typed struct{ Items []kueue.Workload }
	require.NoError(t, json.Unmarshal(text, &typed))
	return typed.Items
}

// workload returns the one of that name, or whose owner has it.
func (m tenant) workload(t require.TestingT, name string) kueue.Workload {
	all := m.workloads(t)
	i := slices.IndexFunc(all, func(w kueue.Workload) bool {
		return w.Name == name || len(w.OwnerReferences) > 0 && w.OwnerReferences[0].Name == name
	})
	require.GreaterOrEqual(t, i, 0, "no Workload of %s", name)
	return all[i]
}

// charge waits for admission, and returns Kueue's charge as "SHARES CORES MEMORY".
func (m tenant) charge(name string) (charge string) {
	m.t.Helper()
	m.Eventually(func(c *assert.CollectT) {
		workload := m.workload(c, name)
		require.True(c, workload.Is(kueue.Admitted), workload.Refusal())
		var shares, cores, memory int64
		for _, assignment := range workload.Status.Admission.PodSetAssignments {
			of := func(name corev1.ResourceName) int64 { return assignment.ResourceUsage.Name(name, "").Value() }
			shares, cores, memory = shares+of(api.ResourceNumber), cores+of(api.ResourceCores), memory+of(api.ResourceMemory)
		}
		charge = fmt.Sprint(shares, " ", cores, " ", resource.NewQuantity(memory, resource.BinarySI))
	})
	return charge
}

func (m tenant) pods(t require.TestingT) []corev1.Pod {
	var pods corev1.PodList
	require.NoError(t, m.List(m.t.Context(), &pods, client.InNamespace(m.Namespace)))
	return slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return api.Finished(&pod) || pod.DeletionTimestamp != nil })
}

// awaitPods waits until Kerf has placed groups of these sizes, and has told so many other pods that there is no room.
func (m tenant) awaitPods(waiting int, sizes ...int) {
	m.t.Helper()
	m.Eventually(func(c *assert.CollectT) {
		groups, told := map[string]int{}, 0
		for _, pod := range m.pods(c) {
			if grant, err := api.GrantOf(&pod); err == nil {
				groups[cmp.Or(grant.Group, pod.Name)]++
			} else if assert.NotEmpty(c, pod.Status.Conditions, pod.Name) &&
				assert.Contains(c, []string{api.ReasonUnschedulable, api.ReasonQueueLimit}, pod.Status.Conditions[0].Reason, pod.Status.Conditions[0].Message) {
				told++
			}
		}
		assert.ElementsMatch(c, sizes, slices.Collect(maps.Values(groups)), groups)
		assert.Equal(c, waiting, told)
	})
}

// kerf runs the command in the tenant's namespace. Its exit status is left aside.
func (m tenant) kerf(t require.TestingT, args ...string) string {
	program, err := controlplane.Program("kerf")
	require.NoError(t, err)
	output, _ := exec.Command(program, append(args, "--kubeconfig", cluster.Kubeconfig, "--monitor-url", cluster.MonitorURL, "-n", m.Namespace)...).CombinedOutput()
	return strings.Join(strings.Fields(string(output)), " ")
}

// hears waits until the command says all these.
func (m tenant) hears(command string, parts ...string) {
	m.t.Helper()
	m.Eventually(func(c *assert.CollectT) {
		output := m.kerf(c, strings.Fields(command)...)
		for _, part := range parts {
			assert.Contains(c, output, part)
		}
	})
}
