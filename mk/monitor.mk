.PHONY: bench-monitor
bench-monitor: ## Time a scrape of 8 cards and 80 containers, and weigh the monitor
	go test ./test/observability -run '^$$' -bench Scrape -benchtime 1000x
