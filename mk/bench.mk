.PHONY: bench bench-allocator bench-failover bench-monitor bench-usage

bench: ## Race Kerf, kube-scheduler and bare Bindings on a real API server (Linux); BENCH='-only gangs' picks cases
	go run ./test/bench $(BENCH)

bench-allocator: ## Time the allocator alone, on 500 and 5,000 nodes at up to 90% full, and then on a full cluster
	go test ./allocator -run '^$$' -bench . -benchtime 1x -cpu 1

bench-failover: tools ## Time the standby's take-over after a stop and after a kill
	go test ./test/chaos -timeout 30m -run '^$$' -bench HandOver -benchtime 5x

bench-monitor: ## Time a scrape of 8 cards and 80 containers, and weigh the monitor
	go test ./test/observability -run '^$$' -bench Scrape -benchtime 1000x

bench-usage: ## Time `kerf usage` on a made-up month of 1,000 nodes, in a real Prometheus
	go test ./test/observability -timeout 1h -run '^$$' -bench Usage -benchtime 1x
