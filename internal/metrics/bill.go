package metrics

// The scheduler's metrics of each pod's grant. They hold moments, not running totals, so no restart resets them.
var (
	PodCards = Definition{"kerf_pod_granted_cards", Gauge,
		"The cards of one model that the pod was granted, in fractions. The label labels lists the pod's own, as KEY=VALUE with commas between.",
		podLabels("queue", "model", "labels")}
	PodStart = Definition{"kerf_pod_grant_start_timestamp_seconds", Gauge,
		"When the pod was bound.", podLabels()}
	PodHeld = Definition{"kerf_pod_grant_held_timestamp_seconds", Gauge,
		"The present moment, for as long as the pod holds its grant.", podLabels()}
	PodEnd = Definition{"kerf_pod_grant_end_timestamp_seconds", Gauge,
		"When the pod finished or was deleted.", podLabels("evicted")}
	GrantsKnownSince = Definition{"kerf_scheduler_grants_known_since_timestamp_seconds", Gauge,
		"The scrape has every pod that has held a grant since this moment.", nil}
)

// The monitor's totals for each pod. Each run of a monitor has series of its own, so none is ever reset.
var (
	PodUsed = Definition{"kerf_pod_used_card_seconds_total", Counter,
		"The cards of one model that the pod has used, in fractions, summed over time.", podLabels("model", "monitor_start")}
	PodMeasured = Definition{"kerf_pod_measured_seconds_total", Counter,
		"The time over which that use was measured.", podLabels("model", "monitor_start")}
)

// The monitor's metrics of the shares of one size that one container of a workload has on a node.
var (
	WorkloadShares = Definition{"kerf_workload_shares", Gauge,
		"The shares whose containers run and are measured. With none, there is no series.", workloadLabels()}
	WorkloadPeakMemory = Definition{"kerf_workload_memory_peak_bytes", Gauge,
		"The most memory that any of the containers has held on one card.", workloadLabels()}
	WorkloadPeakCores = Definition{"kerf_workload_cores_peak_ratio", Gauge,
		"The largest part of a card's time that any has had, as a moving average over a minute, if the driver measures it.", workloadLabels()}
	WorkloadRefused = Definition{"kerf_workload_memory_refused", Gauge,
		"1 if the limiter has refused any of them memory.", workloadLabels()}
)

// Grants lists the scheduler's metrics for the bill.
func Grants() []Definition {
	return []Definition{PodCards, PodStart, PodHeld, PodEnd, GrantsKnownSince}
}

// PodUse lists the monitor's metrics for the bill.
func PodUse() []Definition { return []Definition{PodUsed, PodMeasured} }

// Workload lists the metrics for right-sizing.
func Workload() []Definition {
	return []Definition{WorkloadShares, WorkloadPeakMemory, WorkloadPeakCores, WorkloadRefused}
}

func podLabels(more ...string) []string {
	return append([]string{"namespace", "pod", "uid"}, more...)
}

func workloadLabels() []string {
	return []string{"node", "namespace", "workload", "container", "memory_mib", "cores", "card_mib", "profiles"}
}
