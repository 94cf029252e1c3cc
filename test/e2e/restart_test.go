//go:build e2e

package e2e

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// startResidents starts pods of several shapes. The first holds 1024 of its 4096 MiB.
func (s space) startResidents() []*corev1.Pod {
	s.t.Helper()
	pods := s.start(
		pod("holder", running("main", "alloc 1024 hold", "4Gi"), onCard(0)),
		pod("pair", app("main", "3Gi", "kerf.sh/vgpu-number=2")),
		pod("with-sidecar", sidecar("cache", "1Gi"), app("main", "2Gi")),
	)
	s.awaitLog("holder", "main", "alloc 1024: ok")
	return pods
}

// crash kills the pod's first container, and waits for the kubelet to start it again.
func (s space) crash(pod *corev1.Pod) *corev1.Pod {
	s.t.Helper()
	require.NoError(s.t, cluster.Kill(containerID(pod)))
	eventually(s.t, func(c *assert.CollectT) {
		now := s.get(c, pod.Name)
		require.NotEqual(c, containerID(pod), containerID(now), describe(now))
		require.NotNil(c, now.Status.ContainerStatuses[0].State.Running, describe(now))
	})
	return s.get(s.t, pod.Name)
}

func TestPluginRestartChangesNothingForRunningPods(t *testing.T) {
	s := newSpace(t)
	residents := append(s.startResidents(), s.start(pod("with-init", initial("fetch", "5Gi"), app("main", "1Gi")))...)
	replacePlugin(t)

	s.start(pod("newcomer", app("main", "6Gi")))
	s.requireUndisturbed(residents...)
	requireRoomFor(t, residents[0], 3072)
	s.crash(residents[1])
	s.awaitOwnGrant(residents[1].Name)
}

func TestKubeletRestartChangesNothingForRunningPods(t *testing.T) {
	s := newSpace(t)
	residents := s.startResidents()
	withInit := s.start(pod("with-init", initial("fetch", "5Gi"), app("main", "1Gi")))[0]
	require.NoError(t, cluster.RestartKubelet())
	awaitKerf(t)

	s.start(pod("newcomer", app("main", "6Gi")))
	awaitCapacity(t, usualCards())
	s.requireUndisturbed(residents...)
	requireRoomFor(t, residents[0], 3072)
	s.crash(residents[1])
	s.awaitOwnGrant(residents[1].Name)

	// The kubelet admits a finished init container again, and rejects its pod if no plugin has registered by then.
	if now := s.get(t, withInit.Name); now.Status.Phase == corev1.PodFailed {
		t.Log("the kubelet was quicker than the plugin:", describe(now))
		require.Contains(t, now.Status.Message, "no healthy devices present")
	} else {
		s.requireUndisturbed(withInit)
	}
}

func TestRunningPodsCarryOnWithTheAPIServerAway(t *testing.T) {
	s := newSpace(t)
	residents := s.startResidents()

	cluster.StopAPIServer()
	func() {
		defer func() { require.NoError(t, cluster.StartAPIServer(t.Context())) }()
		// Longer than the scheduler's lease.
		for end := time.Now().Add(20 * time.Second); time.Now().Before(end); time.Sleep(2 * time.Second) {
			requireRoomFor(t, residents[0], 3072)
		}
	}()

	awaitKerf(t)
	s.start(pod("newcomer", app("main", "6Gi")))
	s.requireUndisturbed(residents...)
}

func TestReplacementsRunAfterAReboot(t *testing.T) {
	cards, migCard := addMIGCard(t, usualCards())
	s, apart := newSpace(t), newSpace(t)
	apart.create(isolated("before", "32Gi"))
	// The replicas fill their card, so a replacement can run only on a share that was freed.
	template := pod("", app("main", "20Gi"), onCard(0), labelled("app", "server"))
	_, err := client.AppsV1().ReplicaSets(s.name).Create(t.Context(), &appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{Name: "server"},
		Spec: appsv1.ReplicaSetSpec{
			Replicas: new(int32(2)),
			Selector: &metav1.LabelSelector{MatchLabels: template.Labels},
			Template: corev1.PodTemplateSpec{ObjectMeta: template.ObjectMeta, Spec: template.Spec},
		},
	}, metav1.CreateOptions{})
	require.NoError(t, err)
	awaitReplicas := func() (replicas []corev1.Pod) {
		eventually(t, func(c *assert.CollectT) {
			replicas = nil
			for _, pod := range s.list(c) {
				if isReady(pod) && hostPID(c, &pod) != 0 {
					replicas = append(replicas, pod)
				}
			}
			require.Equal(c, 2, len(replicas), "running replicas")
		})
		return replicas
	}
	before := awaitReplicas()
	apart.awaitOwnInstance("before", migCard)

	migCard.MIG.Reset()
	require.NoError(t, cluster.Reboot(t.Context()))

	for _, replica := range awaitReplicas() {
		requireRoomFor(t, s.awaitOwnGrant(replica.Name), 20*1024)
	}
	for _, replica := range before {
		s.await(replica.Name, corev1.PodFailed)
	}
	awaitKerf(t)
	apart.create(isolated("after", "32Gi"))
	apart.awaitOwnInstance("after", migCard)
	awaitCapacity(t, cards)
	awaitFigures(t, "uuid", usualCards()[0].UUID, map[string]float64{"kerf_card_tenants": 2})
}
