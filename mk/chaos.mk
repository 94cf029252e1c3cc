SEED ?= 1
PODS ?= 10000
FAULTS ?= 50

.PHONY: chaos bench-failover

chaos: tools ## Churn pods under injected faults and check the whole history (SEED, PODS, FAULTS)
	go test ./test/chaos -count=1 -timeout 0 -v -run '^TestChaos$$' -seed $(SEED) -pods $(PODS) -faults $(FAULTS)

bench-failover: tools ## Time the standby's take-over after a stop and after a kill
	go test ./test/chaos -timeout 30m -run '^$$' -bench HandOver -benchtime 5x
