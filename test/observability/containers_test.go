package observability

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kerf-sh/kerf/api"
)

func TestBusyIdleUncappedAndWholeCardContainersAllHaveSeries(t *testing.T) {
	t.Parallel()
	n := newNode(t, sharedPlane(t), 2)
	pair := n.pod("pair", holding("busy", n.share(0, 8192, 30)), holding("idle", n.share(0, 4096, 20)), holding("logs"))
	uncapped := n.pod("uncapped", holding("main", n.share(0, 2048, 0)))
	whole := n.pod("whole", holding("main", n.share(1, cardMiB, 100)))
	n.process(cgroupOf(pair, "busy"), 0, 5120, 25)
	n.process(cgroupOf(pair, "busy"), 0, 1024, 25)
	n.process(cgroupOf(uncapped, "main"), 0, 1024, 40)
	n.process(cgroupOf(whole, "main"), 1, 10240, 90)
	n.process(cgroupOf(whole, "main"), 1, 10240, 90)
	n.cards[0].Temperature, n.cards[0].PowerMilliwatts = 61, 212500
	n.tellDriver()

	n.monitor().eventually(t, func(t *assert.CollectT, p page) {
		for metric, want := range map[string]figures{
			"kerf_container_memory_granted_bytes": {"pair/busy": 8 * gib, "pair/idle": 4 * gib, "uncapped/main": 2 * gib, "whole/main": 40 * gib},
			"kerf_container_memory_used_bytes":    {"pair/busy": 6 * gib, "pair/idle": 0, "uncapped/main": 1 * gib, "whole/main": 20 * gib},
			"kerf_container_cores_granted_ratio":  {"pair/busy": 0.3, "pair/idle": 0.2, "uncapped/main": 0, "whole/main": 1},
			"kerf_container_cores_used_ratio":     {"pair/busy": 0.5, "pair/idle": 0, "uncapped/main": 0.4, "whole/main": 1},
			"kerf_container_over_grant":           {"pair/busy": 0, "pair/idle": 0, "uncapped/main": 0, "whole/main": 0},
		} {
			assert.Equal(t, want, p.by(metric, "pod", "container"), metric)
		}
		for metric, want := range map[string]figures{
			"kerf_card_memory_total_bytes":   {"0": 40 * gib, "1": 40 * gib},
			"kerf_card_memory_granted_bytes": {"0": 14 * gib, "1": 40 * gib},
			"kerf_card_memory_used_bytes":    {"0": 7 * gib, "1": 20 * gib},
			"kerf_card_cores_granted_ratio":  {"0": 0.5, "1": 1},
			"kerf_card_utilization_ratio":    {"0": 0.9, "1": 1},
			"kerf_card_tenants":              {"0": 3, "1": 1},
			"kerf_card_temperature_celsius":  {"0": 61},
			"kerf_card_power_watts":          {"0": 212.5},
		} {
			assert.Equal(t, want, p.by(metric, "card"), metric)
		}
		assert.Equal(t, figures{n.name + "/false": 2}, p.by("kerf_card_info", "node", "simulated"))
	})
}

func TestAPodOnEightCardsHasSeriesForExactlyTheCardsOfItsGrant(t *testing.T) {
	t.Parallel()
	n := newNode(t, sharedPlane(t), 10)
	var shares []api.Share
	want := figures{}
	for card := 9; card >= 2; card-- {
		shares = append(shares, n.share(card, 16384, 10))
	}
	pod := n.pod("wide", holding("main", shares...))
	for card := 2; card <= 9; card++ {
		n.process(cgroupOf(pod, "main"), card, card*1024, 5)
		want[n.cards[card].UUID+"/vision"] = float64(card * gib)
	}
	n.tellDriver()
	n.monitor().eventually(t, func(t *assert.CollectT, p page) {
		assert.Equal(t, want, p.by("kerf_container_memory_used_bytes", "uuid", "queue"))
	})
}

func TestSeriesEndWithTheirInitContainerOrPod(t *testing.T) {
	t.Parallel()
	n := newNode(t, sharedPlane(t), 1)
	n.pod("staged", holding("init", n.share(0, 8192, 0)), holding("main", n.share(0, 1024, 0)))
	n.pod("finishes", holding("main", n.share(0, 2048, 0)))
	n.pod("deleted", holding("main", n.share(0, 4096, 0)))
	n.tellDriver()
	monitor := n.monitor()
	monitor.eventually(t, func(t *assert.CollectT, p page) {
		assert.Len(t, p.by("kerf_container_memory_used_bytes", "pod", "container"), 4)
		assert.Equal(t, figures{"": 14 * gib}, p.by("kerf_card_memory_granted_bytes"), "init and main do not run together")
	})

	n.setStatus("staged", func(pod *corev1.Pod) {
		pod.Status.InitContainerStatuses[0].State = corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{}}
	})
	n.setStatus("finishes", func(pod *corev1.Pod) { pod.Status.Phase = corev1.PodSucceeded })
	require.NoError(t, n.client.CoreV1().Pods(n.name).Delete(t.Context(), "deleted", *metav1.NewDeleteOptions(0)))
	monitor.eventually(t, func(t *assert.CollectT, p page) {
		for _, sample := range p {
			// The bill's series, which have the pod's UID, outlast it.
			if pod, ok := sample.Metric["pod"]; ok && sample.Metric["uid"] == "" {
				assert.EqualValues(t, "staged/main", pod+"/"+sample.Metric["container"])
			}
		}
		assert.Equal(t, figures{"": 8 * gib}, p.by("kerf_card_memory_granted_bytes"), "the ledger charges an init container for the pod's life")
	})
}

