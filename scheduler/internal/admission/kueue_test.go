package admission_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/kueue"
	"github.com/kerf-sh/kerf/internal/testbed/user"
)

// cachedNodes stands in for the scheduler's cache, with one card of 16 GiB.
func cachedNodes() []*corev1.Node {
	inventory := api.Inventory{Cards: []api.Card{{UUID: "GPU-0", MemoryMiB: 16384}}}
	return []*corev1.Node{{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{api.AnnotationCards: inventory.Encode()}}}}
}

func kueueObject(kind, metadata, spec string) string {
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {%s}, spec: {%s}}", kueue.APIVersion, kind, metadata, spec)
}

func kueueWorkload(metadata, limits, spec string) string {
	return kueueObject("Workload", metadata, "queueName: q, podSets: [{name: main, count: 2, template: {spec: "+user.PodSpec(limits, spec)+"}}]")
}

func overheadOf(workload *unstructured.Unstructured) map[string]string {
	sets, _, _ := unstructured.NestedSlice(workload.Object, "spec", "podSets")
	overhead, _, _ := unstructured.NestedStringMap(sets[0].(map[string]any), "template", "spec", "overhead")
	return overhead
}

// These have Kueue's kinds with no schema and no controller, to try the chart's rules and rights. test/ecosystem has Kueue itself.
func TestBeneathKueue(t *testing.T) {
	u := user.New(t, cluster)
	for kind, scope := range map[string]string{"Workload": "Namespaced", "LocalQueue": "Namespaced", "ClusterQueue": "Cluster", "ResourceFlavor": "Cluster"} {
		u.Make(fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %[1]ss.kueue.x-k8s.io, annotations: {api-approved.kubernetes.io: unapproved}},
			spec: {group: kueue.x-k8s.io, scope: %s, names: {kind: %s, plural: %[1]ss},
			versions: [{name: v1beta2, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`,
			strings.ToLower(kind), scope, kind))
	}
	create := func(manifest string) (object *unstructured.Unstructured) {
		u.Eventually(func(c *assert.CollectT) {
			var err error
			object, err = u.Submit(manifest)
			assert.NoError(c, err)
		})
		return object
	}
	member := func(group string) *corev1.Pod {
		return u.MakePod(user.Pod("labels: {"+kueue.LabelGroup+": "+group+"}, annotations: {"+kueue.AnnotationGroupSize+": '2'}", "cpu: 1", ""))
	}
	create(kueueObject("LocalQueue", "name: q", "clusterQueue: q"))
	create(kueueObject("ClusterQueue", "name: q", "resourceGroups: [{flavors: [{name: f, resources: [{name: kerf.sh/vgpu-memory, nominalQuota: 1Ti}]}]}]"))
	flavor := create(kueueObject("ResourceFlavor", "name: f", ""))
	earlier := create(kueueWorkload("name: earlier", "kerf.sh/vgpu-memory: 1024", ""))
	assert.Empty(t, overheadOf(earlier))
	assert.Equal(t, corev1.DefaultSchedulerName, member("before").Spec.SchedulerName)

	reconfigure(t, "admission.kueue=true", "compat.volcano.enabled=true")
	u.Eventually(func(c *assert.CollectT) {
		workload, err := u.Submit(kueueWorkload("", oneCard, ""))
		require.NoError(c, err)
		assert.Equal(c, map[string]string{"kerf.sh/vgpu-cores": "100", "kerf.sh/vgpu-memory": "16384"}, overheadOf(workload))
	})

	t.Run("an earlier Workload makes no gang until it is counted", func(t *testing.T) {
		assert.Empty(t, member("earlier").Annotations[api.AnnotationMinMember])
		for _, value := range []string{"first", "again"} {
			require.NoError(t, u.Change(earlier, "metadata: {annotations: {recount: "+value+"}}"))
			assert.Equal(t, map[string]string{"kerf.sh/vgpu-number": "1"}, overheadOf(earlier))
		}
		assert.Equal(t, "2", member("earlier").Annotations[api.AnnotationMinMember])
	})
	t.Run("a dialect is counted in Kerf's resources, beside a runtime's overhead", func(t *testing.T) {
		u.Make("{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: heavy}, handler: heavy, overhead: {podFixed: {cpu: 1}}}")
		workload := u.Make(kueueWorkload("", "volcano.sh/vgpu-number: 2, volcano.sh/vgpu-memory: 1024", "runtimeClassName: heavy"))
		assert.Equal(t, map[string]string{"kerf.sh/vgpu-number": "2", "kerf.sh/vgpu-memory": "2048", "cpu": "1"}, overheadOf(workload))
	})
	t.Run("a Job's pods are a gang", func(t *testing.T) {
		u := user.New(t, cluster)
		u.Make("{apiVersion: batch/v1, kind: Job, metadata: {name: job}, spec: {parallelism: 2, template: {metadata: {labels: {" + kueue.LabelPodSet + ": main}}, spec: " +
			user.PodSpec(oneCard, "restartPolicy: Never") + "}}}")
		assert.Equal(t, "2", awaitPods(t, u, 2)[0].Annotations[api.AnnotationMinMember])
	})
	t.Run("a flavor tells the size of cards that are not there, until quota is reserved", func(t *testing.T) {
		half := kueueWorkload("", "kerf.sh/vgpu-memory-percentage: 50", "nodeSelector: {pool: empty}")
		reserved := u.Make(half)
		require.NoError(t, u.Change(reserved, "status: {conditions: [{type: QuotaReserved, status: 'True'}]}"))
		require.NoError(t, u.Change(flavor, "metadata: {annotations: {kerf.sh/card-memory: 24 GB}}"))
		_, err := u.Submit(half)
		assert.ErrorContains(t, err, `ResourceFlavor f has the annotation kerf.sh/card-memory: "24 GB": write`)
		require.NoError(t, u.Change(flavor, "metadata: {annotations: {kerf.sh/card-memory: 24Gi}}"))
		assert.Equal(t, "12288", overheadOf(u.Make(half))["kerf.sh/vgpu-memory"])
		require.NoError(t, u.Change(reserved, "metadata: {annotations: {recount: now}}"))
		assert.Equal(t, "40960", overheadOf(reserved)["kerf.sh/vgpu-memory"])
	})
}
