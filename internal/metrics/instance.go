package metrics

// The monitor's metrics for cards in MIG mode.
var (
	CardSliceState = Definition{"kerf_card_slice_state", Gauge,
		"For each memory slice of a card in MIG mode: 0 if it is free, 1 if it is granted, 2 if it cannot be granted.", cardLabels("slice")}
	InstanceSlices = Definition{"kerf_instance_slices", Gauge,
		"The memory slices that the instance takes, from the one in the label start.", instanceLabels()}
	InstanceMemoryTotal = Definition{"kerf_instance_memory_total_bytes", Gauge,
		"The memory of the instance's profile.", instanceLabels()}
	InstanceMemoryUsed = Definition{"kerf_instance_memory_used_bytes", Gauge,
		"Memory in use on the instance.", instanceLabels()}
	InstanceUtilization = Definition{"kerf_instance_utilization_ratio", Gauge,
		"The part of the time in which the instance was busy, if the card measures it: Hopper and later do.", instanceLabels()}
)

// Instance lists the metrics of a card in MIG mode, and of the instances that stand on it.
func Instance() []Definition {
	return []Definition{CardSliceState, InstanceSlices, InstanceMemoryTotal, InstanceMemoryUsed, InstanceUtilization}
}

func instanceLabels() []string { return cardLabels("profile", "start", "namespace", "pod") }
