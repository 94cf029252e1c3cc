package integration

import (
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kerf-sh/kerf/api"
)

func selects(app string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{"app": app}}
}

func sameHostAs(app string) []corev1.PodAffinityTerm {
	return []corev1.PodAffinityTerm{{TopologyKey: corev1.LabelHostname, LabelSelector: selects(app)}}
}

func affinity(value corev1.Affinity) podOption {
	return func(pod *corev1.Pod) { pod.Spec.Affinity = &value }
}

func avoids(app string) podOption {
	return affinity(corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: sameHostAs(app)}})
}

func spreads(app string, action corev1.UnsatisfiableConstraintAction) podOption {
	return func(pod *corev1.Pod) {
		pod.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{
			{MaxSkew: 1, TopologyKey: corev1.LabelHostname, WhenUnsatisfiable: action, LabelSelector: selects(app)},
		}
	}
}

func hostPort(pod *corev1.Pod) {
	pod.Spec.Containers[0].Ports = []corev1.ContainerPort{{ContainerPort: 80, HostPort: 8080}}
}

func elsewhereBound(node string) podOption {
	return func(pod *corev1.Pod) { pod.Spec.SchedulerName, pod.Spec.NodeName = corev1.DefaultSchedulerName, node }
}

func TestGangMembersKeepTheirRulesTowardEachOther(t *testing.T) {
	for name, rule := range map[string]podOption{
		"anti-affinity": avoids("m"), "host ports": hostPort,
		"topology spread": func(pod *corev1.Pod) {
			spreads("m", corev1.DoNotSchedule)(pod)
			pod.Spec.TopologySpreadConstraints[0].MinDomains = new(int32(2))
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCluster(t)
			c.node("a", cards(16))
			members := c.pods("m", 2, 1, gang("g", 2), label("app", "m"), rule)
			for _, member := range members {
				c.waits(member, api.ReasonUnschedulable, "1 of 2 members fit")
			}
			c.node("b", cards(16))
			require.ElementsMatch(t, []string{"a", "b"}, c.allBound(members))
		})
	}
}

func TestAMemberMayNeedALaterOneByAffinity(t *testing.T) {
	c := newCluster(t)
	c.node("a", cards(16))
	follows := affinity(corev1.Affinity{PodAffinity: &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: sameHostAs("leader")}})
	c.allBound([]*corev1.Pod{c.pod("follower", 8, gang("g", 2), follows), c.pod("leader", 1, gang("g", 2), label("app", "leader"))})
}

func TestOtherPodsAffinityAndLabelsAreFollowed(t *testing.T) {
	c := newCluster(t)
	c.node("a", cards(16))
	hermit := c.pod("hermit", 0, elsewhereBound("a"), avoids("noisy"))
	noisy := c.pod("noisy", 1, label("app", "noisy"))
	c.waits(noisy, api.ReasonUnschedulable, "anti-affinity")
	quiet := c.pod("quiet", 1)
	c.bound(quiet)
	c.remove(hermit)
	c.bound(noisy)

	follower := c.pod("follower", 1, affinity(corev1.Affinity{PodAffinity: &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: sameHostAs("db")}}))
	c.waits(follower, api.ReasonUnschedulable, "pod affinity")
	c.patch(quiet, `{"metadata":{"labels":{"app":"db"}}}`)
	c.bound(follower)
}

