package chart

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/kerf-sh/kerf/api"
)

func TestAutoscalingLetsThePluginOntoANodeThatIsStarting(t *testing.T) {
	pods := podsOf(t, "--namespace=gpus", "--set=autoscaling.enabled=true,autoscaling.scaleUpTimeout=20m")
	assert.Subset(t, pods["scheduler"].Containers[0].Args, []string{"--stand-in-template=gpus/kerf-stand-in", "--scale-up-timeout=20m"})
	assert.Subset(t, pods["device-plugin"].Tolerations, []corev1.Toleration{
		api.TolerationOf(api.GPUTaint()), {Key: api.StartupTaint, Operator: corev1.TolerationOpExists},
	})
}
