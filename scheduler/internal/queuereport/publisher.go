package queuereport

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/flowcontrol"
	"k8s.io/klog/v2"

	"github.com/kerf-sh/kerf/api/v1alpha1"
)

const (
	// A State costs time for each pod, so the pause before the next grows with their number.
	shortestPause = 2 * time.Second
	pausePerPod   = 200 * time.Microsecond
	// pauseAfterFailure is long, since the usual cause is a CRD that an upgrade has yet to apply.
	pauseAfterFailure = 15 * time.Second
	writesPerSecond   = 20
	requestTimeout    = 30 * time.Second
)

// A Publisher writes the reports that have changed, on a goroutine of its own.
type Publisher struct {
	reports dynamic.NamespaceableResourceInterface
	leads   func() bool
	wake    func()
	idle    atomic.Bool
	states  chan State
	pace    flowcontrol.RateLimiter
	// stored is what the API server has, by namespace. It is nil until that has been read.
	stored map[string]stored
}

type stored struct {
	// namespace tells one that has been made again, and so has lost its report. It is empty for a former leader's.
	namespace types.UID
	status    v1alpha1.QueueReportStatus
}

// New returns a publisher that writes only while leads is true, and calls wake whenever it is ready for an Offer.
func New(client dynamic.Interface, leads func() bool, wake func()) *Publisher {
	return &Publisher{
		reports: client.Resource(v1alpha1.QueueReportResource), leads: leads, wake: wake,
		states: make(chan State, 1), pace: flowcontrol.NewTokenBucketRateLimiter(writesPerSecond, writesPerSecond),
	}
}

// Offer calls state, and reports true, only if the publisher is ready for another.
func (p *Publisher) Offer(state func() State) bool {
	ready := p.idle.CompareAndSwap(true, false)
	if ready {
		p.states <- state()
	}
	return ready
}

// Run publishes until the context ends.
func (p *Publisher) Run(ctx context.Context) {
	var state State
	var failure error
	for {
		// After a failure the same state is tried again, unless a newer one comes first.
		var again <-chan time.Time
		if failure != nil {
			again = time.After(pauseAfterFailure)
		}
		p.idle.Store(true)
		p.wake()
		select {
		case state = <-p.states:
		case <-again:
			if !p.idle.CompareAndSwap(true, false) {
				state = <-p.states
			}
		case <-ctx.Done():
			return
		}
		err := p.publish(ctx, state)
		if err != nil && failure == nil && ctx.Err() == nil {
			klog.FromContext(ctx).Error(err, "Cannot keep the QueueReports current, so tenants may not see their queues")
		}
		failure = err
		select {
		case <-time.After(shortestPause + time.Duration(state.Pods)*pausePerPod):
		case <-ctx.Done():
			return
		}
	}
}

func (p *Publisher) publish(ctx context.Context, state State) (failure error) {
	if p.stored == nil {
		if err := p.read(ctx); err != nil {
			return fmt.Errorf("listing them (are the chart's CRDs applied?): %w", err)
		}
	}
	wanted := map[string]bool{}
	for namespace, status := range build(state) {
		wanted[namespace.Name] = true
		old, exists := p.stored[namespace.Name]
		if !exists || old.namespace != "" && old.namespace != namespace.UID || !equality.Semantic.DeepEqual(old.status, status) {
			if err := p.request(ctx, func(ctx context.Context) error { return p.write(ctx, namespace, status) }); err != nil {
				failure = err
				continue
			}
		}
		p.stored[namespace.Name] = stored{namespace.UID, status}
	}
	for namespace := range p.stored {
		if wanted[namespace] {
			continue
		}
		err := p.request(ctx, func(ctx context.Context) error {
			return p.reports.Namespace(namespace).Delete(ctx, v1alpha1.QueueReportName, metav1.DeleteOptions{})
		})
		if err == nil || apierrors.IsNotFound(err) {
			delete(p.stored, namespace)
		} else {
			failure = err
		}
	}
	return failure
}

func (p *Publisher) request(ctx context.Context, send func(context.Context) error) error {
	if err := p.pace.Wait(ctx); err != nil {
		return err
	}
	if !p.leads() {
		return errors.New("the lease is in doubt")
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	return send(ctx)
}

func (p *Publisher) read(ctx context.Context) error {
	return p.request(ctx, func(ctx context.Context) error {
		list, err := p.reports.List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + v1alpha1.QueueReportName})
		if err != nil {
			return err
		}
		p.stored = map[string]stored{}
		for _, item := range list.Items {
			var report v1alpha1.QueueReport
			_ = runtime.DefaultUnstructuredConverter.FromUnstructured(item.Object, &report) // One that cannot be read will differ.
			report.Status.LastChangeTime = metav1.Time{}
			p.stored[item.GetNamespace()] = stored{status: report.Status}
		}
		return nil
	})
}

func (p *Publisher) write(ctx context.Context, namespace *corev1.Namespace, status v1alpha1.QueueReportStatus) error {
	status.LastChangeTime = metav1.Now()
	body, err := json.Marshal(v1alpha1.QueueReport{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: "QueueReport"},
		ObjectMeta: metav1.ObjectMeta{Name: v1alpha1.QueueReportName}, Status: status,
	})
	if err == nil {
		options := metav1.PatchOptions{FieldManager: "kerf-scheduler", Force: new(true)}
		_, err = p.reports.Namespace(namespace.Name).Patch(ctx, v1alpha1.QueueReportName, types.ApplyPatchType, body, options)
	}
	return err
}
