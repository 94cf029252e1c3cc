package deviceplugin

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kerf-sh/kerf/deviceplugin/internal/handover"
	"github.com/kerf-sh/kerf/deviceplugin/internal/instances"
	"github.com/kerf-sh/kerf/deviceplugin/internal/offer"
	"github.com/kerf-sh/kerf/deviceplugin/internal/served"
	"github.com/kerf-sh/kerf/internal/attribution"
	"github.com/kerf-sh/kerf/internal/pools"
)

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
