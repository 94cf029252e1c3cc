// Package deviceplugin is the kubelet's side of Kerf. It publishes a node's cards, and gives each
// container the cards and the limiter that its pod's grant calls for.
package deviceplugin

import (
	"context"
	"fmt"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/record"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/deviceplugin/internal/cards"
	"github.com/kerf-sh/kerf/deviceplugin/internal/cluster"
	"github.com/kerf-sh/kerf/deviceplugin/internal/handover"
	"github.com/kerf-sh/kerf/deviceplugin/internal/instances"
	"github.com/kerf-sh/kerf/deviceplugin/internal/kubelet"
	"github.com/kerf-sh/kerf/deviceplugin/internal/legacy"
	"github.com/kerf-sh/kerf/deviceplugin/internal/offer"
	"github.com/kerf-sh/kerf/deviceplugin/internal/served"
	"github.com/kerf-sh/kerf/deviceplugin/internal/slots"
	"github.com/kerf-sh/kerf/internal/limiter"
	"github.com/kerf-sh/kerf/internal/pools"
)

// driverPatience is how long a call to the driver may take before its card counts as faulty.
const driverPatience = 30 * time.Second

type plugin struct {
	options Options
	pools   pools.Config
	client  corev1client.CoreV1Interface

	view      *cluster.View
	records   *served.Records
	store     limiter.Store
	tracker   *cards.Tracker
	instances *instances.Keeper
	planner   handover.Planner
	slots     *slots.Service
	endpoint  *kubelet.Endpoint
	announcer offer.Announcer

	reoffer, republish, resweep, rereview trigger
	surveyed                              atomic.Pointer[offer.Offer]
	// enablings maps the UUID of a card that awaits MIG mode to its enabling.
	enablings sync.Map
}

// Run serves one node until the context ends.
func Run(ctx context.Context, config *rest.Config, options Options) error {
	p, err := newPlugin(config, options)
	if err != nil {
		return err
	}
	events := record.NewBroadcaster(record.WithContext(ctx))
	events.StartRecordingToSink(&corev1client.EventSinkImpl{Interface: p.client.Events("")})
	p.announcer.Recorder = events.NewRecorder(scheme.Scheme, corev1.EventSource{Component: "kerf-device-plugin", Host: options.driver.Node})
	p.startInspector(ctx)

	loops := []func(context.Context){
		p.view.Run,
		p.serveSlots,
		p.reoffer.run(p.makeOffer),
		p.republish.run(p.publish),
		p.resweep.run(p.sweep),
		p.rereview.run(p.reviewMIG),
		p.steer,
	}
	for _, name := range options.dialects.DeviceResources() {
		loops = append(loops, (&legacy.Resource{Name: name, Kubelet: p.endpoint.Dir, View: p.view}).Run)
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, loop := range loops {
		group.Go(func() error { loop(ctx); return nil })
	}
	group.Go(func() error { return p.tracker.Run(ctx) })
	group.Go(func() error { return p.serveProbes(ctx) })
	return group.Wait()
}

func newPlugin(config *rest.Config, options Options) (p *plugin, err error) {
	if err := options.check(); err != nil {
		return nil, err
	}
	p = &plugin{
		options: options,
		store:   limiter.Store{Root: filepath.Join(options.stateDir, "limiter")},
		reoffer: newTrigger(), republish: newTrigger(), resweep: newTrigger(), rereview: newTrigger(),
	}
	if p.pools, err = options.driver.Load(); err != nil {
		return nil, err
	}
	if p.client, err = newClient(config); err != nil {
		return nil, err
	}
	if p.records, err = served.Load(filepath.Join(options.stateDir, "served")); err != nil {
		return nil, fmt.Errorf("--state-dir: %w", err)
	}
	p.view = cluster.NewView(p.client, options.driver.Node, func() { p.reoffer.pull(); p.resweep.pull() })
	p.tracker = cards.NewTracker(cards.Config{
		Open: p.openDriver, File: filepath.Join(options.stateDir, "cards.json"),
		Interval: options.probeInterval, Recovery: options.recoveryPeriod, Patience: driverPatience,
		InUse: p.records.InUse, Updated: func() { p.reoffer.pull(); p.rereview.pull() },
	})
	if p.instances, err = p.openInstances(); err != nil {
		return nil, fmt.Errorf("--state-dir: %w", err)
	}
	p.planner = handover.Planner{Driver: options.driver, CDIDirs: options.cdiDirs, NodesDir: filepath.Join(options.stateDir, "nvidia-caps"), Call: p.tracker.Call}
	p.slots = &slots.Service{
		Kubelet: kubelet.Dir(options.kubeletDir), View: p.view, Records: p.records, Instances: p.instances, Adopt: options.dialects.Adopt,
		Timeout: options.allocateTimeout, Store: p.store, LimiterOffNamespaces: options.limiterOffNamespaces,
	}
	if options.limiter {
		if p.slots.Library, err = p.store.Install(options.limiterLibrary); err != nil {
			return nil, fmt.Errorf("%w (name it with --limiter-library, or pass --limiter=false)", err)
		}
	}
	p.endpoint = &kubelet.Endpoint{Dir: p.slots.Kubelet, Resource: api.ResourceNumber, Plugin: p.slots}
	return p, nil
}

func newClient(config *rest.Config) (corev1client.CoreV1Interface, error) {
	config = rest.CopyConfig(config)
	config.ContentType = runtime.ContentTypeProtobuf
	// Each Allocate reads once, and the kubelet waits for it.
	config.QPS, config.Burst = 100, 200
	return corev1client.NewForConfig(config)
}
