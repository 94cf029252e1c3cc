package workloads

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/api/v1alpha1"
	"github.com/kerf-sh/kerf/internal/compat"
	"github.com/kerf-sh/kerf/internal/units"
)

// Stamp copies the Marks of an operator's object to its templates, in place. Its old version may be nil.
// It returns the object's pods as they then are, and none if there was nothing to do.
func (k *Kind) Stamp(object, old *unstructured.Unstructured, dialects compat.Options) (all []*Pods, warnings []string, err error) {
	meta, previous, before, none := metaOf(object), &metav1.ObjectMeta{}, &metav1.ObjectMeta{}, &metav1.ObjectMeta{}
	if all, err = k.PodsOf(object); err != nil && SameMarks(meta, none) {
		return nil, nil, nil // It may have nothing to do with Kerf.
	} else if err != nil {
		return nil, nil, err
	}
	if old != nil {
		previous = metaOf(old)
		if earlier, _ := k.PodsOf(old); len(earlier) > 0 {
			before = &earlier[0].Template.ObjectMeta
		}
		// It was made before Kerf could read it. To stamp it now would restart its pods, or be refused by its operator.
		if SameMarks(meta, previous) && !SameMarks(meta, none) && SameMarks(before, none) {
			return nil, nil, nil
		}
	}
	if Mark(meta, api.AnnotationMinMember) == "" && slices.ContainsFunc(all, func(p *Pods) bool { return wantsAll(&p.Template.ObjectMeta) }) {
		metav1.SetMetaDataAnnotation(meta, api.AnnotationMinMember, api.AllMembers)
	}
	if len(all) == 0 && !SameMarks(meta, none) {
		return nil, []string{"this " + k.Kind + " has no pod template that Kerf can find, so its kerf.sh/ labels and annotations do nothing"}, nil
	}
	for _, pods := range all {
		more, err := Stamp(meta, previous, &pods.Template.ObjectMeta, 1)
		if warnings = append(warnings, more...); err != nil {
			return nil, nil, err
		}
	}
	if minimum := Mark(meta, api.AnnotationMinMember); minimum != "" {
		err = gang{k, object, meta, before, dialects}.form(all, minimum)
	} else if Mark(previous, api.AnnotationMinMember) != "" {
		for _, pods := range all {
			if delete(pods.Template.Annotations, api.AnnotationMinResources); isOwnGroup(pods.Template.Labels[api.LabelPodGroup]) {
				delete(pods.Template.Labels, api.LabelPodGroup)
			}
		}
	}
	for _, pods := range all {
		err = cmp.Or(err, pods.writeMarks())
	}
	return all, slices.Compact(warnings), err
}

// AsGang returns the object's pods as they would be if its only mark were a minimum of "all".
func (k *Kind) AsGang(object *unstructured.Unstructured, dialects compat.Options) ([]*Pods, error) {
	marked := object.DeepCopy()
	marked.SetLabels(map[string]string{api.AnnotationMinMember: api.AllMembers})
	annotations := marked.GetAnnotations()
	maps.DeleteFunc(annotations, func(key, _ string) bool { return slices.Contains(Marks(), key) })
	marked.SetAnnotations(annotations)
	all, _, err := k.Stamp(marked, nil, dialects)
	return all, err
}

// A gang is an object whose marks ask for one. before is its first template, as it was before this change.
type gang struct {
	kind         *Kind
	object       *unstructured.Unstructured
	meta, before *metav1.ObjectMeta
	dialects     compat.Options
}

func (g gang) form(all []*Pods, minimum string) error {
	var together []*Pods
	name, atOnce, staged := g.name(all), 0, false
	for _, pods := range all {
		if pods.Later && g.kind.LaterPartsApart && Mark(g.meta, api.LabelPodGroup) == "" {
			members := 1
			if minimum == api.AllMembers {
				members = pods.Count
			}
			if err := g.join([]*Pods{pods}, compat.Name(name+"-"+pods.Name), members, false); err != nil {
				return err
			}
			continue
		}
		if together, staged = append(together, pods), staged || pods.Later && pods.Count > 0; !pods.Later {
			atOnce += pods.Count
		}
	}
	members, err := strconv.Atoi(minimum)
	switch {
	case minimum == api.AllMembers:
		members = atOnce
		// More pods in a gang that runs are elastic. A higher minimum would have it evicted if they found no room.
		if earlier, err := strconv.Atoi(g.before.Annotations[api.AnnotationMinMember]); err == nil && len(g.kind.GroupBy) == 0 {
			members = min(members, earlier)
		}
	case err != nil:
		return nil // The check of the templates says what is wrong with it.
	case members > atOnce && Mark(g.meta, api.LabelPodGroup) == "":
		return fmt.Errorf("this %s makes %s before it waits, so the gang would never reach its %s of %d: write %s, or a smaller number",
			g.kind.Kind, units.Count(atOnce, "pod"), api.AnnotationMinMember, members, api.AllMembers)
	}
	return g.join(together, name, members, staged && minimum == api.AllMembers)
}

