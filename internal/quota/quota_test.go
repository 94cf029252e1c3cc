package quota_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/kerf-sh/kerf/internal/quota"
)

func TestOnlyACountOfSharesAddsUp(t *testing.T) {
	hard := corev1.ResourceList{
		"requests.cpu": {}, "count/podgroups.kerf.sh": {}, "requests.kerf.sh/vgpu-number": {},
		"requests.kerf.sh/vgpu-memory": {}, "limits.kerf.sh/vgpu-cores": {},
	}
	assert.Equal(t, []corev1.ResourceName{"limits.kerf.sh/vgpu-cores", "requests.kerf.sh/vgpu-memory"},
		quota.Miscounted(&corev1.ResourceQuota{Spec: corev1.ResourceQuotaSpec{Hard: hard}}))
}
