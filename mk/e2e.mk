.PHONY: e2e e2e-prerequisites

# The tests have no network, so they are handed all their programs.
e2e: e2e-prerequisites image standin-cuda ## Test the image and the chart on a real kubelet (Linux, root); E2E_FLAGS= goes to go test
	go run ./test/internal/which etcd kube-apiserver kube-controller-manager kube-scheduler kube-proxy kubelet helm >/dev/null
	go test -tags e2e -exec '$(CURDIR)/test/e2e/isolate' ./test/e2e -count=1 -timeout 45m -v $(E2E_FLAGS)

e2e-prerequisites:
	test/e2e/prerequisites
