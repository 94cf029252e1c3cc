package deviceplugin

import (
	"context"
	"log/slog"
	"time"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/deviceplugin/internal/offer"
)

const (
	// offerWait is how long registration waits for the API server, when there are containers to serve without it.
	offerWait = 2 * time.Second
	// closeTimeout bounds the last write, and bindsInFlight is how long pods placed just before it get to arrive.
	closeTimeout  = 5 * time.Second
	bindsInFlight = time.Second
)

// serveSlots registers once there are slots, so a node that never had a card gains no resource.
func (p *plugin) serveSlots(ctx context.Context) {
	patience := time.After(offerWait)
	for ids, changed := p.slots.IDs(); len(ids) == 0; ids, changed = p.slots.IDs() {
		select {
		case <-ctx.Done():
			return
		case <-changed:
		case <-patience:
			p.slots.ListHeld()
		}
	}
	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	context.AfterFunc(ctx, func() {
		defer stop()
		p.turnPodsAway(serving)
	})
	p.endpoint.Serve(serving)
}

// turnPodsAway closes the node before the plugin stops, since the kubelet fails a pod that comes while it is away.
func (p *plugin) turnPodsAway(ctx context.Context) {
	if node := p.view.Node(); node == nil || node.Status.Allocatable.Name(api.ResourceNumber, "").IsZero() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, closeTimeout)
	defer cancel()
	if err := offer.CloseSlots(ctx, p.client.Nodes(), p.options.driver.Node); err != nil {
		slog.Warn("Stopping with the node still open to new pods", "err", err)
		return
	}
	time.Sleep(bindsInFlight)
}