// name returns "" if each of the object's gangs is named when its pods are made.
func (g gang) name(all []*Pods) string {
	if len(g.kind.GroupBy) > 0 {
		return ""
	}
	// A RayCluster keeps the group of the RayJob that made it, and an object with a generated name its first.
	return cmp.Or(all[0].Template.Labels[api.LabelPodGroup], g.before.Labels[api.LabelPodGroup],
		GroupName(g.kind.Kind, cmp.Or(g.meta.Name, g.meta.GenerateName+rand.Text())))
}

// join makes the parts one gang. If it is staged, it starts only when the pods that come later fit too.
func (g gang) join(parts []*Pods, name string, members int, staged bool) error {
	if holds(g.kind.FirstAloneIf, g.object.Object) && members > 1 {
		members, staged = 1, true
	}
	var total []byte
	if staged {
		sum, err := g.minResources(parts)
		if err != nil {
			return err
		}
		total, _ = json.Marshal(sum) // Quantities always encode.
	}
	for _, pods := range parts {
		template := &pods.Template.ObjectMeta
		if metav1.SetMetaDataAnnotation(template, api.AnnotationMinMember, strconv.Itoa(max(members, 1))); name != "" {
			metav1.SetMetaDataLabel(template, api.LabelPodGroup, name)
		}
		// What a RayJob has worked out for its RayCluster stands.
		if staged || metav1.GetControllerOfNoCopy(g.object) == nil {
			template.Annotations[api.AnnotationMinResources] = string(total)
		}
	}
	return nil
}

// minResources sums what the pods will request. A percentage has no size yet, so it counts as a share with next to no memory.
func (g gang) minResources(parts []*Pods) (corev1.ResourceList, error) {
	sum := corev1.ResourceList{}
	add := func(name corev1.ResourceName, amount resource.Quantity, times int) {
		if amount = amount.DeepCopy(); !amount.IsZero() && times > 0 {
			amount.Mul(int64(times))
			total := sum.Name(name, resource.BinarySI)
			total.Add(amount)
			sum[name] = *resource.NewDecimalQuantity(*total.AsDec(), resource.DecimalSI)
		}
	}
	whole := true
	for _, pods := range parts {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: g.object.GetNamespace()}, Spec: *pods.Template.Spec.DeepCopy()}
		if _, err := g.dialects.Pod(pod, nil); err != nil {
			return nil, err
		}
		requests, err := api.ParseRequests(pod)
		if err != nil {
			return nil, err
		}
		DefaultRequests(pod)
		for name, amount := range resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{}) {
			if !strings.HasPrefix(string(name), api.Prefix) {
				add(name, amount, pods.Count)
			}
		}
		for _, request := range slices.DeleteFunc(requests, func(r api.Request) bool { return r.RunsAlone }) {
			shares := request.Cards * pods.Count
			add(api.ResourceNumber, *resource.NewQuantity(1, resource.DecimalSI), shares)
			add(api.ResourceCores, *resource.NewQuantity(request.Cores, resource.DecimalSI), shares)
			add(api.ResourceMemory, *resource.NewQuantity(max(request.MemoryMiB*api.MiB, v1alpha1.SmallestMemoryTotal), resource.BinarySI), shares)
			whole = whole && (request.MemoryPercent == 100 || shares == 0)
		}
	}
	if whole {
		delete(sum, api.ResourceMemory)
	}
	return sum, v1alpha1.PodGroupSpec{MinResources: sum}.Validate()
}

// DefaultRequests does what the API server does to a pod, and not to a template: a limit with no request is one.
func DefaultRequests(pod *corev1.Pod) {
	for container := range api.Containers(pod) {
		if container.Resources.Requests == nil {
			container.Resources.Requests = corev1.ResourceList{}
		}
		for name, limit := range container.Resources.Limits {
			if _, ok := container.Resources.Requests[name]; !ok {
				container.Resources.Requests[name] = limit
			}
		}
	}
}
