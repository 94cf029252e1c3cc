package why

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/api/v1alpha1"
	"github.com/kerf-sh/kerf/cli/internal/cluster"
	"github.com/kerf-sh/kerf/cli/internal/clustertest"
)

// busy has 12 GiB and 40 cores free on n1 card 0, and 4 GiB on card 1.
func busy() (*clustertest.Cluster, *corev1.Node) {
	c := clustertest.New()
	node := c.Node("n1", 40, 40)
	c.Pod("trainer", "vgpu-memory=14Gi vgpu-cores=60").On("n1", 0).Using(13*clustertest.GiB, 60)
	c.Pod("notebook", "vgpu-memory=14Gi").On("n1", 0).Using(clustertest.GiB, 0)
	c.Pod("server", "vgpu-memory=36Gi").On("n1", 1).Using(30*clustertest.GiB, 50)
	return c, node
}

func explain(t *testing.T, c *clustertest.Cluster, subject string) (nearest, help string) {
	answer, err := Explain(c.Snapshot(), "team", subject)
	require.NoError(t, err)
	return strings.Join(answer.Nearest, "\n"), strings.Join(answer.Help, "\n")
}

func TestAPodShortOfMemoryLearnsTheNearestCardAndItsIdlestBlocker(t *testing.T) {
	c, _ := busy()
	c.Pod("p", "vgpu-memory=20Gi cpu=2").Told(api.ReasonUnschedulable, "first cause; second cause")
	answer, err := Explain(c.Snapshot(), "team", "p")
	require.NoError(t, err)
	assert.Equal(t, Answer{
		Summary: "Pod team/p has waited 10m in queue namespace:team.", Waiting: true, Queue: "namespace:team", Reason: api.ReasonUnschedulable,
		Needs:     []string{"20 GiB of GPU memory on one card", "2 CPU"},
		Obstacles: []string{"first cause", "second cause"},
		Nearest:   []string{"n1 card 0 (A100) has 12 GiB and 40 cores free, 8 GiB short", "  team/notebook holds 14 GiB, uses 1 GiB and 0 cores"},
		Help: []string{
			"Ask for kerf.sh/vgpu-memory: 12Gi, which fits on n1 now.", "Make room on n1: end team/notebook, or wait for that.", "Add a node with such cards.",
		},
		Notes: []string{},
	}, answer)
}

func TestThePodThatClosesANodeIsNamed(t *testing.T) {
	c := clustertest.New()
	c.Node("n", 40)
	foreign := c.Pod("foreign", "")
	foreign.Spec.NodeName, foreign.Spec.Containers[0].Resources.Limits = "n", clustertest.Resources("nvidia.com/gpu=1")
	c.Pod("p", "vgpu-memory=1Gi").Told(api.ReasonUnschedulable, "no room")
	answer, err := Explain(c.Snapshot(), "team", "p")
	require.NoError(t, err)
	assert.Equal(t, []string{"Wait for team/foreign to leave n."}, answer.Help)
}

func TestAMistypedQueueGetsTheNearName(t *testing.T) {
	c, _ := busy()
	c.Pod("p", "vgpu-memory=1Gi").Told(api.ReasonQueueUnavailable, "queue visoin does not exist").Labels = map[string]string{api.LabelQueue: "visoin"}
	snapshot := c.Snapshot()
	snapshot.Queues = []*v1alpha1.Queue{{ObjectMeta: metav1.ObjectMeta{Name: "vision"}}}
	answer, err := Explain(snapshot, "team", "p")
	require.NoError(t, err)
	assert.Contains(t, answer.Help, "If you meant the queue vision, correct the name.")
}

