package queuereport

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kerf-sh/kerf/allocator"
	"github.com/kerf-sh/kerf/api/v1alpha1"
)

func TestANamespaceIsToldOnlyOfItsOwnRoom(t *testing.T) {
	assert.Equal(t, map[string][]v1alpha1.ReservedRoom{
		"a": {{Group: "staged", Node: "n1"}, {Pod: "moved", Replacement: true, Node: "n2"}},
		"b": {{Pod: "member", Group: "gang", Node: "n1", Slices: 3}},
	}, reservedByNamespace([]allocator.Room{
		{Namespace: "a", Name: "moved", Replacement: true, Node: "n2"},
		{Namespace: "b", Name: "member", Group: "b/gang", Node: "n1", Slices: 3},
		{Group: "a/staged", Node: "n1"},
	}))
}
