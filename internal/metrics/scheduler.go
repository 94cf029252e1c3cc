package metrics

// The scheduler's metrics. Only the leader exports the gauges that describe the cluster.
var (
	Leader = Definition{"kerf_scheduler_leader", Gauge,
		"1 on the replica that is scheduling, 0 on a standby.", nil}
	PendingPods = Definition{"kerf_scheduler_pending_pods", Gauge,
		"Pods that wait, by the reason on their PodScheduled condition.", []string{"reason"}}
	Binds = Definition{"kerf_scheduler_binds_total", Counter,
		"Bindings sent, by result: bound, refused or unknown.", []string{"result"}}
	SchedulingLatency = Definition{"kerf_scheduler_pod_wait_seconds", Histogram,
		"Time from the scheduler's first sight of a pod to its binding.", nil}
	BindLatency = Definition{"kerf_scheduler_bind_duration_seconds", Histogram,
		"Time that the API server took to answer a Binding.", nil}
	RoundDuration = Definition{"kerf_scheduler_round_duration_seconds", Histogram,
		"Time of one step of a scheduling round: read, decide, act or report. No pod is placed until the round is over.", []string{"step"}}
	GangWait = Definition{"kerf_scheduler_gang_wait_seconds", Histogram,
		"Time that a gang waited before its minimum was placed.", nil}
	OldestGangWait = Definition{"kerf_scheduler_oldest_gang_wait_seconds", Gauge,
		"How long the longest-waiting gang has been below its minimum; 0 when none is.", nil}
	Evictions = Definition{"kerf_scheduler_evictions_total", Counter,
		"Pods evicted, by cause: preemption, reclaim, consolidation, yield, idle, broken-gang or driver-upgrade.", []string{"cause"}}
	LostTime = Definition{"kerf_scheduler_evicted_card_seconds_total", Counter,
		"GPU time that evicted pods had used since they started, by cause: preemption, reclaim, consolidation, yield, idle or broken-gang. Half a card counts half.", []string{"cause"}}
	Moves = Definition{"kerf_scheduler_moves_total", Counter,
		"Moves that have ended, by outcome: replaced, room-lost, no-replacement or not-evicted.", []string{"outcome"}}
	EmptiedNodes = Definition{"kerf_scheduler_emptied_nodes", Gauge,
		"Nodes whose pods were moved away, and that are kept empty for an autoscaler to remove.", nil}
	FragmentedMemory = Definition{"kerf_scheduler_fragmented_memory_bytes", Gauge,
		"Free memory on cards that can take no share of any pod that waits for room and would fit an empty cluster; 0 when none waits.", nil}
	KeptMemory = Definition{"kerf_scheduler_kept_memory_bytes", Gauge,
		"Free GPU memory that is kept for pods which groups with minResources have yet to make.", nil}
	IdlePods = Definition{"kerf_scheduler_idle_pods", Gauge,
		"Pods that their queue's idle setting applies to, by stage: soon, from half of its time, or idle.", []string{"stage"}}
	QueueShare = Definition{"kerf_queue_dominant_share_ratio", Gauge,
		"The queue's largest share of any one resource of the cluster.", []string{"queue"}}
	QueueFairShare = Definition{"kerf_queue_fair_share_ratio", Gauge,
		"The share that the queue's weight earns it among the queues that have pods.", []string{"queue"}}
	QueueGranted = Definition{"kerf_queue_granted_ratio", Gauge,
		"What the queue holds of a resource, as a fraction of the cluster's.", []string{"queue", "resource"}}
	QueueGuarantee = Definition{"kerf_queue_guarantee_ratio", Gauge,
		"The queue's guarantee, as a fraction of the cluster's resource.", []string{"queue", "resource"}}
	QueueLimit = Definition{"kerf_queue_limit_ratio", Gauge,
		"The queue's limit, as a fraction of the cluster's resource.", []string{"queue", "resource"}}
	QueuePastShare = Definition{"kerf_queue_past_share_ratio", Gauge,
		"The queue's dominant share as a mean over time; 0 without --fair-share-half-life.", []string{"queue"}}
	QueueCardsGranted = Definition{"kerf_queue_granted_cards", Gauge,
		"How many cards the queue holds of the models in one of its quotas.", []string{"queue", "models"}}
	QueueCardsGuarantee = Definition{"kerf_queue_guarantee_cards", Gauge,
		"The queue's guarantee of those models.", []string{"queue", "models"}}
	QueueCardsLimit = Definition{"kerf_queue_limit_cards", Gauge,
		"The queue's limit on those models.", []string{"queue", "models"}}
	QueueNotCovered = Definition{"kerf_queue_quota_not_covered", Gauge,
		"1 for a queue whose guarantee cannot be kept beside the others, or whose quota names a model that no card is; absent otherwise.", []string{"queue"}}
	QueuePendingPods = Definition{"kerf_queue_pending_pods", Gauge,
		"Pods that wait in the queue or below it.", []string{"queue"}}
)

// Scheduler lists the scheduler's metrics.
func Scheduler() []Definition {
	return []Definition{
		Leader, PendingPods, Binds, SchedulingLatency, BindLatency, RoundDuration, GangWait, OldestGangWait, Evictions, LostTime, FragmentedMemory,
		KeptMemory, IdlePods, Moves, EmptiedNodes, QueueShare, QueueFairShare, QueueGranted, QueueGuarantee, QueueLimit, QueuePendingPods,
		QueuePastShare, QueueCardsGranted, QueueCardsGuarantee, QueueCardsLimit, QueueNotCovered,
	}
}
