package deviceplugin

import (
	"context"
	"log/slog"
	"time"

	"k8s.io/client-go/util/workqueue"
)

// stepTimeout bounds one run of a step, so that a connection that hangs does not stop it for good.
const stepTimeout = 30 * time.Second

// A trigger asks for a step to run. Pulls that come while it waits or runs count as one.
type trigger chan struct{}

func newTrigger() trigger { return make(trigger, 1) }

func (t trigger) pull() {
	select {
	case t <- struct{}{}:
	default:
	}
}

// run returns a loop that takes the step at each pull, and again after a growing pause while it fails.
func (t trigger) run(step func(context.Context) error) func(context.Context) {
	backoff := workqueue.NewTypedItemExponentialFailureRateLimiter[trigger](100*time.Millisecond, 10*time.Second)
	return func(ctx context.Context) {
		for ctx.Err() == nil {
			select {
			case <-ctx.Done():
				return
			case <-t:
			}
			bounded, cancel := context.WithTimeout(ctx, stepTimeout)
			err := step(bounded)
			cancel()
			if err == nil || ctx.Err() != nil {
				backoff.Forget(t)
				continue
			}
			slog.Warn("Will try again", "err", err)
			t.pull()
			select {
			case <-ctx.Done():
			case <-time.After(backoff.When(t)):
			}
		}
	}
}
