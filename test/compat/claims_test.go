package compat_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	resourceapi "k8s.io/api/resource/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kerf-sh/kerf/api"
)

func TestBesideKubeSchedulerNoDeviceIsGivenTwice(t *testing.T) {
	m := newTeam(t)
	other, err := plane.RunBinary("kube-scheduler", "--kubeconfig="+plane.Kubeconfig, "--leader-elect=false", "--secure-port=0")
	require.NoError(t, err)
	t.Cleanup(other.Stop)
	const devices, resource = 12, "{apiVersion: resource.k8s.io/v1, kind: "
	m.Make(resource + "DeviceClass, metadata: {name: nic}, spec: {}}")
	var names []string
	for i := range 2 * devices {
		name, limits := fmt.Sprint("p", i), []string{"cpu: 1", "kerf.sh/vgpu-memory: 1Gi"}[i%2]
		m.Make(resource + "ResourceClaim, metadata: {name: " + name + "}, spec: {devices: {requests: [{name: nic, exactly: {deviceClassName: nic}}]}}}")
		names = append(names, m.pod("name: "+name, limits, "resourceClaims: [{name: nic, resourceClaimName: "+name+"}]").Name)
	}
	for _, name := range names {
		m.awaitReason(name, api.ReasonUnschedulable)
	}
	// Both now go for each device as it appears.
	for i := range devices {
		m.Make(fmt.Sprintf(resource+"ResourceSlice, spec: {driver: nic.example.com, nodeName: %s, pool: {name: pool-%d, generation: 1, resourceSliceCount: 1}, devices: [{name: eth}]}}", m.Namespace, i))
	}
	var idle *resourceapi.ResourceClaim
	m.Eventually(func(c *assert.CollectT) {
		var pods corev1.PodList
		var claims resourceapi.ResourceClaimList
		require.NoError(c, m.List(t.Context(), &pods, client.InNamespace(m.Namespace)))
		require.NoError(c, m.List(t.Context(), &claims, client.InNamespace(m.Namespace)))
		pools := map[string]bool{}
		for i, claim := range claims.Items {
			require.Equal(c, pods.Items[i].Spec.NodeName != "", claim.Status.Allocation != nil, claim.Name)
			if claim.Status.Allocation == nil {
				idle = &claims.Items[i]
				continue
			}
			pool := claim.Status.Allocation.Devices.Results[0].Pool
			require.False(c, pools[pool], "%s is given twice", pool)
			pools[pool] = true
		}
		assert.Len(c, pools, devices)
	})
	late := mergePatch(`{"status": {"allocation": {"devices": {"results": [{"request": "nic", "driver": "nic.example.com", "pool": "pool-0", "device": "eth"}]}}}}`)
	// The webhook reads claims from a cache.
	m.Eventually(func(c *assert.CollectT) {
		assert.ErrorContains(c, m.Status().Patch(t.Context(), idle, late, client.DryRunAll), "another claim has the device nic.example.com/pool-0/eth")
	})
}
