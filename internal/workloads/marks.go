package workloads

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/compat"
)

// Labels lists the Marks that are labels on a pod.
func Labels() []string { return []string{api.LabelPodGroup, api.LabelTaskGroup, api.LabelQueue} }

// Marks lists the labels and annotations of Kerf's that may be written once, on a workload, for all of its pods.
func Marks() []string {
	return append(Labels(), api.AnnotationMinMember, api.AnnotationTopologyRequired, api.AnnotationTopologyPreferred, api.AnnotationIsolation, api.AnnotationMovable)
}

// Mark reads one of the Marks, from a label or an annotation alike.
func Mark(meta *metav1.ObjectMeta, key string) string {
	if value := meta.Labels[key]; value != "" {
		return value
	}
	return strings.TrimSpace(meta.Annotations[key])
}

// SameMarks reports whether two versions of a workload have the same Marks.
func SameMarks(a, b *metav1.ObjectMeta) bool {
	return !slices.ContainsFunc(Marks(), func(key string) bool { return Mark(a, key) != Mark(b, key) })
}

// Stamp copies a workload's marks to its template, and takes back those that it has lost since its previous version.
// A minimum of "all" becomes the given number of members.
func Stamp(meta, previous, template *metav1.ObjectMeta, members int) (warnings []string, err error) {
	for _, key := range Marks() {
		present, set := template.Labels, metav1.SetMetaDataLabel
		isLabel := slices.Contains(Labels(), key)
		if !isLabel {
			present, set = template.Annotations, metav1.SetMetaDataAnnotation
		}
		value, before := Mark(meta, key), Mark(previous, key)
		stale := present[key] == before || key == api.AnnotationMinMember && before == api.AllMembers
		if other := strings.TrimSpace(meta.Annotations[key]); other != "" && other != value {
			return nil, fmt.Errorf("%s is %q as a label and %q as an annotation: keep one", key, value, other)
		}
		if faults := validation.IsValidLabelValue(value); isLabel && len(faults) > 0 {
			return nil, fmt.Errorf("%s is %q: %s", key, value, faults[0])
		}
		if key == api.AnnotationMinMember && (value == api.AllMembers || value == "" && wantsAll(template)) {
			value, stale = strconv.Itoa(max(members, 1)), true
		}
		switch {
		case value == "" && stale:
			delete(present, key)
		case value != "":
			if present[key] != "" && present[key] != value && !stale && !isOwnGroup(present[key]) {
				warnings = append(warnings, fmt.Sprintf("%s: %s on the workload replaces %q in its template", key, value, present[key]))
			}
			set(template, key, value)
		}
	}
	return warnings, nil
}

// JobMembers returns how many pods a Job starts together.
func JobMembers(job *batchv1.JobSpec) int32 {
	parallel := ptr.Deref(job.Parallelism, 1)
	return min(parallel, ptr.Deref(job.Completions, parallel))
}

func wantsAll(meta *metav1.ObjectMeta) bool {
	return Mark(meta, api.AnnotationMinMember) == api.AllMembers
}

// ownGroups starts the name of each group that Kerf names for a workload.
const ownGroups = "kerf-"

func isOwnGroup(group string) bool { return strings.HasPrefix(group, ownGroups) }

// GroupName names a group for a workload of a kind.
func GroupName(kind string, parts ...string) string {
	return compat.Name(ownGroups + strings.ToLower(kind) + "-" + strings.Join(parts, "-"))
}

// Group gives its own gang to a pod of an object that makes several, once the controller has labelled it.
func (t Table) Group(pod *metav1.ObjectMeta) {
	kind := t.Labelling(pod.Labels)
	if kind == nil || pod.Annotations[api.AnnotationMinMember] == "" {
		return
	}
	if size := pod.Annotations[kind.SizeAnnotation]; wantsAll(pod) && size != "" {
		pod.Annotations[api.AnnotationMinMember] = size
	}
	var values []string
	for _, label := range kind.GroupBy {
		values = append(values, pod.Labels[label])
	}
	if pod.Labels[api.LabelPodGroup] == "" && !slices.Contains(values, "") {
		pod.Labels[api.LabelPodGroup] = GroupName(kind.Kind, values...)
	}
}
