package surroundings

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// maxOwners is enough for a LeaderWorkerSet's worker, which has the longest chain.
const maxOwners = 4

// owners returns the pod's controller, then that one's, and so on as far as Kerf may read them.
func (r Reader) owners(ctx context.Context, pod *corev1.Pod) (chain []*unstructured.Unstructured, _ error) {
	builtIn := []string{"Pod", "ReplicaSet.apps", "Deployment.apps", "StatefulSet.apps", "DaemonSet.apps", "Job.batch", "CronJob.batch"}
	owner := metav1.GetControllerOf(pod)
	for owner != nil && len(chain) < maxOwners {
		kind := schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind)
		if !slices.Contains(builtIn, kind.GroupKind().String()) && r.Kinds.Find(kind.GroupKind()) == nil {
			break
		}
		object := &unstructured.Unstructured{}
		object.SetGroupVersionKind(kind)
		if err := r.Live.Get(ctx, client.ObjectKey{Namespace: pod.Namespace, Name: owner.Name}, object); apierrors.IsNotFound(err) {
			break
		} else if err != nil {
			return nil, fmt.Errorf("reading %s %s: %w", owner.Kind, owner.Name, err)
		}
		chain, owner = append(chain, object), metav1.GetControllerOf(object)
	}
	return chain, nil
}
