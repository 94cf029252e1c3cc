.PHONY: e2e e2e-oldest test-ecosystem test-nvidia e2e-rig e2e-prerequisites e2e-next e2e-former

# The upgrade test needs a second release: one to go on to, or else the one at UPGRADE_FROM to come from.
next := bin/releases/next
former := bin/releases/former

e2e_test = go test -tags e2e -vet=off ./test/e2e -count=1 -timeout 45m -v
oldest := 1.30.3
allocate_tests = $(shell grep -oP '^func \KTest\w+' test/e2e/allocate_test.go | paste -sd '|')
isolated = -exec '$(CURDIR)/test/e2e/isolate'

e2e: e2e-rig standin-cuda $(if $(UPGRADE_FROM),e2e-former,e2e-next) ## Test the image and the chart on a real kubelet (Linux, root); see E2E_FLAGS and UPGRADE_FROM in CONTRIBUTING.md
	$(e2e_test) $(isolated) $(E2E_FLAGS) $(if $(UPGRADE_FROM),-from-former)

e2e-oldest: e2e-rig standin-cuda ## Run the tests of Allocate and of the chart on the oldest Kubernetes that Kerf supports; needs micromamba
	server=$(call tool,kubernetes-server=$(oldest)) && node=$(call tool,kubernetes-node=$(oldest)) && \
	KUBEBUILDER_ASSETS=$$server go test ./test/chart -count=1 -run '^(TestInstalledChart|TestUpgrades)$$' && \
	PATH=$$node:$$PATH KUBEBUILDER_ASSETS=$$server $(e2e_test) $(isolated) -run '^($(allocate_tests))$$' -rounds 2 $(E2E_FLAGS)

# Each test isolates a cluster of its own.
test-nvidia: e2e-rig test-realdriver ## Start CUDA programs through NVIDIA's own toolkit and driver, with no GPU (Linux, root); see docs/reference/test-nvidia.md
	$(e2e_test) -run '^TestNVIDIA' -nvidia $(E2E_FLAGS)

# The tests have no network, so their tools are fetched first.
e2e-rig: e2e-prerequisites tools build image
	go run ./test/internal/which kubelet kube-proxy >/dev/null

e2e-prerequisites:
	test/e2e/prerequisites

# This tree under another version, with its limiter compiled another way.
e2e-next: override VERSION := $(VERSION).next
e2e-next:
	mkdir -p $(next)/bin $(next)/dist
	rm -rf $(next)/charts && cp -R charts LICENSE $(next)
	$(go_build) -o $(next)/bin/ $(patsubst bin/%,./cmd/%,$(filter bin/kerf%,$(image_contents)))
	$(MAKE) $(next)/bin/libkerf.so LIMITER_OUT=$(next)/bin LIMITER_CFLAGS=-O1
	$(pack) -root $(next) -tag localhost/kerf:next -output $(next)/dist/kerf-image.tar

e2e-former:
	rm -rf $(former) && mkdir -p $(former)
	git archive --output $(former)/source.tar '$(UPGRADE_FROM)'
	tar -xf $(former)/source.tar -C $(former)
	$(MAKE) -C $(former) image IMAGE=localhost/kerf:former VERSION='former+$(UPGRADE_FROM)'

ecosystem_test = go test -tags e2e -vet=off ./test/ecosystem/... -p 1 -count=1 -timeout 30m -v

test-ecosystem: e2e-prerequisites tools ## Run other projects' real controllers against Kerf (Linux, root); see docs/how-to/operators.md
	$(ecosystem_test) -obtain
	$(ecosystem_test) $(isolated) $(E2E_FLAGS)
