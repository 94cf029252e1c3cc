package main

const (
	chosenQueues     = `{queue=~"$queue"}`
	chosenResource   = `{queue=~"$queue", resource="$resource"}`
	chosenContainers = `{queue=~"$queue", namespace=~"$namespace"}`
	shareLabels      = `(node, uuid, namespace, pod, container)`
)

func workloads() board {
	return board{
		uid:         "kerf-workloads",
		title:       "Queues and workloads",
		description: "Each queue against its due, and the pods that hold much and use little.",
		variables: variables{
			anyOf("queue", "Queue", "kerf_queue_dominant_share_ratio"),
			startingAt("kerf.sh/vgpu-memory", oneOf("resource", "Resource", "kerf_queue_granted_ratio")),
			anyOf("namespace", "Namespace", "kerf_container_memory_granted_bytes"),
		},
		sections: []section{queues(), gangs(), pods()},
	}
}

func queues() section {
	return section{"Queues", [][]panel{{
		list("Queues", "Fractions of the cluster. Granted, guarantee and limit are of the chosen resource.", []string{"queue"},
			column{"Dominant share", ratio, `kerf_queue_dominant_share_ratio` + chosenQueues},
			column{"Fair share", ratio, `kerf_queue_fair_share_ratio` + chosenQueues},
			column{"Past share", ratio, `kerf_queue_past_share_ratio` + chosenQueues},
			column{"Granted", ratio, `kerf_queue_granted_ratio` + chosenResource},
			column{"Guarantee", ratio, `kerf_queue_guarantee_ratio` + chosenResource},
			column{"Limit", ratio, `kerf_queue_limit_ratio` + chosenResource},
			column{"Waiting pods", count, `kerf_queue_pending_pods` + chosenQueues}),
	}, {
		list("Quotas by model", "In cards: the larger of their memory and their cores.", []string{"queue", "models"},
			column{"Granted", count, `kerf_queue_granted_cards` + chosenQueues},
			column{"Guarantee", count, `kerf_queue_guarantee_cards` + chosenQueues},
			column{"Limit", count, `kerf_queue_limit_cards` + chosenQueues}),
	}, {
		graph("Share against fair share", "A queue below its dashed line is served first.", ratio,
			solid("{{queue}}", `max by (queue) (kerf_queue_dominant_share_ratio`+chosenQueues+`)`),
			dashed("{{queue}} fair", `max by (queue) (kerf_queue_fair_share_ratio`+chosenQueues+`)`)),
		graph("Granted against guarantee and limit", "Fractions of the cluster's $resource.", ratio,
			solid("{{queue}}", `max by (queue) (kerf_queue_granted_ratio`+chosenResource+`)`),
			dashed("{{queue}} guarantee", `max by (queue) (kerf_queue_guarantee_ratio`+chosenResource+`)`),
			dashed("{{queue}} limit", `max by (queue) (kerf_queue_limit_ratio`+chosenResource+`)`)),
	}}}
}

func gangs() section {
	return section{"Waiting and eviction", [][]panel{{
		graph("Waiting pods", "In each queue and those below it.", count,
			solid("{{queue}}", `max by (queue) (kerf_queue_pending_pods`+chosenQueues+`)`)),
		graph("Gang waits", "Over all queues: the waits that ended, and the longest that has not.", seconds,
			append(quantiles("kerf_scheduler_gang_wait_seconds"), dashed("still waiting", `max(kerf_scheduler_oldest_gang_wait_seconds)`))...),
		graph("Room kept for later pods", "Over all queues: free GPU memory that groups with minResources keep for pods that are yet to be made.", bytes,
			solid("kept", `max(kerf_scheduler_kept_memory_bytes)`)),
	}, {
		graph("Evictions", "Over all queues, by cause.", count,
			solid("{{cause}}", `sum by (cause) (increase(kerf_scheduler_evictions_total[$__rate_interval]))`)),
		graph("GPU time lost to evictions", "Over all queues, by cause: how long the victims had run, times their cards.", seconds,
			solid("{{cause}}", `sum by (cause) (increase(kerf_scheduler_evicted_card_seconds_total[$__rate_interval]))`)),
		graph("Moves", "Over all queues, by outcome; and the nodes that are kept empty for an autoscaler to remove.", count,
			solid("{{outcome}}", `sum by (outcome) (increase(kerf_scheduler_moves_total[$__rate_interval]))`),
			dashed("emptied nodes", `max(kerf_scheduler_emptied_nodes)`)),
	}}}
}

