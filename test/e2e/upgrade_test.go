//go:build e2e

package e2e

import (
	"flag"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/testbed/nvml"
)

var fromFormer = flag.Bool("from-former", false, "upgrade from the former release to this one, and not from this one to the next")

// churning has a container that ends, and so restarts, if an allocation ever goes the wrong way.
func churning(p *corev1.Pod) {
	app("main", "2Gi")(p)
	p.Spec.Containers[0].Command[2] = strings.Replace(p.Spec.Containers[0].Command[2], "exec cuda-probe info hold",
		"while cuda-probe info alloc 2048 && ! cuda-probe alloc 2050; do sleep 0.2; done", 1)
}

// startGangInAFullQueue starts the two members of a PodGroup, and leaves a third waiting at its Queue's limit.
func (s space) startGangInAFullQueue() []*corev1.Pod {
	const objects = `---
{apiVersion: kerf.sh/v1alpha1, kind: Queue, metadata: {name: small}, spec: {limit: {kerf.sh/vgpu-memory: 2Gi}}}
---
{apiVersion: kerf.sh/v1alpha1, kind: PodGroup, metadata: {name: gang}, spec: {minMember: 2, queue: small}}`
	kubectl(s.t, objects, "apply", "--namespace", s.name, "-f", "-")
	member := func(name string) *corev1.Pod {
		return pod(name, app("main", "1Gi"), labelled(api.LabelPodGroup, "gang"))
	}
	members := s.start(member("member-0"), member("member-1"))
	s.create(member("member-2"))
	s.awaitWaiting("member-2", "limit")
	return members
}

func TestUpgradeAndRollbackRestartNoWorkload(t *testing.T) {
	t.Cleanup(func() { upgradeTo(t, thisRelease) })
	older, newer := thisRelease, nextRelease
	if *fromFormer {
		older, newer = formerRelease, thisRelease
		require.NoError(t, cluster.Import(older.image()))
		installAfresh(t, older)
	} else {
		require.NoError(t, cluster.Import(newer.image()))
	}
	s := newSpace(t)
	requireRunning(t, older, newer)
	residents := slices.Concat(s.startResidents(), s.startGangInAFullQueue(), s.start(pod("churning", churning)))
	holder := residents[0]
	cards := usualCards()
	cards[0].Processes = []nvml.Process{{PID: hostPID(t, holder), MemoryMiB: 1024}}
	_, migCard := addMIGCard(t, cards)
	requireResidentsWell := func() {
		t.Helper()
		s.requireUndisturbed(residents...)
		requireLimiterOf(t, older, holder)
		requireRoomFor(t, holder, 3072)
		awaitFigures(t, "pod", holder.Name, map[string]float64{
			"kerf_container_memory_granted_bytes": 4096 * mebibyte,
			"kerf_container_memory_used_bytes":    1024 * mebibyte,
			"kerf_container_unlimited":            0,
		})
		s.awaitWaiting("member-2", "limit")
	}

	upgradeTo(t, newer)
	requireRunning(t, newer, older)
	upgraded := s.start(pod("upgraded", app("main", "5Gi")))[0]
	requireLimiterOf(t, newer, upgraded)
	s.create(isolated("isolated", "4Gi"))
	onInstance, _ := s.awaitOwnInstance("isolated", migCard)
	residents = append(residents, upgraded, onInstance)
	requireResidentsWell()

	require.NoError(t, helm("rollback", "kerf"))
	awaitKerf(t)
	requireRunning(t, older, newer)
	requireLimiterOf(t, older, s.start(pod("rolled-back", app("main", "6Gi")))[0])
	requireResidentsWell()
	requireRoomFor(t, s.crash(upgraded), 5120)
	s.awaitOwnInstance(s.crash(onInstance).Name, migCard)
	s.create(pod("plain-share", app("main", "1Gi"), annotated(api.AnnotationCardUUIDs, migCard.UUID)))
	s.awaitWaiting("plain-share", "card")
	kubectl(t, "", "patch", "queues.kerf.sh", "small", "--type=merge", `--patch={"spec":{"limit":null}}`)
	s.awaitOwnGrant("member-2")
}
