package dashboard

import (
	"maps"
	"slices"
)

var Patch = patch

func Anonymous[T any](value T, namespace string) T { return anonymous(value, namespace) }

func Routes() []string { return slices.Sorted(maps.Keys(scope{}.routes())) }
