// Package mirror keeps a Kerf PodGroup or Queue in step with each foreign one, and writes the foreign status back.
// The scheduler sees only the mirrors.
package mirror

import (
	"errors"

	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/kerf-sh/kerf/api/v1alpha1"
	"github.com/kerf-sh/kerf/internal/compat"
	"github.com/kerf-sh/kerf/scheduler/internal/surroundings"
)

// mirrors is what the controllers share.
type mirrors struct {
	surroundings.Reader
	manager   manager.Manager
	client    client.Client
	events    events.EventRecorder
	discovery discovery.DiscoveryInterface
	dynamic   dynamic.Interface
}

// Add runs the controllers of the enabled dialects on the leader. With none enabled it does nothing.
func Add(mgr manager.Manager, dialects compat.Options) error {
	if len(dialects.Dialects) == 0 {
		return nil
	}
	served, errDiscovery := discovery.NewDiscoveryClientForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	foreign, errDynamic := dynamic.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err := errors.Join(errDiscovery, errDynamic, v1alpha1.AddToScheme(mgr.GetScheme())); err != nil {
		return err
	}
	m := &mirrors{
		Reader:  surroundings.Reader{Dialects: dialects, Cached: mgr.GetCache(), Live: mgr.GetAPIReader()},
		manager: mgr, client: mgr.GetClient(), events: mgr.GetEventRecorder("kerf-scheduler"),
		discovery: served, dynamic: foreign,
	}
	var runnables []manager.RunnableFunc
	for _, kind := range dialects.Kinds() {
		runnables = append(runnables, m.follow(kind))
	}
	if dialects.Enabled(compat.Volcano) {
		runnables = append(runnables, m.keepDefaultQueue)
	}
	if dialects.Enabled(compat.Volcano) || dialects.Enabled(compat.HAMi) {
		runnables = append(runnables, m.followQuotas)
	}
	if dialects.Enabled(compat.YuniKorn) {
		runnables = append(runnables, m.followYuniKorn)
	}
	for _, runnable := range runnables {
		if err := mgr.Add(runnable); err != nil {
			return err
		}
	}
	return nil
}
