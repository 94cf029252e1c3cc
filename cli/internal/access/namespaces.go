package access

import (
	"cmp"
	"context"
	"fmt"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
)

const (
	bySubject = "subject"
	// mostTried bounds the reviews for someone who is bound in a great many namespaces.
	mostTried = 50
)

// Namespaces returns, in order, at most so many in which the user may list pods.
// Kubernetes has no call for that. So RoleBindings say where to ask, and reviews decide.
func (r *Reviewer) Namespaces(user *User, most int) ([]string, error) {
	subjects, bound := []string{rbacv1.UserKind + " " + user.Username}, sets.New[string]()
	for _, group := range user.Groups {
		subjects = append(subjects, rbacv1.GroupKind+" "+group)
	}
	for _, subject := range subjects {
		bindings, err := r.bindings.ByIndex(bySubject, subject)
		if err != nil {
			return nil, err
		}
		for _, binding := range bindings {
			bound.Insert(binding.(*rbacv1.RoleBinding).Namespace)
		}
	}
	var allowed []string
	for i, namespace := range sets.List(bound) {
		if i == mostTried || len(allowed) == most {
			break
		}
		may, err := r.MayListPods(user, namespace)
		if err != nil {
			return nil, err
		}
		if may {
			allowed = append(allowed, namespace)
		}
	}
	return allowed, nil
}

func watchBindings(ctx context.Context, client kubernetes.Interface) (cache.Indexer, error) {
	// An informer that is refused would retry in silence.
	if _, err := client.RbacV1().RoleBindings("").List(ctx, metav1.ListOptions{Limit: 1}); err != nil {
		return nil, fmt.Errorf("cannot list RoleBindings: %w", err)
	}
	source := cache.NewListWatchFromClient(client.RbacV1().RESTClient(), "rolebindings", metav1.NamespaceAll, fields.Everything())
	informer := cache.NewSharedIndexInformer(source, &rbacv1.RoleBinding{}, 0, cache.Indexers{bySubject: subjectsOf})
	go informer.RunWithContext(ctx)
	if !cache.WaitForCacheSync(ctx.Done(), informer.HasSynced) {
		return nil, ctx.Err()
	}
	return informer.GetIndexer(), nil
}

func subjectsOf(object any) (subjects []string, _ error) {
	binding := object.(*rbacv1.RoleBinding)
	for _, subject := range binding.Subjects {
		if subject.Kind == rbacv1.ServiceAccountKind {
			subject.Kind, subject.Name = rbacv1.UserKind, "system:serviceaccount:"+cmp.Or(subject.Namespace, binding.Namespace)+":"+subject.Name
		}
		subjects = append(subjects, subject.Kind+" "+subject.Name)
	}
	return subjects, nil
}
