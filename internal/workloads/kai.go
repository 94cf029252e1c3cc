package workloads

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/compat"
)

// ForKAI returns what a pod inherits under KAI from its topmost owner: that one's labels and annotations and,
// if it is one of the table's kinds, the marks that make a gang of all its pods.
func (t Table) ForKAI(owner *unstructured.Unstructured, dialects compat.Options) (map[string]string, error) {
	inherited := map[string]string{}
	maps.Copy(inherited, owner.GetAnnotations())
	maps.Copy(inherited, owner.GetLabels())
	maps.DeleteFunc(inherited, func(key, _ string) bool { return slices.Contains(Marks(), key) })
	kind := t.Find(owner.GroupVersionKind().GroupKind())
	if kind == nil {
		return inherited, nil
	}
	all, err := kind.AsGang(owner, dialects)
	// Nothing on a pod says which of several gangs it is in.
	if err != nil || len(all) == 0 || kind.LaterPartsApart && slices.ContainsFunc(all, func(p *Pods) bool { return p.Later }) {
		return inherited, err
	}
	for _, key := range []string{api.LabelPodGroup, api.AnnotationMinMember, api.AnnotationMinResources} {
		inherited[key] = Mark(&all[0].Template.ObjectMeta, key)
	}
	return inherited, nil
}
