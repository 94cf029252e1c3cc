// Package access asks Kubernetes who bears a token, and whose pods they may see.
package access

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"

	"golang.org/x/sync/singleflight"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilcache "k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/flowcontrol"
)

const (
	// remembered is how long an answer stands, and so how long a token or a right outlives its withdrawal.
	remembered  = time.Minute
	mostAnswers = 10_000
	// Anyone can set off a review with a made-up token, so the API server is given only so many.
	reviewsPerSecond, reviewsAtOnce = 50, 500
	reviewTimeout                   = 10 * time.Second
)

// A User is someone whom the API server knows.
type User = authenticationv1.UserInfo

// A Reviewer makes TokenReviews and SubjectAccessReviews.
type Reviewer struct {
	client   kubernetes.Interface
	bindings cache.Indexer
	// These are kept apart, so that made-up tokens push out no answer about rights.
	tokens, rights *answers
}

// NewReviewer fails if the client may not make reviews. It follows the cluster's RoleBindings until ctx ends.
func NewReviewer(ctx context.Context, client kubernetes.Interface) (r *Reviewer, err error) {
	r = &Reviewer{client: client, tokens: newAnswers(), rights: newAnswers()}
	if _, err := r.Identify("none"); err != nil {
		return nil, err
	}
	if _, err := r.MayListPods(&User{Username: "system:anonymous"}, ""); err != nil {
		return nil, err
	}
	if r.bindings, err = watchBindings(ctx, client); err != nil {
		return nil, err
	}
	return r, nil
}

// Identify returns nil for a token that the API server does not accept.
func (r *Reviewer) Identify(token string) (*User, error) {
	return ask(r.tokens, token, func(ctx context.Context) (*User, error) {
		review := &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: token}}
		review, err := r.client.AuthenticationV1().TokenReviews().Create(ctx, review, metav1.CreateOptions{})
		if err != nil {
			return nil, fmt.Errorf("cannot review a token: %w", err)
		}
		if !review.Status.Authenticated {
			return nil, nil
		}
		return &review.Status.User, nil
	})
}

// MayListPods asks about one namespace, or about all if it is empty.
func (r *Reviewer) MayListPods(user *User, namespace string) (bool, error) {
	spec := authorizationv1.SubjectAccessReviewSpec{
		User: user.Username, UID: user.UID, Groups: user.Groups, Extra: map[string]authorizationv1.ExtraValue{},
		ResourceAttributes: &authorizationv1.ResourceAttributes{Namespace: namespace, Verb: "list", Version: "v1", Resource: "pods"},
	}
	for key, values := range user.Extra {
		spec.Extra[key] = authorizationv1.ExtraValue(values)
	}
	question, err := json.Marshal(spec)
	if err != nil {
		return false, err
	}
	return ask(r.rights, string(question), func(ctx context.Context) (bool, error) {
		review, err := r.client.AuthorizationV1().SubjectAccessReviews().Create(ctx, &authorizationv1.SubjectAccessReview{Spec: spec}, metav1.CreateOptions{})
		if err != nil {
			return false, fmt.Errorf("cannot review a user's rights: %w", err)
		}
		return review.Status.Allowed, nil
	})
}

// answers caches the results of recent reviews of one kind, and paces new ones.
type answers struct {
	known   *utilcache.LRUExpireCache
	pending singleflight.Group
	pace    flowcontrol.RateLimiter
}

func newAnswers() *answers {
	return &answers{known: utilcache.NewLRUExpireCache(mostAnswers), pace: flowcontrol.NewTokenBucketRateLimiter(reviewsPerSecond, reviewsAtOnce)}
}

// ask makes one review for all who have the same question, and so heeds the context of none of them. It keeps no token.
func ask[T any](a *answers, question string, review func(context.Context) (T, error)) (T, error) {
	key := fmt.Sprintf("%x", sha256.Sum256([]byte(question)))
	answer, err, _ := a.pending.Do(key, func() (any, error) {
		if answer, ok := a.known.Get(key); ok {
			return answer, nil
		}
		ctx, cancel := context.WithTimeout(context.Background(), reviewTimeout)
		defer cancel()
		if err := a.pace.Wait(ctx); err != nil {
			return nil, fmt.Errorf("too many reviews are waiting: %w", err)
		}
		answer, err := review(ctx)
		if err == nil {
			a.known.Add(key, answer, remembered)
		}
		return answer, err
	})
	typed, _ := answer.(T)
	return typed, err
}
