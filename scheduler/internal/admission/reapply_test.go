package admission_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/testbed/controlplane"
	"github.com/kerf-sh/kerf/internal/testbed/simcluster"
	"github.com/kerf-sh/kerf/internal/testbed/user"
	"github.com/kerf-sh/kerf/internal/testbed/webhook"
)

const (
	clientSide = "apply"
	serverSide = "apply --server-side"
)

// send gives kubectl some manifests, each in YAML's braces.
func send(t *testing.T, u *user.User, command string, manifests ...string) error {
	stream := "---\n" + strings.Join(manifests, "\n---\n")
	_, err := plane.Kubectl(t.Context(), stream, append(strings.Fields(command), "--namespace", u.Namespace, "--filename=-")...)
	return err
}

func storedPods(t *testing.T, u *user.User) []corev1.Pod {
	var pods corev1.PodList
	require.NoError(t, u.List(t.Context(), &pods, client.InNamespace(u.Namespace)))
	return pods.Items
}

// rewrittenPods has a pod for each thing that admission rewrites.
func rewrittenPods() (manifests []string) {
	for i, c := range []struct{ metadata, limits, spec string }{
		{limits: "kerf.sh/vgpu-memory: 4Gi"},
		{limits: "kerf.sh/vgpu-memory: 4G, kerf.sh/vgpu-number: 2, kerf.sh/vgpu-cores: 10, cpu: 0.5"},
		{limits: "kerf.sh/vgpu-memory-percentage: 50"},
		{limits: oneCard},
		{limits: oneCard, spec: "tolerations: [{key: mine, operator: Exists}]"},
		{limits: oneCard, spec: "schedulerName: default-scheduler"},
		{limits: "kerf.sh/vgpu-memory: 4Gi", spec: "schedulerName: other"},
		{limits: "kerf.sh/vgpu-memory: 1Gi", spec: `initContainers: [
			{name: asks, image: none, resources: {requests: {kerf.sh/vgpu-memory: 2Gi}}, env: [{name: NVIDIA_VISIBLE_DEVICES, value: all}, {name: A}]},
			{name: other, image: none, env: [{name: A}, {name: B}]}]`},
		{limits: "nvidia.com/gpu: 1"},
		{limits: "nvidia.com/gpu: 2, nvidia.com/gpumem-percentage: 25", metadata: "annotations: {nvidia.com/use-gputype: A100}"},
		{limits: "nvidia.com/mig-2g.10gb: 1"},
		{limits: "volcano.sh/vgpu-number: 1, volcano.sh/vgpu-memory: 3000", spec: "schedulerName: volcano"},
		{metadata: "annotations: {scheduling.k8s.io/group-name: job}", spec: "schedulerName: volcano"},
	} {
		manifests = append(manifests, user.Pod(fmt.Sprintf("name: pod-%d, %s", i, c.metadata), c.limits, c.spec))
	}
	return manifests
}

func TestSendingAPodsManifestAgainChangesNothing(t *testing.T) {
	admin := user.New(t, cluster)
	admin.Make("{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: cards}, handler: nvidia, overhead: {podFixed: {cpu: 10m}}}")
	reconfigure(t, "admission.runtimeClassName=cards", "compat.hami.enabled=true", "compat.volcano.enabled=true")
	manifests := rewrittenPods()
	admin.Eventually(func(c *assert.CollectT) {
		pod, err := admin.Submit(user.Pod("", "nvidia.com/gpu: 1", ""), client.DryRunAll)
		require.NoError(c, err)
		assert.Contains(c, pod.Object["spec"], "runtimeClassName", "the dialects' webhooks are not called yet")
	})
	for _, commands := range [][2]string{{clientSide, clientSide}, {serverSide, serverSide}, {"create", "replace"}} {
		t.Run(commands[1], func(t *testing.T) {
			u := user.New(t, cluster)
			require.NoError(t, send(t, u, commands[0], manifests...))
			before := storedPods(t, u)
			require.NoError(t, send(t, u, commands[1], manifests...))
			for i, after := range storedPods(t, u) {
				assert.Equal(t, before[i].Spec, after.Spec, after.Name)
				assert.Equal(t, before[i].Labels, after.Labels, after.Name)
				assert.Equal(t, before[i].Annotations, after.Annotations, after.Name)
			}
		})
	}
}

func TestAManifestMayChangeAnythingButItsCards(t *testing.T) {
	const share, half = "kerf.sh/vgpu-memory: 4Gi", "kerf.sh/vgpu-memory-percentage: 50"
	changes := [][2]string{
		{share, "kerf.sh/vgpu-memory: 8Gi"},
		{share, share + ", kerf.sh/vgpu-cores: 10"},
		{share + ", kerf.sh/vgpu-number: 2", share},
		{share, oneCard},
		{share, half},
		{half, "kerf.sh/vgpu-memory-percentage: 60"},
		{oneCard, share},
	}
	for _, command := range []string{clientSide, serverSide} {
		u := user.New(t, cluster)
		var first, second []string
		for i, change := range changes {
			name := fmt.Sprint("name: pod-", i)
			first, second = append(first, user.Pod(name, change[0], "")), append(second, user.Pod(name, change[1], ""))
		}
		require.NoError(t, send(t, u, command, first...))
		err := send(t, u, command, second...)
		require.ErrorContains(t, err, `container "main" asks for 4 GiB and 0 cores of 1 card, and cannot change to 8 GiB and 0 cores of 1 card`)
		assert.Equal(t, len(changes), strings.Count(err.Error(), "delete it and create it again"), err)

		respelt := user.Pod("name: pod-0, labels: {new: label}", "kerf.sh/vgpu-memory: 4096Mi", "")
		require.NoError(t, send(t, u, command, strings.Replace(respelt, "image: none", "image: newer", 1)))
		pod := storedPods(t, u)[0]
		assert.Equal(t, []string{"label", "newer"}, []string{pod.Labels["new"], pod.Spec.Containers[0].Image})
		assert.ErrorContains(t, send(t, u, command, user.Pod("name: pod-0", share+", cpu: 2", "")), "pod updates may not change fields")
	}
}