func TestEachKindOfShortageGetsItsOwnAdvice(t *testing.T) {
	tests := []struct {
		name, limits  string
		arrange       func(*corev1.Node, *clustertest.Pod)
		nearest, help string
	}{
		{"cores", "vgpu-memory=8Gi vgpu-cores=50", nil, "10 cores short", "Ask for kerf.sh/vgpu-cores: 40"},
		{"a whole card", "vgpu-number=1", nil, "is shared, and 100 cores take a card alone", "Make room on n1"},
		{"larger than any card", "vgpu-memory=100Gi", nil, "has only 40 GiB in all", "waiting will not help"},
		{"more cards than any node", "vgpu-memory=1Gi vgpu-number=3", nil, "no node has more than 2 healthy cards", "at most 2 cards"},
		{"two cards", "vgpu-memory=8Gi vgpu-number=2", nil, "n1 card 1 (A100) has 4 GiB and 100 cores free, 4 GiB short", "vgpu-memory: 4Gi"},
		{"CPU", "vgpu-memory=1Gi cpu=100", nil, "n1 has only 64 CPU free", "at most 64 CPU"},
		{"a model", "vgpu-memory=1Gi", func(_ *corev1.Node, p *clustertest.Pod) { p.Annotate(api.AnnotationCardModels, "A10") },
			"the cluster has NVIDIA A100", "card selectors"},
		{"a taint", "vgpu-memory=1Gi", func(n *corev1.Node, _ *clustertest.Pod) {
			n.Spec.Taints = []corev1.Taint{{Key: "reserved", Effect: corev1.TaintEffectNoSchedule}}
		}, "n1 has the taint reserved:NoSchedule", "toleration for reserved:NoSchedule"},
		{"a cordon", "vgpu-memory=1Gi", func(n *corev1.Node, _ *clustertest.Pod) { n.Spec.Unschedulable = true }, "is cordoned", "kubectl uncordon n1"},
		{"a node selector", "vgpu-memory=1Gi", func(_ *corev1.Node, p *clustertest.Pod) { p.Spec.NodeSelector = map[string]string{"pool": "x"} },
			"does not match", "Widen the node selector"},
		{"an unhealthy card", "vgpu-memory=8Gi", func(n *corev1.Node, _ *clustertest.Pod) {
			clustertest.EditCard(n, 0, func(card *api.Card) { card.Healthy = false })
		}, "n1 card 1", "end team/server"},
		{"a cordoned card with room", "vgpu-memory=8Gi", cordon("0"), "has 12 GiB and 40 cores free, which is enough, but it is cordoned", "kerf uncordon n1 0`"},
		{"the card beside a cordoned one", "vgpu-memory=8Gi", cordon("0"), "n1 card 1", "end team/server"},
		{"every card cordoned", "vgpu-memory=20Gi vgpu-number=2", cordon("0,1"), "short, but it is cordoned", "kerf uncordon n1 0 1`"},
		{"slots", "vgpu-memory=8Gi", func(n *corev1.Node, _ *clustertest.Pod) {
			clustertest.EditCard(n, 0, func(card *api.Card) { card.Slots = 2 })
			clustertest.EditCard(n, 1, func(card *api.Card) { card.Slots = 1 })
		}, "n1 card 0 (A100) has no free slot", "end team/notebook,"},
		{"two containers that fit only one at a time", "vgpu-memory=8Gi", func(_ *corev1.Node, p *clustertest.Pod) {
			p.Spec.Containers = append(p.Spec.Containers, corev1.Container{Name: "second", Resources: p.Spec.Containers[0].Resources})
		}, "4 GiB short", "Make room"},
		{"a rule that only the scheduler knows", "vgpu-memory=1Gi", nil, "there is room now, on n1", "Cards are not what is short"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			c, node := busy()
			pod := c.Pod("p", test.limits).Told(api.ReasonUnschedulable, "no")
			if test.arrange != nil {
				test.arrange(node, pod)
			}
			nearest, help := explain(t, c, "p")
			assert.Contains(t, nearest, test.nearest)
			assert.Contains(t, help, test.help)
		})
	}
}

func cordon(cards string) func(*corev1.Node, *clustertest.Pod) {
	return func(n *corev1.Node, _ *clustertest.Pod) { n.Annotations[api.AnnotationCordonedCards] = cards }
}

func TestEachReasonGetsItsOwnAdvice(t *testing.T) {
	for reason, advice := range map[string]string{
		api.ReasonQueueLimit:        "The idlest pod of queue namespace:team is team/notebook",
		api.ReasonQueueUnavailable:  "Name a Queue",
		api.ReasonGroupUnavailable:  "Create or correct the PodGroup gang",
		api.ReasonWaitingForMembers: "Create 2 more members",
		api.ReasonGroupFailed:       "has given up",
		api.ReasonPreempting:        "being evicted for it",
		api.ReasonInvalidRequest:    "Correct the manifest",
		"":                          "kerf doctor",
	} {
		c, _ := busy()
		c.Group("gang", 3)
		c.Pod("p", "vgpu-memory=1Gi").Label(api.LabelPodGroup, "gang").Told(reason, "because")
		_, help := explain(t, c, "p")
		assert.Contains(t, help, advice, "for the reason %q", reason)
	}
}

