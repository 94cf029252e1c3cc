// Package review holds the webhook's judgements of pods, workloads and other objects.
package review

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	resourceapi "k8s.io/api/resource/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/kerf-sh/kerf/api/v1alpha1"
	"github.com/kerf-sh/kerf/scheduler/internal/surroundings"
)

// A Reviewer judges admission requests.
type Reviewer struct {
	surroundings.Reader
	// RuntimeClassName and ToleratedTaints are for pods that ask for a card.
	RuntimeClassName string
	ToleratedTaints  []corev1.Taint
	// CheckDevices, if set, returns an error if another claim has one of this one's devices.
	CheckDevices func(*resourceapi.ResourceClaim) error
	// WarnOfQueue, if set, says why the quota of the named one of these queues cannot be kept, or returns "".
	WarnOfQueue func(name string, all []v1alpha1.Queue) string
}

// A Verdict lets an object in.
type Verdict struct {
	Warnings []string
	// before and after are set if the object is to change.
	before, after any
}

// An outage is an error that is no fault of the object's.
type outage struct{ error }

// Webhook serves a judgement. Its error refuses the object.
func Webhook(judge func(context.Context, admission.Request) (Verdict, error)) *admission.Webhook {
	return &admission.Webhook{Handler: admission.HandlerFunc(func(ctx context.Context, request admission.Request) admission.Response {
		verdict, err := judge(ctx, request)
		switch {
		case errors.As(err, &outage{}):
			return admission.Errored(http.StatusServiceUnavailable, err)
		case err != nil:
			return admission.Denied(err.Error())
		}
		return verdict.response().WithWarnings(verdict.Warnings...)
	})}
}

// response compares two encodings of ours, so that fields newer than this program are left alone.
func (v Verdict) response() admission.Response {
	if v.after == nil {
		return admission.Allowed("")
	}
	before, errBefore := json.Marshal(v.before)
	after, errAfter := json.Marshal(v.after)
	if err := errors.Join(errBefore, errAfter); err != nil {
		return admission.Errored(http.StatusInternalServerError, err)
	}
	return admission.PatchResponseFromRaw(before, after)
}

// decode returns the request's object and, for an update, the one that it replaces.
func decode[T any](request admission.Request) (object, old *T, err error) {
	object = new(T)
	if err = json.Unmarshal(request.Object.Raw, object); err == nil && request.Operation == admissionv1.Update {
		old = new(T)
		err = json.Unmarshal(request.OldObject.Raw, old)
	}
	return object, old, err
}
