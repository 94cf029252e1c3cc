package grants

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

// UsersLabels stands, in a list of keys, for all but those that Kubernetes's controllers add.
const UsersLabels = "*"

// maxUsersLabels bounds what one pod can put into Prometheus.
const maxUsersLabels = 32

// CheckLabels refuses a list that has anything but label keys and UsersLabels.
func CheckLabels(keys []string) error {
	for _, key := range keys {
		if key != UsersLabels && len(validation.IsQualifiedName(key)) > 0 {
			return fmt.Errorf("%q is not the key of a label, or %s", key, UsersLabels)
		}
	}
	return nil
}

// joinLabels needs no escapes, as no label has a comma or an equals sign.
func joinLabels(labels map[string]string, keys []string) string {
	var pairs []string
	room := 0
	if slices.Contains(keys, UsersLabels) {
		room = maxUsersLabels
	}
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		if !slices.Contains(keys, key) {
			if room == 0 || generated(key) {
				continue
			}
			room--
		}
		pairs = append(pairs, key+"="+labels[key])
	}
	return strings.Join(pairs, ",")
}

// generated labels differ for each pod, Job or revision, and would make the sums by label as many as the pods.
func generated(key string) bool {
	return strings.HasPrefix(key, "batch.kubernetes.io/") || slices.Contains([]string{
		"job-name", "controller-uid", "pod-template-hash", "pod-template-generation", "controller-revision-hash",
		"statefulset.kubernetes.io/pod-name", "apps.kubernetes.io/pod-index",
	}, key)
}