func TestTheSmallerRequestIsTheLargestThatFitsAnywhere(t *testing.T) {
	c, _ := busy()
	c.Node("n2", 16)
	c.Pod("p", "vgpu-memory=20Gi").Told(api.ReasonUnschedulable, "no")
	nearest, help := explain(t, c, "p")
	assert.Contains(t, nearest, "n1 card 0", "a card that can never hold it is no near fit")
	assert.Contains(t, help, "16Gi, which fits on n2 now")
}

func TestAGangIsJudgedWhole(t *testing.T) {
	c, _ := busy()
	c.Group("gang", 5)
	for i := range 6 {
		c.Pod(fmt.Sprint("m", i), "vgpu-memory=4Gi").Label(api.LabelPodGroup, "gang").Told(api.ReasonUnschedulable, "no")
	}
	for _, subject := range []string{"gang", "group/gang", "pod/m3"} {
		nearest, help := explain(t, c, subject)
		assert.Contains(t, nearest, "there is room for 4 of the 5 members")
		assert.Contains(t, help, "Lower the group's minimum to 4")
		assert.NotContains(t, help, "Ask for")
	}
}

func TestAGangThatFitsOnlyOneWayIsSaidToHaveRoom(t *testing.T) {
	c := clustertest.New()
	c.Node("n1", 16, 16)
	c.Group("gang", 6)
	for i, size := range []int{7, 6, 6, 5, 4, 4} {
		c.Pod(fmt.Sprint("m", i), fmt.Sprintf("vgpu-memory=%dGi", size)).Label(api.LabelPodGroup, "gang").Told(api.ReasonQueueLimit, "no")
	}
	nearest, help := explain(t, c, "gang")
	assert.Equal(t, "by cards, CPU and memory there is room now, on n1", nearest)
	assert.NotContains(t, help, "Lower")
}

func TestNobodyIsAdvisedToEndAMoreImportantPodOrAnothersPod(t *testing.T) {
	for name, arrange := range map[string]func(*clustertest.Pod){
		"a higher priority": func(p *clustertest.Pod) { p.Spec.Priority = new(int32(1000)) },
		"another namespace": func(p *clustertest.Pod) { p.Namespace = "other" },
	} {
		c := clustertest.New()
		c.Node("n1", 16)
		arrange(c.Pod("prod", "vgpu-memory=12Gi").On("n1", 0))
		c.Pod("p", "vgpu-memory=8Gi").Told(api.ReasonUnschedulable, "no")
		_, help := explain(t, c, "p")
		assert.Contains(t, help, "/prod to leave n1.", name)
		assert.NotContains(t, help, "end ", name)
	}
}

func TestAGangsInitContainersKeepTheirRoomFromTheOtherMembers(t *testing.T) {
	c := clustertest.New()
	c.Node("n1", 40)
	c.Group("gang", 2)
	for i := range 2 {
		pod := c.Pod(fmt.Sprint("m", i), "vgpu-memory=4Gi").Label(api.LabelPodGroup, "gang").Told(api.ReasonUnschedulable, "no")
		pod.Spec.InitContainers = []corev1.Container{{Name: "init", Resources: corev1.ResourceRequirements{Limits: clustertest.Resources("vgpu-memory=30Gi")}}}
	}
	nearest, _ := explain(t, c, "gang")
	assert.Contains(t, nearest, "there is room for 1 of the 2 members")
	assert.Contains(t, nearest, "has 10 GiB and 100 cores free, 20 GiB short")
}

func TestAGangIsToldWhichMemberDoesNotCount(t *testing.T) {
	for _, reason := range []string{api.ReasonInvalidRequest, corev1.PodReasonSchedulingGated} {
		c, _ := busy()
		c.Group("gang", 2)
		c.Pod("m0", "vgpu-memory=1Gi").Label(api.LabelPodGroup, "gang").Told(api.ReasonWaitingForMembers, "1 of 2")
		c.Pod("m1", "vgpu-memory=1Gi").Label(api.LabelPodGroup, "gang").Told(reason, "no")
		_, help := explain(t, c, "pod/m0")
		assert.Equal(t, "The member m1 does not count yet ("+reason+"): `kerf why -n team pod/m1` says what it needs.", help)
	}
}

func TestAMalformedMemberIsNotTriedInPlaceOfASoundOne(t *testing.T) {
	c, _ := busy()
	c.Group("gang", 1)
	c.Pod("m0", "vgpu-cores=101").Label(api.LabelPodGroup, "gang").Told(api.ReasonInvalidRequest, "no")
	c.Pod("m1", "vgpu-memory=20Gi").Label(api.LabelPodGroup, "gang").Told(api.ReasonUnschedulable, "no")
	nearest, _ := explain(t, c, "pod/m1")
	assert.Contains(t, nearest, "8 GiB short")
}

