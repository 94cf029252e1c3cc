package compat

import (
	"slices"
	"strings"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/commalist"
)

// Volcano and HAMi share these keys, and the library that reads these variables.
const (
	useModels   = "nvidia.com/use-gputype"
	avoidModels = "nvidia.com/nouse-gputype"

	libraryMode       = "hami-core"
	migMode           = "mig"
	libraryCorePolicy = "GPU_CORE_UTILIZATION_POLICY"
)

// models carries over a list of card types. Both projects match them against the model with "NVIDIA-" in front.
func (t *translation) models(foreign, key string) {
	models := commalist.Split(t.annotation(foreign))
	for i, model := range models {
		const vendor = "NVIDIA-"
		if len(model) > len(vendor) && strings.EqualFold(model[:len(vendor)], vendor) {
			models[i] = model[len(vendor):]
		}
	}
	if len(models) > 0 {
		t.warn("%s is matched by whole words of the model, not by substring: A10 does not match A100", foreign)
	}
	t.setAnnotation(key, strings.Join(models, ","), foreign)
}

func (t *translation) uuids(foreign, key string) {
	t.setAnnotation(key, strings.Join(commalist.Split(t.annotation(foreign)), ","), foreign)
}

// mode carries over the ways of sharing that a pod accepts. It gets an instance only if it does not accept a library.
func (t *translation) mode(foreign string) {
	switch modes := commalist.Split(t.annotation(foreign)); {
	case len(modes) == 0 || slices.Contains(modes, libraryMode):
	case slices.Contains(modes, migMode):
		t.setAnnotation(api.AnnotationIsolation, api.IsolationMIG, foreign)
	default:
		t.refuse("annotation %s is %q, but Kerf has no such mode: remove it, or write %s or %s", foreign, strings.Join(modes, ","), libraryMode, migMode)
	}
}

// librarySettings reads the variables that steered the other projects' limiter.
func (t *translation) librarySettings() {
	ignored := []string{
		"CUDA_DISABLE_CONTROL", "CUDA_OVERSUBSCRIBE", "CUDA_DEVICE_MEMORY_LIMIT", "CUDA_DEVICE_SM_LIMIT",
		"CUDA_TASK_PRIORITY", "ACTIVE_OOM_KILLER", "LIBCUDA_LOG_LEVEL", libraryCorePolicy,
	}
	for container := range api.Containers(t.pod) {
		for _, variable := range container.Env {
			value := strings.ToLower(variable.Value)
			switch {
			case variable.Name == libraryCorePolicy && value == "force":
				t.setAnnotation(api.AnnotationStrictCores, "true", libraryCorePolicy)
			case variable.Name == libraryCorePolicy && value == "default":
			case slices.ContainsFunc(ignored, func(stem string) bool { return strings.HasPrefix(variable.Name, stem) }):
				t.warn("container %q: the variable %s is not honoured: Kerf's limiter follows the grant alone", container.Name, variable.Name)
			}
		}
	}
}
