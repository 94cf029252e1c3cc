.PHONY: demo

# Built and then run, since `go run` would report Ctrl-C as a failure.
demo: ## Run Kerf on a simulated cluster, with no root and no GPU (DEMO_FLAGS=--exit-after=0s ends it by itself)
	go build -buildvcs=false -o bin/demo ./test/demo
	@exec bin/demo $(DEMO_FLAGS)
