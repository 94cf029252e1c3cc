# The image, and the files of a release.

IMAGE ?= localhost/kerf:$(RELEASE)
# Each further platform compiles Kubernetes's client again: PLATFORMS='linux/amd64 linux/arm64 darwin/arm64'
PLATFORMS ?= $(shell go env GOOS)/$(shell go env GOARCH)

image_contents := bin/kerf bin/kerf-scheduler bin/kerf-device-plugin bin/kerf-monitor bin/libkerf.so
pack = go run ./test/internal/pack -version '$(VERSION)'

.PHONY: image push dist

image: $(image_contents) ## Write the image to dist/kerf-image.tar; IMAGE= names it
	@mkdir -p dist
	$(pack) -tag '$(IMAGE)' -output dist/kerf-image.tar

push: $(image_contents) ## Publish the image: make push IMAGE=REGISTRY/kerf:TAG
	$(if $(filter file,$(origin IMAGE)),$(error name the image: make push IMAGE=REGISTRY/kerf:$(RELEASE)))
	$(pack) -tag '$(IMAGE)'

dist: ## Pack the chart and the kerf command into dist/
	$(call tool,helm) package charts/kerf --destination dist
	set -e; for platform in $(PLATFORMS); do \
		os=$${platform%/*}; arch=$${platform#*/}; dir=bin/$$os-$$arch; \
		CGO_ENABLED=0 GOOS=$$os GOARCH=$$arch $(go_build) -o $$dir/kerf ./cmd/kerf; \
		cp LICENSE $$dir; \
		tar -czf dist/kerf-$(RELEASE)-$$os-$$arch.tar.gz -C $$dir kerf LICENSE; \
	done
	cd dist && $$(command -v sha256sum || echo shasum -a 256) kerf-$(RELEASE)*gz > SHA256SUMS
