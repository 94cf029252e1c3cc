package offer

import (
	"fmt"
	"strings"

	"tags.cncf.io/container-device-interface/pkg/cdi"

	"github.com/kerf-sh/kerf/deviceplugin/internal/pools"
)

// cdiFaults returns a check that the runtime can resolve a card's CDI name. Pods that were placed
// on a card that it cannot would never start.
func (in Inputs) cdiFaults() func(uuid string) string {
	if in.Settings.HandOver != pools.CDI || in.Simulated {
		return func(string) string { return "" }
	}
	specs, err := cdi.NewCache(cdi.WithSpecDirs(in.CDIDirs...), cdi.WithAutoRefresh(false))
	return func(uuid string) string {
		name := in.Settings.CDIDevice(uuid)
		if err == nil && specs.GetDevice(name) != nil {
			return ""
		}
		return fmt.Sprintf("there is no CDI device %s in %s: run `nvidia-ctk cdi generate` on the node", name, strings.Join(in.CDIDirs, " or "))
	}
}