func TestLosingAPercentageIsAChangeThoughTheSpecStaysTheSame(t *testing.T) {
	u := user.New(t, cluster)
	require.NoError(t, send(t, u, clientSide, user.Pod("name: half", oneCard+", kerf.sh/vgpu-memory-percentage: 50", "")))
	assert.ErrorContains(t, send(t, u, clientSide, user.Pod("name: half", oneCard, "")), "cannot change to 100% of the memory")
}

func TestAPodOfAnEarlierReleaseKeepsItsForm(t *testing.T) {
	// Kerf's own pods skip the webhook, so this one is stored as written: with no cores and no toleration.
	u := user.In(t, cluster, metav1.ObjectMeta{Name: webhook.Namespace})
	containers := "initContainers: [{name: share, image: none, resources: {limits: {%s}}}]"
	pod := u.MakePod(user.Pod("name: earlier, labels: {app.kubernetes.io/name: kerf}", oneCard,
		"schedulerName: kerf, "+fmt.Sprintf(containers, oneCard+", kerf.sh/vgpu-memory: 4096")))
	require.NoError(t, u.Change(pod, "metadata: {labels: null}"))
	require.Empty(t, tolerated(pod))

	require.NoError(t, send(t, u, clientSide, user.Pod("name: earlier", oneCard, fmt.Sprintf(containers, "kerf.sh/vgpu-memory: 4Gi"))))
	after := &corev1.Pod{}
	require.NoError(t, u.Get(t.Context(), client.ObjectKeyFromObject(pod), after))
	assert.Equal(t, pod.Spec, after.Spec)
}

func TestOrdinaryUpdatesNeverWaitForTheWebhook(t *testing.T) {
	u := user.New(t, cluster)
	require.NoError(t, send(t, u, clientSide, user.Pod("name: share", "kerf.sh/vgpu-memory: 4Gi", "")))
	pod := &storedPods(t, u)[0]
	stopWebhook(t)
	calls := func() (lines []string) {
		metrics, err := plane.Kubectl(t.Context(), "", "get", "--raw=/metrics")
		require.NoError(t, err)
		for line := range strings.Lines(metrics) {
			if strings.HasPrefix(line, "apiserver_admission_webhook_fail_open_count") && strings.Contains(line, "pod-updates") {
				lines = append(lines, line)
			}
		}
		return lines
	}
	before := calls()
	for _, patch := range []string{
		"metadata: {labels: {a: b}, annotations: {kerf.sh/fence: '1'}}", "metadata: {finalizers: [example.com/hold]}",
		"metadata: {finalizers: null}", "spec: {activeDeadlineSeconds: 600}",
	} {
		require.NoError(t, u.Change(pod, patch))
	}
	pod.Spec.Containers[0].Image = "newer"
	require.NoError(t, u.Update(t.Context(), pod))
	pod.Status.Message = "waits"
	require.NoError(t, u.Status().Update(t.Context(), pod))
	assert.Equal(t, before, calls())

	require.NoError(t, u.Change(pod, "metadata: {annotations: {kubectl.kubernetes.io/last-applied-configuration: '{}'}}"))
	assert.NotEqual(t, before, calls(), "an update that does call the webhook goes through without it")
}

func TestTheExamplesCanBeAppliedToTheirRunningPods(t *testing.T) {
	root, err := controlplane.Root()
	require.NoError(t, err)
	examples := filepath.Join(root, "docs", "examples")
	tainted := simcluster.ForTest(t, simcluster.Options{Nodes: []simcluster.Node{{Name: "gpu-1", Cards: "4xH100-80GB,2xA100-40GB,1xL40S"}}})
	u := user.In(t, tainted.Config, metav1.ObjectMeta{Name: metav1.NamespaceDefault})
	kubectl := func(command string, args ...string) {
		_, err := tainted.Kubectl(t.Context(), "", append(strings.Fields(command), args...)...)
		require.NoError(t, err)
	}
	kubectl("taint node gpu-1 nvidia.com/gpu=present:NoSchedule")
	for _, command := range []string{clientSide, serverSide} {
		kubectl(command, "--filename", examples)
		var before, after corev1.Pod
		u.Await("hello", &before, func(c *assert.CollectT) { assert.Equal(c, corev1.PodRunning, before.Status.Phase) })
		kubectl(command, "--filename", examples)
		kubectl(strings.Replace(command, "apply", "diff", 1), "--filename", filepath.Join(examples, "10-share.yaml"))
		require.NoError(t, u.Get(t.Context(), client.ObjectKeyFromObject(&before), &after))
		assert.Equal(t, before.ResourceVersion, after.ResourceVersion)
		assert.Contains(t, after.Annotations, api.AnnotationGrant)
		kubectl("delete pods,jobs,deployments,podgroups.kerf.sh --all --all-namespaces")
	}
}
