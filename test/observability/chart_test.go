package observability

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"os"
	"os/exec"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/kerf-sh/kerf/internal/bill"
	"github.com/kerf-sh/kerf/internal/testbed/controlplane"
)

// A manifest has the fields that these tests read, of any kind of object.
type manifest struct {
	Kind     string
	Metadata metav1.ObjectMeta
	Data     map[string]string
	Spec     struct {
		Groups              []any
		Template            corev1.PodTemplateSpec
		Selector            metav1.LabelSelector
		PodMetricsEndpoints []struct {
			Port        string
			HonorLabels bool
		}
	}
}

// render returns the chart's objects by kind.
func render(t *testing.T, values ...string) map[string][]manifest {
	helm, err := controlplane.Binary("helm")
	require.NoError(t, err)
	args := []string{"template", "kerf", chart, "--namespace=kerf-system", "--kube-version=1.34.0"}
	for _, value := range values {
		args = append(args, "--set="+value)
	}
	var complaints bytes.Buffer
	command := exec.CommandContext(t.Context(), helm, args...)
	command.Stderr = &complaints
	output, err := command.Output()
	require.NoError(t, err, complaints.String())

	objects := map[string][]manifest{}
	for decoder := yaml.NewYAMLToJSONDecoder(bytes.NewReader(output)); ; {
		var object manifest
		err := decoder.Decode(&object)
		if errors.Is(err, io.EOF) {
			return objects
		}
		require.NoError(t, err)
		objects[object.Kind] = append(objects[object.Kind], object)
	}
}

// sidecarFiles returns the files that Grafana's sidecar would load from a namespace.
func sidecarFiles(objects map[string][]manifest, namespace string) map[string]string {
	files := map[string]string{}
	for _, configMap := range objects["ConfigMap"] {
		if configMap.Metadata.Labels["grafana_dashboard"] == "1" && configMap.Metadata.Namespace == namespace {
			maps.Copy(files, configMap.Data)
		}
	}
	return files
}

func TestAPlainInstallShipsTheDashboardsAndNeedsNoOperator(t *testing.T) {
	t.Parallel()
	objects := render(t)
	require.NotContains(t, objects, "PodMonitor")
	require.NotContains(t, objects, "PrometheusRule")
	files := sidecarFiles(objects, "kerf-system")
	require.Len(t, files, 4)
	for name, shipped := range files {
		generated, err := os.ReadFile(chart + "/dashboards/" + name)
		require.NoError(t, err)
		require.JSONEq(t, string(generated), shipped)
	}
	require.Len(t, sidecarFiles(render(t, "observability.dashboards.namespace=grafana"), "grafana"), 4)
	require.Empty(t, sidecarFiles(render(t, "observability.dashboards.enabled=false"), "kerf-system"))
}

func TestEachPodMonitorFindsOneProgramAndItsPort(t *testing.T) {
	t.Parallel()
	objects := render(t, "observability.podMonitor.enabled=true", "observability.podMonitor.labels.release=stack")
	var scraped []string
	for _, monitor := range objects["PodMonitor"] {
		require.Equal(t, "stack", monitor.Metadata.Labels["release"])
		endpoint := monitor.Spec.PodMetricsEndpoints[0]
		require.True(t, endpoint.HonorLabels)
		for _, workload := range slices.Concat(objects["DaemonSet"], objects["Deployment"]) {
			pod := workload.Spec.Template
			hasPort := slices.ContainsFunc(pod.Spec.Containers[0].Ports, func(port corev1.ContainerPort) bool { return port.Name == endpoint.Port })
			if hasPort && labels.SelectorFromSet(monitor.Spec.Selector.MatchLabels).Matches(labels.Set(pod.Labels)) {
				scraped = append(scraped, workload.Metadata.Name)
			}
		}
	}
	require.ElementsMatch(t, []string{"kerf-monitor", "kerf-scheduler"}, scraped)
}

func TestTheChartShipsTheRulesThatAreTested(t *testing.T) {
	t.Parallel()
	alerts, err := os.ReadFile(chart + "/rules/alerts.yaml")
	require.NoError(t, err)
	records, err := bill.Rules(bill.Hourly)
	require.NoError(t, err)
	for value, text := range map[string][]byte{"alerts": alerts, "recordingRules": records} {
		var tested struct{ Groups []any }
		require.NoError(t, yaml.Unmarshal(text, &tested))
		require.NotEmpty(t, tested.Groups)
		rules := render(t, "observability."+value+".enabled=true")["PrometheusRule"]
		require.Len(t, rules, 1)
		require.Equal(t, tested.Groups, rules[0].Spec.Groups)
	}
}

func TestTheBillsLabelsReachTheScheduler(t *testing.T) {
	t.Parallel()
	scheduler := render(t, "scheduler.billLabels={*,job-name}")["Deployment"][0]
	require.Contains(t, scheduler.Spec.Template.Spec.Containers[0].Args, "--bill-labels=*,job-name")
}
