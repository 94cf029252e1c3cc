.PHONY: bench
bench: ## Race Kerf, kube-scheduler and bare Bindings on a real API server (Linux); BENCH='-only gangs' picks cases
	go run ./test/bench $(BENCH)
