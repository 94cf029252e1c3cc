package loop

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/kerf-sh/kerf/scheduler/internal/grants"
)

// followGrants exports what the bill needs of each pod.
func (l *Loop) followGrants() error {
	history := grants.New(grants.Config{
		Dialects: l.Dialects, Labels: l.BillLabels, Leading: l.metrics.leading.Load, Now: time.Now,
		Node:      func(name string) *corev1.Node { return cached[corev1.Node](l.objects, nodeKind, name) },
		Namespace: func(name string) *corev1.Namespace { return cached[corev1.Namespace](l.objects, namespaceKind, name) },
	})
	l.pods.Tell(history)
	return l.Metrics.Register(history)
}
