package api_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/kerf-sh/kerf/api"
)

const (
	migInventoryText = `{"version":1,"cards":[],"migCards":[{"uuid":"GPU-a","index":0,"model":"NVIDIA A100-SXM4-40GB","memoryMiB":40960,"numa":0,"healthy":true,
		"profiles":[{"name":"2g.10gb","memoryMiB":9856,"cores":28,"size":2,"starts":[0,2,4]}]}]}`
	migGrantText = `{"version":1,"podUID":"u1","node":"n1","containers":{"main":[{"uuid":"GPU-a","memoryMiB":9856,"cores":28,"mig":{"profile":"2g.10gb","start":2,"size":2}}]}}`
)

func TestMIGCardsAndInstancesAreReadAndWrittenExactly(t *testing.T) {
	inventory, err := api.DecodeInventory(migInventoryText)
	require.NoError(t, err)
	assert.JSONEq(t, migInventoryText, inventory.Encode())
	card, found := inventory.Find("0")
	require.True(t, found)
	assert.Equal(t, []int64{40960, 100, 3}, []int64{card.MemoryMiB, card.Cores, card.Slots})

	grant, err := api.DecodeGrant(migGrantText)
	require.NoError(t, err)
	assert.JSONEq(t, migGrantText, grant.Encode())
	assert.True(t, inventory.MIGCards[0].Offers(grant.Containers["main"][0].MIG))
	assert.False(t, inventory.MIGCards[0].Offers(api.MIGInstance{Profile: "2g.10gb", Start: 1, Size: 2}))
}

func TestImpossibleMIGCardsAndInstancesAreRefused(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{`[0,2,4]`, `[-1]`, "impossible place"},
		{`"size":2`, `"size":9223372036854775807`, "impossible place"},
		{`9856`, `50000`, "impossible profile"},
		{`"cards":[]`, `"cards":[{"uuid":"GPU-a"}]`, "repeats the uuid"},
		{`"numa":0`, `"closed":[{"start":15,"size":2}]`, "closes an impossible place"},
		{`"numa":0`, `"fixed":true,"instances":[{"profile":"2g.10gb","start":1,"size":2}]`, "no place"},
		{`"numa":0`, `"instances":[{"profile":"2g.10gb","start":0,"size":2}]`, "not fixed"},
	} {
		_, err := api.DecodeInventory(strings.Replace(migInventoryText, c.old, c.new, 1))
		assert.ErrorContains(t, err, c.want, c.new)
	}
	_, err := api.DecodeGrant(strings.Replace(migGrantText, `"size":2`, `"size":0`, 1))
	assert.ErrorContains(t, err, "impossible place")
}

func TestAnInstanceIsChargedOnceAndForThePodsLife(t *testing.T) {
	at := func(start int) []api.Share {
		return []api.Share{{UUID: "GPU-a", MemoryMiB: 9856, Cores: 28, MIG: api.MIGInstance{Profile: "2g.10gb", Start: start, Size: 2}}}
	}
	pod := &corev1.Pod{Spec: corev1.PodSpec{InitContainers: []corev1.Container{{Name: "a"}, {Name: "b"}}, Containers: []corev1.Container{{Name: "main"}}}}
	grant := api.Grant{Containers: map[string][]api.Share{"a": at(0), "b": at(2), "main": at(2)}}
	assert.Equal(t, map[string]api.Charge{"GPU-a": {MemoryMiB: 2 * 9856, Cores: 56, Slots: 2}}, grant.Charges(pod))
}
