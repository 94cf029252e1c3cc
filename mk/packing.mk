.PHONY: bench-allocator
bench-allocator: ## Time the allocator alone, on 500 and 5,000 nodes at up to 90% full
	go test ./allocator -run '^$$' -bench Packing -benchtime 1x -cpu 1