func TestAGangWhoseSucceededMembersWereDeletedDoesNotWaitForThem(t *testing.T) {
	c, _ := busy()
	c.Group("gang", 4)
	c.Pod("m0", "vgpu-memory=1Gi").Label(api.LabelPodGroup, "gang").On("n1", 1).Status.Conditions = []corev1.PodCondition{{Type: api.ConditionSurvivor}}
	c.Pod("m1", "vgpu-memory=20Gi").Label(api.LabelPodGroup, "gang").Told(api.ReasonUnschedulable, "no")
	answer, err := Explain(c.Snapshot(), "team", "pod/m1")
	require.NoError(t, err)
	assert.Equal(t, []string{"20 GiB of GPU memory on one card"}, answer.Needs)
}

func TestASpreadRoleNeedsANodeForEachPod(t *testing.T) {
	c, _ := busy()
	c.Group("gang", 0).Spec.TaskGroups = []v1alpha1.TaskGroup{{GroupName: "ps", MinMember: 2, Placement: &v1alpha1.Placement{Spread: true}}}
	for i := range 2 {
		c.Pod(fmt.Sprint("ps", i), "cpu=1").Label(api.LabelPodGroup, "gang").Label(api.LabelTaskGroup, "ps").Told(api.ReasonUnschedulable, "no")
	}
	nearest, help := explain(t, c, "gang")
	assert.Contains(t, nearest, "n1 has a pod of the role already")
	assert.Equal(t, "Add a node, or stop spreading the role ps.", help)
}

func TestNoNearestFitIsClaimedFromPartOfTheCluster(t *testing.T) {
	c, _ := busy()
	c.Pod("p", "vgpu-memory=1Gi").Told(api.ReasonUnschedulable, "no")
	c.Snapshot().Gaps = []cluster.Gap{{Part: cluster.Pods}}
	nearest, _ := explain(t, c, "p")
	assert.Contains(t, nearest, "not known")
}

func TestAPodThatDoesNotWaitForKerfIsToldSo(t *testing.T) {
	c, _ := busy()
	c.Pod("foreign", "vgpu-memory=1Gi").Spec.SchedulerName = corev1.DefaultSchedulerName
	c.Pod("pinned", "vgpu-memory=1Gi").Spec.NodeName = "n1"
	c.Pod("refused", "vgpu-memory=1Gi").Status = corev1.PodStatus{Phase: corev1.PodFailed, Message: "it gets no card"}
	c.Pod("misspelt", "vgpu-memroy=1Gi")
	for pod, want := range map[string]string{
		"trainer": "n1 card 0 (A100): holds 14 GiB and 60 cores, uses 13 GiB", "foreign": "schedulerName: kerf",
		"pinned": "no valid grant", "refused": "it gets no card", "misspelt": `did you mean "kerf.sh/vgpu-memory"`,
	} {
		answer, err := Explain(c.Snapshot(), "team", pod)
		require.NoError(t, err)
		assert.Contains(t, fmt.Sprint(answer), want)
	}
}

func TestAWrongNameGetsAHint(t *testing.T) {
	c, _ := busy()
	c.Pod("waiter", "")
	for _, test := range [][3]string{
		{"team", "waitr", `did you mean "waiter"?`}, {"other", "waiter", "try -n team"},
		{"team", "group/waiter", `no group named "waiter"`}, {"team", "team/waiter", "give the namespace with -n"},
	} {
		_, err := Explain(c.Snapshot(), test[0], test[1])
		assert.ErrorContains(t, err, test[2])
	}
}

func FuzzParseSubject(f *testing.F) {
	for _, seed := range []string{"a", "pod/a", "kpg/a", "", "/", "pod/", "ns/a/b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, subject string) {
		if kind, name, err := parseSubject(subject); err == nil {
			require.Contains(t, []string{"", "pod", "group"}, kind)
			require.NotEmpty(t, name)
			require.True(t, strings.HasSuffix(subject, name))
		}
	})
}

func TestAPodLargerThanAnyCardLearnsOfTheLargest(t *testing.T) {
	c := clustertest.New()
	c.Node("small", 40)
	c.Node("large", 80)
	c.Pod("full", "vgpu-memory=80Gi").On("large", 0)
	c.Pod("p", "vgpu-memory=200Gi").Told(api.ReasonUnschedulable, "")
	nearest, _ := explain(t, c, "p")
	assert.Contains(t, nearest, "has only 80 GiB in all")
}
