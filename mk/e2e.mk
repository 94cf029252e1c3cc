.PHONY: e2e e2e-prerequisites

# The tests have no network, so their tools are fetched first.
e2e: e2e-prerequisites tools build image standin-cuda ## Test the image and the chart on a real kubelet (Linux, root); E2E_FLAGS= goes to go test
	go run ./test/internal/which kubelet kube-proxy >/dev/null
	go test -tags e2e -exec '$(CURDIR)/test/e2e/isolate' ./test/e2e -count=1 -timeout 45m -v $(E2E_FLAGS)

e2e-prerequisites:
	test/e2e/prerequisites
