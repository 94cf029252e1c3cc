SEED ?= 1
NODES ?= 16
PODS ?= 10000
FAULTS ?= 50

.PHONY: chaos

chaos: tools ## Try new random histories on the allocator, then churn pods under injected faults and check the whole history (SEED, NODES, PODS, FAULTS)
	go test ./allocator -count=1 -timeout 0 -rapid.seed=0 -rapid.checks=1000
	go test ./test/chaos -count=1 -timeout 0 -v -run '^TestChaos' -seed $(SEED) -nodes $(NODES) -pods $(PODS) -faults $(FAULTS)
