package overview

import (
	"errors"
	"reflect"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/compat"
)

// GrantOf returns a bound pod's grant, or what Volcano vGPU or HAMi gave it before Kerf took its node over.
// Volcano's sizes are not scaled by its memory factor here, as they are in an Overview.
func GrantOf(pod *corev1.Pod) (api.Grant, error) { return grantOf(pod, 1) }

func grantOf(pod *corev1.Pod, volcanoFactor int64) (api.Grant, error) {
	grant, err := api.GrantOf(pod)
	if errors.Is(err, api.ErrNoGrant) {
		former := compat.Options{Dialects: []compat.Dialect{compat.Volcano, compat.HAMi}, VolcanoMemoryFactor: volcanoFactor}
		if adopted, _, err := former.Adopt(pod); err == nil && len(adopted.Containers) > 0 {
			return adopted, nil
		}
	}
	return grant, err
}

func sizedByFactor(pod *corev1.Pod) bool {
	once, _ := grantOf(pod, 1)
	twice, _ := grantOf(pod, 2)
	return !reflect.DeepEqual(once, twice)
}

// VolcanoFactors returns, by node, the memory factor that its device plugin was given.
// Volcano records a pod's memory in units of that factor, where HAMi records MiB.
func VolcanoFactors(pods []*corev1.Pod) map[string]int64 {
	factors := map[string]int64{}
	for _, pod := range pods {
		if Component(pod) != "device-plugin" || api.Finished(pod) {
			continue
		}
		for _, arg := range pod.Spec.Containers[0].Args {
			if text, ok := strings.CutPrefix(arg, "--compat-volcano-memory-factor="); ok {
				factors[pod.Spec.NodeName], _ = strconv.ParseInt(text, 10, 32) // The plugin refuses to start on a bad one.
			}
		}
	}
	return factors
}

// LabelName is "kerf" on all that the chart installs.
const LabelName = "app.kubernetes.io/name"

// Component names the part of Kerf that a pod or its controller runs, or nothing.
func Component(object metav1.Object) string {
	if object.GetLabels()[LabelName] != "kerf" {
		return ""
	}
	return object.GetLabels()["app.kubernetes.io/component"]
}
