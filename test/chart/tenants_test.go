package chart

import (
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	rbacv1 "k8s.io/api/rbac/v1"
)

func TestTheSchedulerMayDeletePodsOnlyWhereTenantsAreRestricted(t *testing.T) {
	for _, restrict := range []bool{false, true} {
		all := objectsOf(t, "--set=scheduler.tenantGracePeriod=90s,scheduler.restrictTenants="+strconv.FormatBool(restrict))
		args := all.workloads(t)["scheduler"].Spec.Template.Spec.Containers[0].Args
		assert.Equal(t, restrict, slices.Contains(args, "--restrict-tenants") && slices.Contains(args, "--tenant-grace-period=90s"))
		assert.Equal(t, restrict, slices.ContainsFunc(ofKind[rbacv1.ClusterRole](t, all, "ClusterRole")["scheduler"].Rules, func(rule rbacv1.PolicyRule) bool {
			return slices.Contains(rule.Resources, "pods") && slices.Contains(rule.Verbs, "delete")
		}))
	}
}
