// Package handover keeps in ConfigMaps what one leader must leave for the next, since it cannot be rebuilt from pods.
package handover

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/kerf-sh/kerf/api"
)

// version is that of every record.
const version = 1

// ErrUnreadable says that a ConfigMap was fetched, and what it holds is no record. To ask again would not help.
var ErrUnreadable = errors.New("cannot be read")

// A Store is the ConfigMaps of one namespace. It is safe for concurrent use.
type Store struct {
	ConfigMaps corev1client.ConfigMapInterface
}

// load leaves the record as it is if there is no ConfigMap, or one that nothing has been saved in.
func (s Store) load(ctx context.Context, name, key string, record any) error {
	object, err := s.ConfigMaps.Get(ctx, name, metav1.GetOptions{})
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("reading ConfigMap %s: %w", name, err)
	}
	if err != nil || object.Data[key] == "" {
		return nil
	}
	text := []byte(object.Data[key])
	var header struct{ Version int }
	if err = json.Unmarshal(text, &header); header.Version > version {
		err = fmt.Errorf("%w %d", api.ErrUnknownVersion, header.Version)
	} else if err == nil {
		err = json.Unmarshal(text, record)
	}
	if err != nil {
		return fmt.Errorf("ConfigMap %s %w: %w", name, ErrUnreadable, err)
	}
	return nil
}

func (s Store) save(ctx context.Context, name, key string, record any) error {
	text, err := json.Marshal(record)
	if err == nil {
		// Unlike a create, an apply names its object, so RBAC can allow this one ConfigMap alone.
		object := corev1apply.ConfigMap(name, "").WithData(map[string]string{key: string(text)})
		_, err = s.ConfigMaps.Apply(ctx, object, metav1.ApplyOptions{FieldManager: "kerf-scheduler", Force: true})
	}
	if err != nil {
		return fmt.Errorf("writing ConfigMap %s: %w", name, err)
	}
	return nil
}
