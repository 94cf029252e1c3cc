package compat

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// A vocabulary is how one dialect names a share, in requests and on running pods.
type vocabulary struct {
	number, memory, percentage, cores corev1.ResourceName
	// whole, if set, is another name for number, with which there is no memory or cores.
	whole corev1.ResourceName
	// memoryFactor is the MiB in one unit of memory, and recordFactor in one unit of the record.
	memoryFactor, recordFactor int64
	// percentageWins says which counts where a container names both memory and a percentage.
	percentageWins bool
	// record is the annotation that lists a running pod's cards, and recordNode the one that names their node.
	record, recordNode string
	// stems start the names that can only be attempts at these.
	stems []string
	// devices are the resources that the project's device plugin served to the kubelet.
	devices []corev1.ResourceName
}

func (o Options) volcanoVocabulary() vocabulary {
	factor := max(o.VolcanoMemoryFactor, 1)
	v := vocabulary{
		number: "volcano.sh/vgpu-number", memory: "volcano.sh/vgpu-memory",
		percentage: "volcano.sh/vgpu-memory-percentage", cores: "volcano.sh/vgpu-cores", whole: "volcano.sh/gpu-number",
		memoryFactor: factor, recordFactor: factor, percentageWins: true,
		record: "volcano.sh/vgpu-ids-new", recordNode: "volcano.sh/vgpu-node",
		stems: []string{"volcano.sh/vgpu", "volcano.sh/gpu"},
	}
	v.devices = []corev1.ResourceName{v.number, v.memory, v.cores}
	return v
}

func (o Options) hamiVocabulary() vocabulary {
	name := func(key, usual string) corev1.ResourceName {
		return corev1.ResourceName(cmp.Or(o.HAMiResourceNames[key], usual))
	}
	v := vocabulary{
		number: name("number", "nvidia.com/gpu"), memory: name("memory", "nvidia.com/gpumem"),
		percentage: name("percentage", "nvidia.com/gpumem-percentage"), cores: name("cores", "nvidia.com/gpucores"),
		memoryFactor: max(o.HAMiMemoryFactor, 1), recordFactor: 1,
		record: "hami.io/vgpu-devices-allocated", recordNode: "hami.io/vgpu-node",
		stems: []string{"nvidia.com/gpum", "nvidia.com/gpuc", "nvidia.com/gpu-mem", "nvidia.com/gpu-core"},
	}
	v.devices = []corev1.ResourceName{v.number}
	return v
}

// vocabularies returns those of the enabled dialects.
func (o Options) vocabularies() []vocabulary {
	var enabled []vocabulary
	if o.Enabled(Volcano) {
		enabled = append(enabled, o.volcanoVocabulary())
	}
	if o.Enabled(HAMi) {
		enabled = append(enabled, o.hamiVocabulary())
	}
	return enabled
}

// DeviceResources lists the foreign resources that the kubelet knew as devices.
// A container that holds one can restart only while it is still served.
func (o Options) DeviceResources() []corev1.ResourceName {
	var names []corev1.ResourceName
	for _, v := range o.vocabularies() {
		names = append(names, v.devices...)
	}
	return names
}

// AsksForCards reports whether the container does so in the words of an enabled dialect.
func (o Options) AsksForCards(container *corev1.Container) bool {
	return slices.ContainsFunc(o.vocabularies(), func(v vocabulary) bool { return v.mentionedBy(container) }) ||
		(o.Enabled(HAMi) || o.Enabled(KAI)) && len(migNames(container)) > 0
}

func (v vocabulary) names() []corev1.ResourceName {
	names := []corev1.ResourceName{v.number, v.memory, v.percentage, v.cores}
	if v.whole != "" {
		names = append(names, v.whole)
	}
	return names
}

// cardsHeld is how many cards a running container holds in these words. One that asks for no device
// holds none, whatever else it names, since the kubelet never called the project's device plugin for it.
func (v vocabulary) cardsHeld(container *corev1.Container) int64 {
	if number, ok := container.Resources.Limits[v.number]; ok {
		return number.Value()
	}
	if memory := container.Resources.Limits[v.memory]; !memory.IsZero() && slices.Contains(v.devices, v.memory) {
		return 1
	}
	return container.Resources.Limits.Name(v.whole, "").Value()
}

// mentionedBy reports whether the container names any of these resources, other than to ask for no card.
func (v vocabulary) mentionedBy(container *corev1.Container) bool {
	return slices.ContainsFunc(v.names(), func(name corev1.ResourceName) bool {
		quantity, ok := amount(container, name)
		return ok && (name != v.number && name != v.whole || !quantity.IsZero())
	})
}
