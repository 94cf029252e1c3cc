package metrics

// The monitor's metrics for each container, on each of its cards.
var (
	ContainerMemoryGranted = Definition{"kerf_container_memory_granted_bytes", Gauge,
		"The memory of the container's share; 0 if it uses the card with no share.", containerLabels()}
	ContainerMemoryUsed = Definition{"kerf_container_memory_used_bytes", Gauge,
		"Memory held by the container's processes, as the driver counts it.", containerLabels()}
	ContainerCoresGranted = Definition{"kerf_container_cores_granted_ratio", Gauge,
		"The part of the card's compute in the container's share; 0 runs on what is spare.", containerLabels()}
	ContainerCoresUsed = Definition{"kerf_container_cores_used_ratio", Gauge,
		"The part of the card's time that the container's processes had, if the driver measures it by process.", containerLabels()}
	ContainerThrottled = Definition{"kerf_container_throttled_seconds_total", Counter,
		"Time for which the limiter held the container's launches back.", containerLabels()}
	ContainerRefusals = Definition{"kerf_container_allocations_refused_total", Counter,
		"Allocations that the limiter refused because they would pass the share.", containerLabels()}
	ContainerOverGrant = Definition{"kerf_container_over_grant", Gauge,
		"1 while the container holds more memory than its share, or uses the card with no share.", containerLabels()}
	ContainerUnlimited = Definition{"kerf_container_unlimited", Gauge,
		"1 while the container has more processes on the card than it has under the limiter.", containerLabels()}
	ContainerUnused = Definition{"kerf_container_unused_seconds", Gauge,
		"How long the container's pod has been measured to use none of its cards; 0 while it may be using them.", containerLabels()}
	ContainerEnforcement = Definition{"kerf_container_enforcement", Gauge,
		"Always 1. The label enforcement says what holds a running container to its memory: limiter, driver, both, mig or none.", append(containerLabels(), "enforcement")}
	ContainerCardMissing = Definition{"kerf_container_card_missing", Gauge,
		"1 if the container started without the device nodes of its cards.", containerLabels()}
	ContainerLimiterFailed = Definition{"kerf_container_limiter_failed", Gauge,
		"1 if the container was given the limiter and could not load it.", containerLabels()}
)

// Container lists the metrics of a container on a card.
func Container() []Definition {
	return []Definition{
		ContainerMemoryGranted, ContainerMemoryUsed, ContainerCoresGranted, ContainerCoresUsed,
		ContainerThrottled, ContainerRefusals, ContainerOverGrant, ContainerUnlimited, ContainerUnused,
		ContainerEnforcement, ContainerCardMissing, ContainerLimiterFailed,
	}
}

func containerLabels() []string {
	return cardLabels("namespace", "pod", "container", "queue")
}
