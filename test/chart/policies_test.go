package chart

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/kerf-sh/kerf/api"
)

const (
	patience = 2 * time.Minute
	pause    = 200 * time.Millisecond
)

func account(component string) string { return "system:serviceaccount:kerf-system:kerf-" + component }

func plainPod(name string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "none"}}},
	}
}

// awaitRefusal allows for the moment that the API server takes to load a new policy.
func awaitRefusal(t *testing.T, message string, dryRun func() error) {
	t.Helper()
	require.EventuallyWithT(t, func(c *assert.CollectT) { require.ErrorContains(c, dryRun(), message) }, patience, pause)
}

func (in installation) testNodePolicy(t *testing.T) {
	for _, name := range []string{"own", "other"} {
		in.must(t, "kubectl", fmt.Sprintf(`{"apiVersion":"v1","kind":"Node","status":{"capacity":{"cpu":"8"}},
			"metadata":{"name":%q,"labels":{"pool":"a"},"annotations":{"note":"kept"}}}`, name), "create", "-f-")
	}
	// The API server adds the node's name to the identity of a pod's token.
	plugin := in.as(rest.ImpersonationConfig{
		UserName: account("device-plugin"), Extra: map[string][]string{"authentication.kubernetes.io/node-name": {"own"}},
	})
	patch := func(client kubernetes.Interface, node, body string, dryRun ...string) error {
		_, err := client.CoreV1().Nodes().Patch(t.Context(), node, types.MergePatchType, []byte(body), metav1.PatchOptions{DryRun: dryRun}, "status")
		return err
	}
	const offer = `{"metadata":{"annotations":{"kerf.sh/cards":"{}"}},
		"status":{"capacity":{"kerf.sh/vgpu-memory":"1"},"allocatable":{"kerf.sh/vgpu-memory":"1"}}}`

	awaitRefusal(t, "only the node on which it runs", func() error { return patch(plugin, "other", offer, metav1.DryRunAll) })
	require.ErrorContains(t, patch(in.as(rest.ImpersonationConfig{UserName: account("device-plugin")}), "own", offer), "only the node")
	require.NoError(t, patch(plugin, "own", offer))
	for _, body := range []string{
		`{"metadata":{"labels":{"pool":"b"}}}`,
		`{"metadata":{"labels":null}}`,
		`{"metadata":{"annotations":{"note":null}}}`,
		`{"metadata":{"annotations":{"more":"x"}}}`,
		`{"metadata":{"finalizers":["example.com/hold"]}}`,
		`{"status":{"capacity":{"cpu":"9"}}}`,
		`{"status":{"allocatable":{"example.com/thing":"1"}}}`,
		`{"status":{"conditions":[{"type":"Ready","status":"False"}]}}`,
	} {
		require.ErrorContains(t, patch(plugin, "own", body), "may change only the annotation", body)
		require.NoError(t, patch(in.admin, "other", body, metav1.DryRunAll), body)
	}
}

func (in installation) testGrantPolicy(t *testing.T) {
	in.must(t, "kubectl", "", "create", "role", "pods", "--verb=*", "--resource=pods,pods/status,pods/binding,bindings")
	in.must(t, "kubectl", "", "create", "rolebinding", "pods", "--role=pods", "--user=tenant")
	tenant := in.as(rest.ImpersonationConfig{UserName: "tenant"}).CoreV1()
	pods := tenant.Pods("default")
	var pod *corev1.Pod
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		var err error
		pod, err = pods.Create(t.Context(), plainPod("tenant"), metav1.CreateOptions{})
		require.NoError(c, err)
	}, patience, pause)
	grant := api.Grant{PodUID: pod.UID, Node: "own"}.Encode()
	binding := &corev1.Binding{
		ObjectMeta: metav1.ObjectMeta{Name: pod.Name, Annotations: map[string]string{api.AnnotationGrant: grant}},
		Target:     corev1.ObjectReference{Name: "own"},
	}
	annotate := func(key, value string, subresource ...string) error {
		body := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%s}}}`, key, value)
		_, err := pods.Patch(t.Context(), pod.Name, types.MergePatchType, body, metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}}, subresource...)
		return err
	}

	awaitRefusal(t, "never changes", func() error { return annotate(api.AnnotationGrant, `"forged"`) })
	require.ErrorContains(t, pods.Bind(t.Context(), binding, metav1.CreateOptions{}), "only Kerf's scheduler")
	require.ErrorContains(t, tenant.RESTClient().Post().Namespace("default").Resource("bindings").Body(binding).Do(t.Context()).Error(), "only Kerf's scheduler")

	scheduler := in.as(rest.ImpersonationConfig{UserName: account("scheduler")})
	require.NoError(t, scheduler.CoreV1().Pods("default").Bind(t.Context(), binding, metav1.CreateOptions{}))

	for _, value := range []string{`"edited"`, "null"} {
		require.ErrorContains(t, annotate(api.AnnotationGrant, value), "never changes")
		require.ErrorContains(t, annotate(api.AnnotationGrant, value, "status"), "never changes")
	}
	require.ErrorContains(t, annotate("volcano.sh/vgpu-ids-new", `"edited"`), "Volcano or HAMi")
	require.NoError(t, annotate("note", `"anything else"`))
}
