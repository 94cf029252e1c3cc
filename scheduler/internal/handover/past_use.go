// Package pastuse keeps the queues' past use in a ConfigMap, for the next leader. Unlike the ledger, it cannot be rebuilt from pods.
package pastuse

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/kerf-sh/kerf/allocator"
	"github.com/kerf-sh/kerf/api"
)

const (
	// Name is the ConfigMap's.
	Name    = "kerf-past-use"
	key     = "past-use.json"
	version = 1
	// maxQueues keeps the ConfigMap within its MiB. Those with the least past use are left out.
	maxQueues = 5000
)

// A record has, for each queue, its millicores, bytes of memory, MiB of GPU memory, GPU cores and shares.
type record struct {
	Version int                         `json:"version"`
	At      time.Time                   `json:"at"`
	Queues  map[string]allocator.Totals `json:"queues"`
}

// Load returns what was saved, which is nothing if there is no ConfigMap.
func Load(ctx context.Context, client corev1client.ConfigMapInterface) (allocator.PastUse, error) {
	object, err := client.Get(ctx, Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return allocator.PastUse{}, nil
	} else if err != nil {
		return allocator.PastUse{}, fmt.Errorf("reading ConfigMap %s: %w", Name, err)
	}
	var r record
	if err = json.Unmarshal([]byte(object.Data[key]), &r); r.Version != version && r.Version != 0 {
		err = fmt.Errorf("%w %d", api.ErrUnknownVersion, r.Version)
	}
	if err != nil {
		return allocator.PastUse{}, fmt.Errorf("ConfigMap %s: %w", Name, err)
	}
	return allocator.PastUse{At: r.At, Queues: r.Queues}, nil
}

// Save replaces what was saved.
func Save(ctx context.Context, client corev1client.ConfigMapInterface, past allocator.PastUse) error {
	names := slices.SortedFunc(maps.Keys(past.Queues), func(x, y string) int {
		return cmp.Compare(past.Queues[y][allocator.CardMemoryMiB], past.Queues[x][allocator.CardMemoryMiB])
	})
	r := record{version, past.At, map[string]allocator.Totals{}}
	for _, name := range names[:min(len(names), maxQueues)] {
		r.Queues[name] = past.Queues[name]
	}
	text, err := json.Marshal(r)
	if err != nil {
		return err
	}
	// Unlike a create, an apply names its object, so RBAC can allow this one ConfigMap alone.
	object := applycorev1.ConfigMap(Name, "").WithData(map[string]string{key: string(text)})
	_, err = client.Apply(ctx, object, metav1.ApplyOptions{FieldManager: "kerf-scheduler", Force: true})
	return err
}
