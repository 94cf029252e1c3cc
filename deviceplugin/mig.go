package deviceplugin

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/deviceplugin/internal/handover"
	"github.com/kerf-sh/kerf/deviceplugin/internal/instances"
	"github.com/kerf-sh/kerf/deviceplugin/internal/offer"
	"github.com/kerf-sh/kerf/deviceplugin/internal/served"
	"github.com/kerf-sh/kerf/internal/attribution"
	"github.com/kerf-sh/kerf/internal/gpu"
	"github.com/kerf-sh/kerf/internal/pools"
)

// An enabling is the last try at turning a card's MIG mode on.
type enabling struct {
	at  time.Time
	err error
}

func (p *plugin) openInstances() (*instances.Keeper, error) {
	// Where there is no such file, every boot has the same name.
	boot, _ := os.ReadFile(filepath.Join(p.options.procRoot, "sys/kernel/random/boot_id"))
	return instances.Open(instances.Config{
		Dir: filepath.Join(p.options.stateDir, "instances"), Boot: strings.TrimSpace(string(boot)),
		Use: p.tracker.Use, Running: p.hasProcesses, Changed: p.reoffer.pull,
	})
}

func (p *plugin) hasProcesses(pod types.UID) bool {
	if pod == "" || p.options.driver.Simulated != "" {
		return false
	}
	cgroup, err := attribution.PodCgroup(p.options.cgroupRoot, pod)
	return err == nil && slices.ContainsFunc(cgroup.Children(), func(container attribution.Cgroup) bool { return len(container.PIDs()) > 0 })
}

// reviewMIG works on all the cards at once, so that one that hangs delays no other. What goes wrong with a card
// shows in the offer, and is tried again after the next probes.
func (p *plugin) reviewMIG(ctx context.Context) error {
	current, state := p.surveyed.Load(), p.tracker.State()
	if current == nil || state.NoDriver != "" {
		return nil
	}
	gone, err := p.goneHolders(ctx)
	var reviews sync.WaitGroup
	for _, card := range state.Cards {
		isOffered := card.MIG && current.Settings.MIG != pools.LeaveOut && !current.Settings.Excludes(card.Index, card.UUID)
		reviews.Go(func() {
			if isOffered || p.instances.Holds(card.UUID) {
				_ = p.instances.Review(ctx, card.UUID, current.Settings.MIG != pools.OnDemand, gone)
			}
			if offer.AwaitsMIG(current.Settings, card) {
				p.enableMIG(ctx, card.UUID)
			} else {
				p.enablings.Delete(card.UUID)
			}
		})
	}
	reviews.Wait()
	return err
}

// goneHolders returns the pods that have instances and have ended. The cache may not yet have heard of a new one.
func (p *plugin) goneHolders(ctx context.Context) (sets.Set[types.UID], error) {
	suspects := instances.Gone(p.instances.Holders(), p.view.Pods())
	if len(suspects) == 0 {
		return nil, nil
	}
	pods, err := p.view.FreshPods(ctx)
	if err != nil {
		return nil, fmt.Errorf("keeping the instances of pods that may have ended: %w", err)
	}
	return instances.Gone(suspects, pods), nil
}

// sweepSpecs leaves the folder be on simulated cards, as it may be that of a plugin with real ones.
func (p *plugin) sweepSpecs() error {
	if p.options.driver.Simulated != "" {
		return nil
	}
	return handover.SweepSpecs(p.options.cdiDirs, func(pod types.UID) bool {
		return !slices.ContainsFunc(p.records.All(), func(record served.Record) bool { return record.PodUID == pod })
	})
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