func pods() section {
	byPod := func(query string) string { return `sum by (namespace, pod, node) (` + query + `)` }
	const granted = `kerf_container_memory_granted_bytes` + chosenContainers
	peak := overTheRange("max", "max", "kerf_container_memory_used_bytes")
	meanCores := overTheRange("sum", "sum", "kerf_container_cores_used_ratio") + ` / ` + overTheRange("sum", "count", "kerf_container_cores_used_ratio")
	stillHeld := func(query string) string { return `(` + query + `) and on ` + shareLabels + ` ` + granted }
	neverUsed := byPod(`clamp_min(max by ` + shareLabels + ` (` + granted + `) - ` + peak + `, 0)`)
	ofTheTop := func(query string) string { return byPod(query) + ` and topk(50, ` + neverUsed + `)` }
	return section{"Workloads", [][]panel{{
		list("Granted and idle", "The 50 pods with the most memory that they never used in this time range.", []string{"namespace", "pod", "node"},
			column{"Never used", bytes, `topk(50, ` + neverUsed + `)`},
			column{"Memory granted", bytes, ofTheTop(granted)},
			column{"Peak memory", bytes, ofTheTop(stillHeld(peak))},
			column{"Cores granted", ratio, ofTheTop(`kerf_container_cores_granted_ratio` + chosenContainers)},
			column{"Mean cores used", ratio, ofTheTop(stillHeld(meanCores))}),
	}, {
		graph("Memory of unused cards", "Granted to pods that have used none of their cards for 10 minutes.", bytes,
			solid("{{queue}}", `sum by (queue) (`+granted+` * (kerf_container_unused_seconds > bool 600))`)),
		graph("Idle pods", "Over all queues with an idle setting: the pods that will soon be idle, and those that are.", count,
			solid("{{stage}}", `max by (stage) (kerf_scheduler_idle_pods)`)),
	}, {
		graph("Memory by queue", "Used, against granted (dashed).", bytes,
			solid("{{queue}}", `sum by (queue) (kerf_container_memory_used_bytes`+chosenContainers+`)`),
			dashed("{{queue}} granted", `sum by (queue) (`+granted+`)`)),
		graph("Cores by queue", "Used, against granted (dashed). 100% is one card.", ratio,
			solid("{{queue}}", `sum by (queue) (kerf_container_cores_used_ratio`+chosenContainers+`)`),
			dashed("{{queue}} granted", `sum by (queue) (kerf_container_cores_granted_ratio`+chosenContainers+`)`)),
	}, {
		list("Outside their share", "Containers above their grant, or with no limiter active. Empty when all is well.",
			[]string{"namespace", "pod", "container", "node", "card"},
			column{"Memory used", bytes, offending(`kerf_container_memory_used_bytes` + chosenContainers)},
			column{"Memory granted", bytes, offending(granted)},
			column{"No limiter", yesOrNo, offending(`kerf_container_unlimited` + chosenContainers)}),
	}}}
}

// overTheRange gives one figure for each share. A monitor that is replaced starts new series, which across joins to the old.
func overTheRange(across, within, metric string) string {
	return across + ` by ` + shareLabels + ` (` + within + `_over_time(` + metric + chosenContainers + `[$__range]))`
}

func offending(query string) string {
	return query + ` and (kerf_container_over_grant + kerf_container_unlimited > 0)`
}
