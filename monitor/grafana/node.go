package main

const (
	nodeUID = "kerf-node"

	chosenCards = `{node="$node", card=~"$card"}`
	cardLegend  = "card {{card}}"
	shareLegend = "{{namespace}}/{{pod}}/{{container}} on {{card}}"
)

func node() board {
	return board{
		uid:         nodeUID,
		title:       "Node and card",
		description: "Who is on each card of a node, and what they do with it.",
		variables:   variables{oneOf("node", "Node", "kerf_card_info"), anyOf("card", "Card", `kerf_card_info{node="$node"}`)},
		sections:    []section{cards(), tenants(), instances(), hardware()},
	}
}

func cards() section {
	// Only kerf_card_info carries the model.
	described := func(query string) string {
		return `(` + query + `) * on (node, uuid) group_left (model, simulated) max by (node, uuid, model, simulated) (kerf_card_info)`
	}
	return section{"Cards", [][]panel{{
		list("Cards", "A simulated card does not exist, and its use is made up.", []string{"card", "model", "simulated"},
			column{"Memory granted", ratio, described(`kerf_card_memory_granted_bytes` + chosenCards + ` / kerf_card_memory_grantable_bytes`)},
			column{"Memory used", ratio, described(`kerf_card_memory_used_bytes` + chosenCards + ` / kerf_card_memory_total_bytes`)},
			column{"Cores granted", ratio, described(`kerf_card_cores_granted_ratio` + chosenCards)},
			column{"Utilisation", ratio, described(`kerf_card_utilization_ratio` + chosenCards)},
			column{"Memory", bytes, described(`kerf_card_memory_total_bytes` + chosenCards)},
			column{"Tenants", count, described(`kerf_card_tenants` + chosenCards)},
			column{"Healthy", yesOrNo, described(`kerf_card_healthy` + chosenCards)},
			column{"Readable", yesOrNo, described(`kerf_card_readable` + chosenCards)}),
	}, {
		graph("Card memory", "Used, against granted (dashed).", bytes,
			solid(cardLegend, `kerf_card_memory_used_bytes`+chosenCards),
			dashed(cardLegend+" granted", `kerf_card_memory_granted_bytes`+chosenCards)),
		graph("Card utilisation", "Used, against granted (dashed).", ratio,
			solid(cardLegend, `kerf_card_utilization_ratio`+chosenCards),
			dashed(cardLegend+" granted", `kerf_card_cores_granted_ratio`+chosenCards)),
	}}}
}

func tenants() section {
	return section{"Tenants", [][]panel{{
		list("Who is on the cards", "A row for each container on each card.", []string{"card", "namespace", "pod", "container"},
			column{"Memory granted", bytes, `kerf_container_memory_granted_bytes` + chosenCards},
			column{"Memory used", bytes, `kerf_container_memory_used_bytes` + chosenCards},
			column{"Cores granted", ratio, `kerf_container_cores_granted_ratio` + chosenCards},
			column{"Cores used", ratio, `kerf_container_cores_used_ratio` + chosenCards},
			column{"Over its grant", yesOrNo, `kerf_container_over_grant` + chosenCards},
			column{"No limiter", yesOrNo, `kerf_container_unlimited` + chosenCards}),
	}, {
		graph("Memory by container", "As the driver counts it.", bytes,
			solid(shareLegend, `kerf_container_memory_used_bytes`+chosenCards),
			solid("no pod", `sum(kerf_card_memory_unattributed_bytes`+chosenCards+`)`)),
		graph("Cores by container", "As the driver counts them.", ratio,
			solid(shareLegend, `kerf_container_cores_used_ratio`+chosenCards),
			solid("no pod", `sum(kerf_card_cores_unattributed_ratio`+chosenCards+`)`)),
	}, {
		graph("Time throttled", "The part of the time for which the limiter held launches back, summed over threads.", ratio,
			solid(shareLegend, `rate(kerf_container_throttled_seconds_total`+chosenCards+`[$__rate_interval])`)),
		graph("Allocations refused", "Each reached its program as an out-of-memory error.", perSecond,
			solid(shareLegend, `rate(kerf_container_allocations_refused_total`+chosenCards+`[$__rate_interval])`)),
	}}}
}

func hardware() section {
	return section{"Hardware", [][]panel{{
		graph("Temperature", "Of the card's processor.", celsius, solid(cardLegend, `kerf_card_temperature_celsius`+chosenCards)),
		graph("Power", "Drawn by the whole card.", watts, solid(cardLegend, `kerf_card_power_watts`+chosenCards)),
		graph("Errors", "An application's XID leaves its card healthy. kerf_card_last_xid has the number.", count,
			solid(cardLegend+" XID", `increase(kerf_card_xid_errors_total`+chosenCards+`[$__rate_interval])`),
			solid(cardLegend+" ECC", `increase(kerf_card_ecc_errors_total`+chosenCards+`[$__rate_interval])`)),
	}}}
}
