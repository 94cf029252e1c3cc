package compat

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/api/v1alpha1"
)

// total translates one amount of a queue or a quota. Kerf counts total memory in bytes.
func (v vocabulary) total(name corev1.ResourceName, quantity resource.Quantity) (corev1.ResourceName, resource.Quantity, bool) {
	switch name {
	case v.number, v.whole:
		return api.ResourceNumber, quantity, true
	case v.cores:
		return api.ResourceCores, quantity, true
	case v.memory:
		bytes := quantity.DeepCopy()
		// A count of MiB can pass a million here, so only its size gives away one that was written as 160Gi.
		if quantity.CmpInt64(1<<30) < 0 {
			bytes.Mul(v.memoryFactor * api.MiB)
		}
		var binary resource.Quantity
		binary.Add(bytes)
		binary.Format = resource.BinarySI
		return api.ResourceMemory, binary, true
	}
	return name, quantity, false
}

// totals translates the amounts of a queue or a group.
func (o Options) totals(foreign corev1.ResourceList) (totals corev1.ResourceList) {
	for _, original := range slices.Sorted(maps.Keys(foreign)) {
		name, quantity := original, foreign[original]
		for _, v := range o.vocabularies() {
			name, quantity, _ = v.total(name, quantity)
		}
		if totals == nil {
			totals = corev1.ResourceList{}
		}
		// Two dialects' allowances of one thing are both still there to be used.
		sum := totals[name]
		sum.Add(quantity)
		totals[name] = sum
	}
	return totals
}

// only takes out of a queue's amounts, with a warning, those that are not to be kept.
func (q *Queue) only(field string, totals corev1.ResourceList, why string, keep func(corev1.ResourceName) bool) corev1.ResourceList {
	for _, name := range slices.Sorted(maps.Keys(totals)) {
		if !keep(name) {
			q.warn("%s: %s is not honoured: %s", field, name, why)
			delete(totals, name)
		}
	}
	if len(totals) == 0 {
		return nil
	}
	return totals
}

func (o Options) guarantee(queue *Queue, field string, foreign corev1.ResourceList) corev1.ResourceList {
	return queue.only(field, o.totals(foreign), "Kerf's queues are guaranteed only CPU, memory and shares of cards", func(name corev1.ResourceName) bool {
		return slices.Contains(v1alpha1.QueueResources(), name)
	})
}

func (o Options) limit(queue *Queue, field string, foreign corev1.ResourceList) corev1.ResourceList {
	return queue.only(field, o.totals(foreign), "no pod that Kerf places requests it", func(name corev1.ResourceName) bool {
		return !o.Renames(name) && v1alpha1.QueueSpec{Limit: corev1.ResourceList{name: {}}}.Validate() == nil
	})
}

// Renames reports whether translation takes the resource out of pods.
func (o Options) Renames(name corev1.ResourceName) bool {
	return slices.ContainsFunc(o.vocabularies(), func(v vocabulary) bool { return slices.Contains(v.names(), name) }) || o.Enabled(HAMi) && isMIG(name)
}

// VolcanoTotals writes a queue's amounts as Volcano does.
func (o Options) VolcanoTotals(totals corev1.ResourceList) corev1.ResourceList {
	words, foreign := o.volcanoVocabulary(), corev1.ResourceList{}
	for name, quantity := range totals {
		switch name {
		case api.ResourceNumber:
			foreign[words.number] = quantity
		case api.ResourceCores:
			foreign[words.cores] = quantity
		case api.ResourceMemory:
			foreign[words.memory] = *resource.NewQuantity(quantity.Value()/api.MiB/words.memoryFactor, resource.DecimalSI)
		default:
			foreign[name] = quantity
		}
	}
	return foreign
}

// QuotaQueue returns the queue that enforces what a namespace's ResourceQuotas say of foreign card resources,
// which translated pods no longer name. It also returns the names of those quotas; with none, there is no queue.
func (o Options) QuotaQueue(namespace string, quotas []corev1.ResourceQuota) (queue Queue, sources []string) {
	queue = Queue{
		Name: Name("quota." + namespace),
		Spec: v1alpha1.QueueSpec{Weight: 1, Limit: corev1.ResourceList{}, Reclaimable: new(true), Namespaces: []string{namespace}},
	}
	here := o.in(namespace)
	for _, quota := range quotas {
		for _, key := range slices.Sorted(maps.Keys(quota.Spec.Hard)) {
			bare := corev1.ResourceName(strings.TrimPrefix(strings.TrimPrefix(string(key), "requests."), "limits."))
			if isMIG(bare) && here.Renames(bare) {
				sources = append(sources, quota.Name)
				queue.warn("ResourceQuota %s: %s no longer binds: limit %s instead", quota.Name, key, here.hamiVocabulary().memory)
			}
			for _, v := range here.vocabularies() {
				if slices.Contains(v.names(), bare) {
					sources = append(sources, quota.Name)
					queue.limitBy(v, &quota, key, bare)
				}
			}
		}
	}
	if len(sources) > 0 {
		queue.warn("Kerf renames the GPU resources that this quota counts, and applies their limits through the queue %s; "+
			"a pod or group that names another queue has that queue's limits instead", queue.Name)
	}
	slices.Sort(sources)
	return queue, slices.Compact(sources)
}

func (q *Queue) limitBy(v vocabulary, quota *corev1.ResourceQuota, key, bare corev1.ResourceName) {
	name, limit, ok := v.total(bare, quota.Spec.Hard[key])
	switch {
	case !ok:
		q.warn("ResourceQuota %s: %s no longer binds: limit %s instead", quota.Name, key, v.memory)
		return
	case len(quota.Spec.Scopes) > 0 || quota.Spec.ScopeSelector != nil:
		q.warn("ResourceQuota %s: %s no longer binds, since a Queue has no scopes: give those pods a Queue of their own", quota.Name, key)
		return
	case name == api.ResourceMemory && limit.CmpInt64(v1alpha1.SmallestMemoryTotal) < 0:
		limit = resource.Quantity{} // A Queue refuses so small a total, and no share would fit under it.
	}
	if tighter, ok := q.Spec.Limit[name]; !ok || limit.Cmp(tighter) < 0 {
		q.Spec.Limit[name] = limit
	}
}

// RenamesResourcesIn reports whether translation takes resources out of sight of the namespace's quotas.
func (o Options) RenamesResourcesIn(namespace string) bool {
	return o.EnabledIn(Volcano, namespace) || o.EnabledIn(HAMi, namespace)
}