func TestUseOutsideAnyShareShowsAsSuch(t *testing.T) {
	t.Parallel()
	n := newNode(t, sharedPlane(t), 2)
	greedy := n.pod("greedy", holding("main", n.share(0, 1024, 10)))
	n.process(cgroupOf(greedy, "main"), 0, 3072, 10)
	n.process(cgroupOf(n.pod("exact", holding("main", n.share(0, 1024, 10))), "main"), 0, 1024, 50)
	n.process(cgroupOf(n.pod("stowaway", holding("main")), "main"), 1, 2048, 20)
	n.process("/system.slice/display-manager.service", 1, 1024, 5)
	n.tellDriver()
	monitor := n.monitor()
	monitor.eventually(t, func(t *assert.CollectT, p page) {
		assert.Equal(t, figures{"greedy/0": 1, "exact/0": 0, "stowaway/1": 1}, p.by("kerf_container_over_grant", "pod", "card"))
		assert.Equal(t, figures{"0": 0, "1": gib}, p.by("kerf_card_memory_unattributed_bytes", "card"))
		assert.Equal(t, figures{"0": 0, "1": 0.05}, p.by("kerf_card_cores_unattributed_ratio", "card"))
		assert.Equal(t, figures{"0": 2, "1": 0}, p.by("kerf_card_tenants", "card"))
	})

	require.Equal(t, []api.NodeUsage{{Node: n.name, Cards: []api.CardUsage{
		{UUID: n.cards[0].UUID, MemoryUsedBytes: 4 * gib, Utilization: 0.6, Containers: []api.ContainerUsage{
			{Namespace: n.name, Pod: "exact", Container: "main", MemoryUsedBytes: gib, CoresUsed: 0.5, Unlimited: true, Enforcement: api.EnforcementNone},
			{Namespace: n.name, Pod: "greedy", Container: "main", MemoryUsedBytes: 3 * gib, CoresUsed: 0.1, Unlimited: true, Enforcement: api.EnforcementNone, OverGrant: true},
		}},
		{UUID: n.cards[1].UUID, MemoryUsedBytes: 3 * gib, Utilization: 0.25, UnattributedBytes: gib, Containers: []api.ContainerUsage{
			{Namespace: n.name, Pod: "stowaway", Container: "main", MemoryUsedBytes: 2 * gib, CoresUsed: 0.2, Unlimited: true, Enforcement: api.EnforcementNone, OverGrant: true, Ungranted: true},
		}},
	}}}, usageOf(t, monitor))
}

func TestAPodAdoptedFromVolcanoCountsAsGranted(t *testing.T) {
	t.Parallel()
	n := newNode(t, sharedPlane(t), 2)
	_, err := n.client.CoreV1().Pods(n.name).Create(t.Context(), &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "old", Annotations: map[string]string{"volcano.sh/vgpu-ids-new": n.cards[1].UUID + ",NVIDIA,4096,25:"}},
		Spec: corev1.PodSpec{NodeName: n.name, Containers: []corev1.Container{{
			Name: "main", Image: "example",
			Resources: corev1.ResourceRequirements{Limits: corev1.ResourceList{"volcano.sh/vgpu-number": resource.MustParse("1")}},
		}}},
	}, metav1.CreateOptions{})
	require.NoError(t, err)
	n.process(cgroupOf(n.setStatus("old", run), "main"), 1, 1024, 10)
	n.tellDriver()
	n.monitor("--compat=volcano").eventually(t, func(t *assert.CollectT, p page) {
		assert.Equal(t, figures{"0": 0, "1": 4 * gib}, p.by("kerf_card_memory_granted_bytes", "card"))
		assert.Equal(t, figures{"old": 0}, p.by("kerf_container_over_grant", "pod"))
	})
}

func usageOf(t require.TestingT, monitor server) []api.NodeUsage {
	text, err := monitor.get(api.UsagePath)
	require.NoError(t, err)
	var usage []api.NodeUsage
	require.NoError(t, json.Unmarshal([]byte(text), &usage))
	return usage
}
