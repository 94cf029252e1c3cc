package queuereport

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kerf-sh/kerf/allocator"
	"github.com/kerf-sh/kerf/api/v1alpha1"
)

// maxReserved keeps a report far below the largest object that etcd stores.
const maxReserved = 1024

// reservedByNamespace sorts each list, so that a report is written again only when it has changed.
func reservedByNamespace(rooms []allocator.Room) map[string][]v1alpha1.ReservedRoom {
	reserved := map[string][]v1alpha1.ReservedRoom{}
	for _, room := range rooms {
		groupsNamespace, group, _ := strings.Cut(room.Group, "/")
		namespace := cmp.Or(room.Namespace, groupsNamespace)
		reserved[namespace] = append(reserved[namespace], v1alpha1.ReservedRoom{
			Pod: room.Name, Group: group, Queue: room.Queue, Replacement: room.Replacement,
			Node: room.Node, UUID: room.UUID, MemoryMiB: room.MemoryMiB, Cores: room.Cores, Slices: int32(room.Slices),
		})
	}
	for namespace, list := range reserved {
		slices.SortFunc(list, func(x, y v1alpha1.ReservedRoom) int {
			return cmp.Or(cmp.Compare(x.Node, y.Node), cmp.Compare(x.UUID, y.UUID), cmp.Compare(x.Pod, y.Pod), cmp.Compare(x.Group, y.Group), cmp.Compare(x.Slices, y.Slices))
		})
		reserved[namespace] = list[:min(len(list), maxReserved)]
	}
	return reserved
}
