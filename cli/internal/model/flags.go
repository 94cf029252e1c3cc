package model

import (
	"strconv"
	"strings"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/cli/internal/cluster"
	"github.com/kerf-sh/kerf/cli/internal/overview"
)

// Restrictions are the scheduler's settings that can refuse what its defaults allow.
type Restrictions struct{ ForbidImplicitQueues, RestrictTenants bool }

// RestrictionsOf reads the flags of the scheduler's pods, and takes the stricter where they differ.
// A scheduler that the chart did not install is taken to have none.
func RestrictionsOf(snapshot *cluster.Snapshot) (r Restrictions) {
	for _, pod := range snapshot.Pods {
		if overview.Component(pod) == "scheduler" && !api.Finished(pod) && pod.DeletionTimestamp == nil {
			args := pod.Spec.Containers[0].Args
			r.ForbidImplicitQueues = r.ForbidImplicitQueues || !boolFlag(args, "--implicit-queues", true)
			r.RestrictTenants = r.RestrictTenants || boolFlag(args, "--restrict-tenants", false)
		}
	}
	return r
}

// boolFlag returns the value that the flag is last given, or else its default.
func boolFlag(args []string, flag string, value bool) bool {
	for _, arg := range args {
		if name, text, given := strings.Cut(arg, "="); name == flag {
			parsed, _ := strconv.ParseBool(text) // The scheduler refuses to start on a bad one.
			value = parsed || !given
		}
	}
	return value
}
