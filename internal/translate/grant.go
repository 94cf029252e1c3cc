package translate

import (
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/kerf-sh/kerf/allocator"
	"github.com/kerf-sh/kerf/api"
)

// Grant is what a placement writes on its pod.
func Grant(placement allocator.Placement) api.Grant {
	pod := placement.Pod
	grant := api.Grant{
		PodUID: types.UID(pod.ID), Node: placement.Node, Containers: map[string][]api.Share{},
		Queue: placement.Queue, Group: strings.TrimPrefix(pod.Group, GroupID(pod.Namespace, "")), TaskGroup: pod.Role,
	}
	for _, share := range placement.Shares {
		grant.Containers[share.Container] = append(grant.Containers[share.Container],
			api.Share{UUID: share.UUID, MemoryMiB: share.MemoryMiB, Cores: share.Cores, MIG: api.MIGInstance(share.MIG)})
	}
	return grant
}
