package deviceplugin

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"reflect"

	"k8s.io/client-go/tools/cache"

	"github.com/kerf-sh/kerf/deviceplugin/internal/instances"
	"github.com/kerf-sh/kerf/deviceplugin/internal/offer"
	"github.com/kerf-sh/kerf/internal/gpu"
)

// openDriver waits for the API server only if the node's pool decides where the driver is.
func (p *plugin) openDriver(ctx context.Context) (gpu.Driver, error) {
	var labels map[string]string
	if p.pools.DriverRootVaries() && cache.WaitForCacheSync(ctx.Done(), p.view.Synced) {
		if node := p.view.Node(); node != nil {
			labels = node.Labels
		}
	}
	_, settings := p.pools.For(labels)
	return p.options.driver.Open(settings)
}

// makeOffer works from caches, so a card's fault reaches Allocate even while publish is stuck.
func (p *plugin) makeOffer(ctx context.Context) error {
	if !cache.WaitForCacheSync(ctx.Done(), p.view.Synced) {
		return errors.New("the API server has not yet listed this node and its pods")
	}
	node := p.view.Node()
	if node == nil {
		return fmt.Errorf("the cluster has no node %q", p.options.driver.Node)
	}
	pool, settings := p.pools.For(node.Labels)
	state := p.tracker.State()
	next := offer.Make(offer.Inputs{
		State: state, Settings: settings, Simulated: p.options.driver.Simulated != "",
		InUse: p.records.InUse, Cordons: p.options.dialects.Cordons(node), HandOver: p.planner.Plan(ctx, node, settings, state),
		Layout: p.instances.Layout, Enabling: func(uuid string) error { return p.lastEnabling(uuid).err },
	})
	// The cards of the last run are good enough for the kubelet, which will not wait for the driver.
	if !state.Surveyed {
		if len(next.AllCards()) > 0 {
			p.slots.SetOffer(&next)
		}
		return nil
	}
	p.slots.SetOffer(&next)
	before := p.surveyed.Swap(&next)
	if before == nil || before.Encode() != next.Encode() {
		slog.Info("Offering cards", "cards", len(next.AllCards()), "pool", pool, "simulated", next.Simulated)
	}
	if before == nil || !reflect.DeepEqual(before.Settings, settings) {
		p.rereview.pull()
	}
	p.announcer.Announce(node, next)
	p.republish.pull()
	return nil
}

func (p *plugin) publish(ctx context.Context) error {
	node := p.view.Node()
	if node == nil {
		return nil
	}
	return offer.Publish(ctx, p.client.Nodes(), node, p.view.Pods(), *p.surveyed.Load())
}

func (p *plugin) sweep(ctx context.Context) error {
	if !cache.WaitForCacheSync(ctx.Done(), p.view.Synced) {
		return ctx.Err()
	}
	defer p.reoffer.pull() // Slots and cards may have been kept for the pods that ended.
	if len(instances.Gone(p.instances.Holders(), p.view.Pods())) > 0 {
		p.rereview.pull()
	}
	if err := p.records.Sweep(ctx, p.view, p.store); err != nil {
		return err
	}
	if err := p.sweepSpecs(); err != nil {
		return err
	}
	return p.store.Prune(append(p.records.Libraries(), p.slots.Library)...)
}
