package deviceplugin

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/deviceplugin/internal/served"
	"github.com/kerf-sh/kerf/internal/gpu"
)

// An enabling is the last try at turning a card's MIG mode on.
type enabling struct {
	at  time.Time
	err error
}

// enableMIG waits for the recovery period after a failure, since each try may reset the card.
func (p *plugin) enableMIG(ctx context.Context, uuid string) {
	if last := p.lastEnabling(uuid); last.err != nil && time.Since(last.at) < p.options.recoveryPeriod || p.hasPlainShares(uuid) {
		return
	}
	errBusy := errors.New("busy")
	err := p.tracker.Use(ctx, "enable "+uuid, func(driver gpu.Driver) error {
		if processes, err := driver.Processes(uuid, time.Now()); err != nil {
			return err
		} else if len(processes) > 0 {
			return errBusy
		}
		return driver.EnableMIG(uuid)
	})
	if errors.Is(err, errBusy) {
		return
	}
	slog.Info("Asked for MIG mode", "card", uuid, "err", err)
	p.enablings.Store(uuid, enabling{time.Now(), err})
	p.reoffer.pull()
}

func (p *plugin) lastEnabling(uuid string) enabling {
	stored, _ := p.enablings.Load(uuid)
	last, _ := stored.(enabling)
	return last
}

// hasPlainShares does not count instances. After a reboot that turned the mode off, their pods are waiting for it.
func (p *plugin) hasPlainShares(uuid string) bool {
	isPlain := func(share api.Share) bool { return share.UUID == uuid && share.MIG.IsZero() }
	return slices.ContainsFunc(p.records.All(), func(record served.Record) bool { return slices.ContainsFunc(record.Shares, isPlain) }) ||
		slices.ContainsFunc(p.view.Pods(), func(pod *corev1.Pod) bool {
			grant, err := api.GrantOf(pod)
			if err != nil {
				grant, _, err = p.options.dialects.Adopt(pod)
			}
			// A pod whose cards are unknown may have this one.
			return err != nil || slices.ContainsFunc(slices.Concat(slices.Collect(maps.Values(grant.Containers))...), isPlain)
		})
}
