//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/testbed/controlplane"
	"github.com/kerf-sh/kerf/internal/testbed/nvml"
	"github.com/kerf-sh/kerf/test/e2e/internal/node"
)

const kerfNamespace = "kerf-system"

// run returns the output of helm or kubectl.
func run(tool, stdin string, args ...string) (string, error) {
	path, err := controlplane.Binary(tool)
	if err != nil {
		return "", err
	}
	var complaints strings.Builder
	command := exec.Command(path, append(args, "--kubeconfig", cluster.Kubeconfig)...)
	command.Stdin, command.Stderr = strings.NewReader(stdin), &complaints
	output, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", command, err, &complaints)
	}
	return string(output), nil
}

func kubectl(t require.TestingT, stdin string, args ...string) string {
	output, err := run("kubectl", stdin, args...)
	require.NoError(t, err)
	return output
}

// helm changes the release, and waits for the change.
func helm(args ...string) error {
	_, err := run("helm", "", append(args, "--namespace", kerfNamespace, "--wait", "--timeout", patience.String())...)
	return err
}

// install installs or upgrades to the chart, with default values but for the given settings, the driver's place and MIG.
func install(chart string, settings ...string) error {
	if chart != formerRelease.chart() {
		settings = append(settings, cutsOnDemand)
	}
	values := strings.Join(append(settings, "nodes.driverRoot="+driverRoot), ",")
	return helm("upgrade", "kerf", chart, "--install", "--create-namespace", "--reset-values", "--set", values)
}

// upgrade runs `helm upgrade` to the given settings.
func upgrade(t *testing.T, settings ...string) {
	t.Helper()
	require.NoError(t, install(thisRelease.chart(), settings...))
	awaitKerf(t)
}

// restoreLater brings back the default installation when the test ends.
func restoreLater(t *testing.T) { t.Cleanup(func() { upgrade(t) }) }

func kerfPods(t require.TestingT, component string) []corev1.Pod {
	selector := metav1.ListOptions{LabelSelector: "app.kubernetes.io/component=" + component}
	list, err := client.CoreV1().Pods(kerfNamespace).List(context.Background(), selector)
	require.NoError(t, err)
	return list.Items
}

func theNode(t require.TestingT) *corev1.Node {
	got, err := client.CoreV1().Nodes().Get(context.Background(), node.Name, metav1.GetOptions{})
	require.NoError(t, err)
	return got
}

func cordon(t *testing.T, closed bool) {
	patch := fmt.Appendf(nil, `{"spec":{"unschedulable":%t}}`, closed)
	_, err := client.CoreV1().Nodes().Patch(context.Background(), node.Name, types.MergePatchType, patch, metav1.PatchOptions{})
	require.NoError(t, err)
}

func isReady(pod corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

// awaitKerf waits until only the present pods of Kerf are left, all ready, the node offers its slots,
// and admission answers.
func awaitKerf(t *testing.T) {
	t.Helper()
	eventually(t, func(c *assert.CollectT) {
		for component, replicas := range map[string]int{"scheduler": 2, "device-plugin": 1, "monitor": 1} {
			pods := kerfPods(c, component)
			require.Len(c, pods, replicas, component)
			for _, pod := range pods {
				require.True(c, isReady(pod), "%s is not ready", pod.Name)
			}
		}
		served, err := cluster.Serves(context.Background(), api.ResourceNumber)
		require.NoError(c, err)
		require.True(c, served, "the kubelet has no slots")
		require.Positive(c, allocatable(theNode(c), api.ResourceNumber))
		require.Positive(c, allocatable(theNode(c), api.ResourceMemory))
		dryRun := metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}
		trial, err := client.CoreV1().Pods("default").Create(context.Background(), pod("trial", app("main", "1Gi")), dryRun)
		require.NoError(c, err)
		require.Equal(c, api.SchedulerName, trial.Spec.SchedulerName)
	})
}

func allocatable(node *corev1.Node, name corev1.ResourceName) int64 {
	quantity := node.Status.Allocatable[name]
	return quantity.Value()
}

// replacePlugin deletes the device plugin's pod, and waits for the next.
func replacePlugin(t *testing.T) {
	t.Helper()
	old := kerfPods(t, "device-plugin")[0]
	require.NoError(t, client.CoreV1().Pods(kerfNamespace).Delete(context.Background(), old.Name, metav1.DeleteOptions{}))
	awaitKerf(t)
}

// setCards changes what the driver reports, until the test ends.
func setCards(t *testing.T, cards []nvml.Card) {
	require.NoError(t, driver.Set(cards...))
	t.Cleanup(func() { require.NoError(t, driver.Set(usualCards()...)) })
}
