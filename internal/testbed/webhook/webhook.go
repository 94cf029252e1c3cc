// Package webhook installs the chart's own webhook configurations for a scheduler that runs outside the cluster.
package webhook

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/testbed/controlplane"
)

// Where the chart is taken to be installed, and what it then calls things.
const (
	Namespace     = "kerf-system"
	Name          = "kerf-webhook"
	SchedulerUser = "system:serviceaccount:" + Namespace + ":kerf-scheduler"
)

// Install applies the chart's webhook configurations, Secret and RBAC, with the Service replaced by a port on loopback.
// Each value is as for helm's --set. It returns the admission and compat flags that the chart gives the scheduler.
// Calling it again is an upgrade.
func Install(ctx context.Context, config *rest.Config, port int, values ...string) ([]string, error) {
	objects, err := Render(ctx, values...)
	if err != nil {
		return nil, err
	}
	cluster, err := client.New(config, client.Options{})
	if err != nil {
		return nil, err
	}
	if err := cluster.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: Namespace}}); client.IgnoreAlreadyExists(err) != nil {
		return nil, err
	}
	address := fmt.Sprintf("127.0.0.1:%d", port)
	var flags []string
	for _, object := range objects {
		switch kind := object.GetKind(); {
		case kind == "Deployment" && object.GetName() == "kerf-scheduler":
			flags = append(schedulerFlags(object), "--webhook-bind-address="+address)
			continue
		case strings.HasSuffix(kind, "WebhookConfiguration"):
			pointAt(address, object)
		case kind != "Secret" && !strings.Contains(kind, "Role"):
			continue
		}
		if err := cluster.Apply(ctx, client.ApplyConfigurationFromUnstructured(object), client.FieldOwner("helm")); err != nil {
			return nil, fmt.Errorf("applying %s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
	return flags, nil
}

// Await returns once the API server reaches the webhook through both configurations.
func Await(ctx context.Context, config *rest.Config) error {
	cluster, err := client.New(config, client.Options{})
	if err != nil {
		return err
	}
	var last error
	err = wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, 2*time.Minute, true, func(ctx context.Context) (bool, error) {
		limits := corev1.ResourceList{api.ResourceNumber: resource.MustParse("1")}
		pod := &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, GenerateName: "probe-"},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "none", Resources: corev1.ResourceRequirements{Limits: limits}}}},
		}
		if last = cluster.Create(ctx, pod, client.DryRunAll); last != nil || pod.Spec.SchedulerName != api.SchedulerName {
			return false, nil
		}
		negative := &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "kerf.sh/v1alpha1", "kind": "Queue", "metadata": map[string]any{"generateName": "probe-"},
			"spec": map[string]any{"limit": map[string]any{"cpu": "-1"}},
		}}
		last = cluster.Create(ctx, negative, client.DryRunAll)
		return last != nil && strings.Contains(last.Error(), "denied the request"), nil
	})
	if err != nil {
		return fmt.Errorf("waiting for the webhook: %w", errors.Join(err, last))
	}
	return nil
}

// Render returns the chart's objects. Each value is as for helm's --set.
func Render(ctx context.Context, values ...string) ([]*unstructured.Unstructured, error) {
	helm, errHelm := controlplane.Binary("helm")
	root, errRoot := controlplane.Root()
	if err := errors.Join(errHelm, errRoot); err != nil {
		return nil, err
	}
	args := []string{"template", "kerf", filepath.Join(root, "charts", "kerf"), "--namespace", Namespace, "--kube-version", "1.34.0"}
	for _, value := range values {
		args = append(args, "--set", value)
	}
	var manifests, complaints bytes.Buffer
	command := exec.CommandContext(ctx, helm, args...)
	command.Stdout, command.Stderr = &manifests, &complaints
	if err := command.Run(); err != nil {
		return nil, fmt.Errorf("rendering the chart: %w: %s", err, &complaints)
	}
	var objects []*unstructured.Unstructured
	for decoder := yaml.NewYAMLToJSONDecoder(&manifests); ; {
		object := &unstructured.Unstructured{}
		if err := decoder.Decode(&object.Object); errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return nil, err
		}
		objects = append(objects, object)
	}
}

func pointAt(address string, configuration *unstructured.Unstructured) {
	for _, each := range configuration.Object["webhooks"].([]any) {
		hook := each.(map[string]any)
		path, _, _ := unstructured.NestedString(hook, "clientConfig", "service", "path")
		hook["clientConfig"] = map[string]any{"url": "https://" + address + path}
	}
}

func schedulerFlags(deployment *unstructured.Unstructured) []string {
	containers, _, _ := unstructured.NestedSlice(deployment.Object, "spec", "template", "spec", "containers")
	args, _, _ := unstructured.NestedStringSlice(containers[0].(map[string]any), "args")
	return slices.DeleteFunc(args, func(arg string) bool {
		return !strings.HasPrefix(arg, "--webhook-") && !strings.HasPrefix(arg, "--compat")
	})
}
