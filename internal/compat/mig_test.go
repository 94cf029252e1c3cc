package compat_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/kerf-sh/kerf/allocator"
	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/compat"
)

func TestEachSpellingOfMIGAsksForInstances(t *testing.T) {
	for _, c := range []struct {
		metadata, limits, spec string
		want                   api.Request
	}{
		{"", "nvidia.com/mig-1g.10gb: 1", "", api.Request{Cards: 1, MemoryMiB: 8960, Cores: 12, MIG: true}},
		{"", "nvidia.com/mig-3g.40gb: 2, nvidia.com/gpu: 0", "schedulerName: kai-scheduler", api.Request{Cards: 2, MemoryMiB: 35840, Cores: 36, MIG: true}},
		{"annotations: {nvidia.com/vgpu-mode: 'mig,mps'}", hamiCard + ", nvidia.com/gpumem: 8000", "", api.Request{Cards: 1, MemoryMiB: 8000, MIG: true}},
		{"annotations: {volcano.sh/vgpu-mode: mig}", volcanoCard + ", volcano.sh/vgpu-memory: 3000", "", api.Request{Cards: 1, MemoryMiB: 3000, MIG: true}},
		{"annotations: {nvidia.com/vgpu-mode: 'hami-core,mig'}", hamiCard + ", nvidia.com/gpumem: 8000", "", api.Request{Cards: 1, MemoryMiB: 8000}},
	} {
		translated := pod(t, c.metadata, c.limits, c.spec)
		translate(t, all(), translated)
		requests, err := api.ParseRequests(translated)
		require.NoError(t, err)
		c.want.Container = "main"
		assert.Equal(t, []api.Request{c.want}, requests, c.limits)
		assert.Empty(t, compat.Unread(translated))
	}
}

func TestANamedProfileIsWhatItsCardGrants(t *testing.T) {
	profile := func(name string, mib, cores int64, size int) allocator.Profile {
		return allocator.Profile{Name: name, MemoryMiB: mib, Cores: cores, Size: size, Starts: []int{0}}
	}
	for model, profiles := range map[string][]allocator.Profile{
		"A100": {
			profile("1g.5gb", 4864, 14, 1), profile("1g.10gb", 9856, 14, 2), profile("2g.10gb", 9856, 28, 2),
			profile("3g.20gb", 19968, 42, 4), profile("4g.20gb", 19968, 57, 4), profile("7g.40gb", 40192, 100, 8),
		},
		"H100": {
			profile("1g.10gb", 9984, 12, 1), profile("1g.20gb", 20096, 19, 2), profile("2g.20gb", 20096, 24, 2),
			profile("3g.40gb", 40448, 45, 4), profile("4g.40gb", 40448, 48, 4), profile("7g.80gb", 81152, 100, 8),
		},
		"H200": {
			profile("1g.18gb", 16384, 12, 1), profile("1g.35gb", 33024, 19, 2), profile("2g.35gb", 33024, 24, 2),
			profile("3g.71gb", 71168, 45, 4), profile("4g.71gb", 71168, 48, 4),
		},
		"B200": {profile("1g.23gb", 20992, 12, 1), profile("1g.45gb", 45312, 20, 2), profile("2g.45gb", 45312, 24, 2)},
		"A30":  {profile("1g.6gb", 5952, 25, 1), profile("2g.12gb", 11968, 50, 2), profile("4g.24gb", 24000, 100, 4)},
	} {
		for _, named := range profiles {
			translated := pod(t, "", "nvidia.com/mig-"+named.Name+": 1", "")
			translate(t, all(), translated)
			requests, err := api.ParseRequests(translated)
			require.NoError(t, err)
			granted := allocator.InstancesFor(allocator.Ask(requests[0]), allocator.Card{MIG: &allocator.MIGSpec{Profiles: profiles}})
			require.NotEmpty(t, granted, "%s %s", model, named.Name)
			assert.Equal(t, named.Name, granted[0].MIG.Profile, model)
		}
	}
}

func TestInstancesThatKerfCannotGrantAreRefusedByName(t *testing.T) {
	for _, c := range []struct{ limits, spec, want string }{
		{"nvidia.com/mig-1g.10gb.me: 1", "", "not a plain profile"},
		{"nvidia.com/mig-1c.3g.20gb: 1", "", "not a plain profile"},
		{"nvidia.com/mig-1g.10gb: 65", "", "the limit is 64"},
		{"nvidia.com/mig-1g.10gb: 500m", "", "write a whole number"},
		{"nvidia.com/mig-1g.10gb: 1, nvidia.com/mig-2g.20gb: 1", "", "have one size"},
		{"nvidia.com/mig-1g.10gb: 1, " + hamiCard, "", "for a share of a card too"},
		{"nvidia.com/mig-1g.10gb: 1", "initContainers: [{name: first, resources: {limits: {nvidia.com/gpu: 1}}}]", `"first" asks for a share, and another for a MIG instance`},
	} {
		_, err := all().Pod(pod(t, "", c.limits, c.spec), nil)
		assert.ErrorContains(t, err, c.want)
	}
}

func TestAQuotaOnAProfileIsSaidToBindNoLonger(t *testing.T) {
	quota := corev1.ResourceQuota{Spec: corev1.ResourceQuotaSpec{Hard: corev1.ResourceList{"requests.nvidia.com/mig-1g.10gb": resource.MustParse("4")}}}
	queue, _ := all().QuotaQueue("team", []corev1.ResourceQuota{quota})
	assert.Contains(t, queue.Warnings[0], "requests.nvidia.com/mig-1g.10gb no longer binds")
}