func TestTaintsSelectorsCordonsAndGatesHold(t *testing.T) {
	c := newCluster(t)
	c.node("tainted", cards(16), taint(corev1.TaintEffectNoSchedule))
	cordoned := c.node("cordoned", cards(16), func(node *corev1.Node, _ *api.Inventory) { node.Spec.Unschedulable = true })
	gated := c.pod("gated", 1, func(pod *corev1.Pod) {
		pod.Spec.SchedulingGates = []corev1.PodSchedulingGate{{Name: "example.com/gate"}}
	})
	theirs := c.pod("theirs", 0, func(pod *corev1.Pod) { pod.Spec.SchedulerName = "another" })
	tolerant := c.pod("tolerant", 1, func(pod *corev1.Pod) {
		pod.Spec.Tolerations = []corev1.Toleration{{Key: "reserved", Operator: corev1.TolerationOpExists}}
	})
	require.Equal(t, "tainted", c.bound(tolerant).Node)

	picky := c.pod("picky", 1, func(pod *corev1.Pod) { pod.Spec.NodeSelector = map[string]string{"pool": "fast"} })
	c.waits(picky, api.ReasonUnschedulable, "1 node is cordoned")
	c.patch(cordoned, `{"spec":{"unschedulable":false}}`)
	c.waits(picky, api.ReasonUnschedulable, "1 node is outside its node selector")
	c.patch(cordoned, `{"metadata":{"labels":{"pool":"fast"}}}`)
	c.bound(picky)

	require.Empty(t, c.now([]*corev1.Pod{gated, theirs}, running))
	c.patch(gated, `{"spec":{"schedulingGates":null}}`)
	c.bound(gated)
}

func TestHostResourcesCountEverySchedulersPods(t *testing.T) {
	c := newCluster(t)
	c.node("n", cards(16), func(node *corev1.Node, _ *api.Inventory) {
		node.Status.Allocatable = quantities("cpu", "16", "pods", "3", "example.com/nic", "1", string(api.ResourceNumber), "10")
	})
	hog := c.pod("hog", 0, elsewhereBound("n"), limit(corev1.ResourceCPU, "14"))
	heavyStart := c.pod("heavy-start", 1, func(pod *corev1.Pod) {
		pod.Spec.InitContainers = []corev1.Container{container("init", 0)}
		pod.Spec.InitContainers[0].Resources.Limits = quantities("cpu", "4")
	})
	c.waits(heavyStart, api.ReasonUnschedulable, "1 node has too little free CPU (it needs 4)")
	c.remove(c.pod("passer-by", 0, elsewhereBound("n")))
	c.bound(c.pod("nic", 1, limit("example.com/nic", "1"), limit(corev1.ResourceCPU, "1")))
	c.waits(c.pod("second-nic", 1, limit("example.com/nic", "1")), api.ReasonUnschedulable, "too little free example.com/nic")
	c.bound(c.pod("third", 1))
	fourth := c.pod("fourth", 1)
	c.waits(fourth, api.ReasonUnschedulable, "room for pods")
	c.remove(hog)
	c.awaitCount([]*corev1.Pod{heavyStart, fourth}, running, 1)
}

func TestWhatAPodPrefersOutranksThePolicy(t *testing.T) {
	c := newCluster(t, "--default-policy=best-fit")
	c.node("tight", cards(16))
	c.node("roomy", cards(80), nodeLabel("disk", "fast"))
	c.node("soft", cards(8), taint(corev1.TaintEffectPreferNoSchedule))
	likesDisk := affinity(corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{PreferredDuringSchedulingIgnoredDuringExecution: []corev1.PreferredSchedulingTerm{{
		Weight: 1, Preference: corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{{Key: "disk", Operator: corev1.NodeSelectorOpExists}}},
	}}}})
	c.seesNodes("tight", "roomy", "soft")
	require.Equal(t, "roomy", c.bound(c.pod("likes-disk", 1, likesDisk, label("app", "db"))).Node)
	require.Equal(t, "roomy", c.bound(c.pod("likes-db", 1, affinity(corev1.Affinity{PodAffinity: &corev1.PodAffinity{
		PreferredDuringSchedulingIgnoredDuringExecution: []corev1.WeightedPodAffinityTerm{{Weight: 1, PodAffinityTerm: sameHostAs("db")[0]}},
	}}))).Node)
	require.Equal(t, "tight", c.bound(c.pod("avoids-the-soft-taint", 1)).Node)
	require.ElementsMatch(t, []string{"tight", "roomy"}, c.allBound(c.pods("web", 2, 1, label("app", "web"), spreads("web", corev1.ScheduleAnyway))))
}
