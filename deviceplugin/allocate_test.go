package deviceplugin_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	pluginapi "k8s.io/kubelet/pkg/apis/deviceplugin/v1beta1"

	"github.com/kerf-sh/kerf/api"
)

func withAndWithoutCheckpoint(t *testing.T, test func(*node)) {
	for _, noCheckpoint := range []bool{false, true} {
		t.Run(fmt.Sprint("noCheckpoint=", noCheckpoint), func(t *testing.T) {
			n := simulatedNode(t, "--simulated-cards=8xH200")
			n.kubelet.change(func() { n.kubelet.noCheckpoint = noCheckpoint })
			test(n)
		})
	}
}

func TestPodsBoundAtOnceEachGetTheirOwnGrantInAnyOrder(t *testing.T) {
	t.Parallel()
	withAndWithoutCheckpoint(t, func(n *node) {
		var pods []*corev1.Pod
		for i := range 30 {
			size, card, other := int64(1000+10*i), i%8, (i+3)%8
			shapes := [][]container{
				{app("main", size, card)},
				{app("main", size, card, other)},
				{app("cpu", 0), app("a", size, card), app("more-cpu", 0), app("b", size+1, other)},
				{app("i", size, card).asInit(), app("s", size+1, other).asSidecar(), app("j", size+2, card, other).asInit(), app("main", size+3, card)},
				{app("i", size, card).asInit(), app("j", size+1, card).asInit(), app("main", 0)},
			}
			pods = append(pods, n.bind(fmt.Sprint("p", i), shapes[i%len(shapes)]...))
		}
		for _, i := range rand.New(rand.NewPCG(1, 2)).Perm(len(pods)) {
			n.serve(pods[i])
		}
	})
}

func TestARecreatedNameNeverGetsItsFormerGrant(t *testing.T) {
	t.Parallel()
	withAndWithoutCheckpoint(t, func(n *node) {
		for round := range int64(10) {
			large := n.bind("large", app("init", 30000+round, int(round%8)).asInit(), app("main", 30720+round, int(round%8)))
			small := n.bind("small", app("main", 1024+round, 0))
			n.serve(small)
			n.serve(large)
			for _, pod := range []*corev1.Pod{large, small} {
				n.forceDelete(pod)
				n.kubelet.drop(pod)
			}
		}
	})
}

func TestARestartedPluginDoesNotServeAnInitContainerTwice(t *testing.T) {
	t.Parallel()
	withAndWithoutCheckpoint(t, func(n *node) {
		n.serve(n.bind("a", app("init", 1024, 0).asInit(), app("main", 0)))
		n.stop()
		n.start()
		n.serve(n.bind("b", app("main", 2048, 1)))
	})
}

func TestAPodWithNoValidGrantIsRefusedAndTakesNobodyElses(t *testing.T) {
	t.Parallel()
	n := simulatedNode(t)
	waiting := n.bind("waiting", app("main", 1024, 0))
	uuid := n.cards(t)[0].UUID
	for i, each := range []struct{ old, new, want string }{
		{"", "", "set schedulerName: kerf"},
		{`{"version"`, `{version`, "is malformed"},
		{`"version":1`, `"version":7`, "unknown version 7"},
		{`"podUID":"`, `"podUID":"x`, "the grant is for the pod with UID"},
		{`"node":"`, `"node":"x`, `the grant is for node "x`},
		{uuid, "GPU-foreign", "names card GPU-foreign, which node " + n.name + " does not offer"},
		{`"main"`, `"other"`, `container "main" asks for 1 card, but its grant has 0`},
	} {
		name := fmt.Sprint("bad", i)
		var pod *corev1.Pod
		if each.old == "" {
			pod = n.create(n.spec(name, app("main", 1024, 0)))
		} else {
			pod = n.bind(name, app("main", 1024, 0))
			pod = n.annotate(pod, api.AnnotationGrant, strings.Replace(pod.Annotations[api.AnnotationGrant], each.old, each.new, 1))
		}
		_, err := n.kubelet.admit(t.Context(), pod)
		require.ErrorContains(t, err, "pod "+n.name+"/"+name+" gets no card")
		require.ErrorContains(t, err, each.want)
	}
	n.serve(waiting)
}

func TestAPodDeletedBeforeAllocateHoldsNobodyUp(t *testing.T) {
	t.Parallel()
	n := simulatedNode(t)
	deleted, next := n.bind("deleted", app("main", 1024, 0)), n.bind("next", app("main", 2048, 0))
	n.forceDelete(deleted)
	n.requireRefused(deleted, "may be static or just deleted")
	n.serve(next)
}

func TestAPodThatRunsWithNoSlotsIsNotMistakenForANewOne(t *testing.T) {
	t.Parallel()
	n := simulatedNode(t)
	n.kubelet.list(n.setPhase(n.bind("early", app("main", 1024, 0)), corev1.PodRunning))
	n.serve(n.bind("new", app("main", 2048, 1)))
}

func TestWhenUnsureAllocateRefusesInBoundedTime(t *testing.T) {
	t.Parallel()
	n := simulatedNode(t, "--allocate-timeout=3s")
	n.kubelet.list(n.bind("early", app("main", 1024, 0)))
	n.requireRefused(n.bind("new", app("main", 2048, 1)), "gave up after 3s")
}

func TestAKubeletThatLostAnAnswerIsServedAgain(t *testing.T) {
	t.Parallel()
	n := simulatedNode(t)
	pod := n.bind("p", app("init", 1024, 0).asInit(), app("main", 2048, 1))
	n.serve(pod)
	n.kubelet.drop(pod)
	n.restartKubelet()
	n.serve(n.setPhase(pod, corev1.PodRunning))
}

func TestAnAnswerThatWentToTheWrongPodStopsItsContainer(t *testing.T) {
	t.Parallel()
	n := simulatedNode(t)
	old := n.bind("p", app("init", 1024, 0).asInit(), app("main", 1024, 0))
	n.forceDelete(old)
	replacement := n.bind("p", app("init", 2048, 1).asInit(), app("main", 4096, 1))

	held, err := n.kubelet.admit(t.Context(), old)
	require.NoError(t, err, "the two cannot be told apart yet")
	require.ErrorContains(t, n.kubelet.preStart(t.Context(), held[0]), "was given the cards of")

	// The kubelet drops the old pod from its list, but writes no checkpoint for that.
	n.kubelet.change(func() { n.kubelet.listed, n.kubelet.held = nil, nil })
	n.serve(replacement)
}

func TestWithNoCheckpointSwappedSlotsStopBothContainers(t *testing.T) {
	t.Parallel()
	n := simulatedNode(t)
	n.kubelet.change(func() { n.kubelet.noCheckpoint = true })
	a, b := n.serve(n.bind("a", app("main", 1024, 0)))[0], n.serve(n.bind("b", app("main", 2048, 1)))[0]
	n.kubelet.change(func() { n.kubelet.held[0].ids, n.kubelet.held[1].ids = b.ids, a.ids })
	require.ErrorContains(t, n.kubelet.preStart(t.Context(), a), "not served to it")
	require.ErrorContains(t, n.kubelet.preStart(t.Context(), b), "not served to it")
	require.ErrorContains(t, n.kubelet.preStart(t.Context(), holding{ids: []string{"slot-19"}}), "no record of serving")
}

func TestHeldSlotsAreSuggestedLast(t *testing.T) {
	t.Parallel()
	n := simulatedNode(t)
	held := n.serve(n.bind("p", app("main", 1024, 0)))[0].ids[0]
	response, err := n.kubelet.plugin(api.ResourceNumber).client.GetPreferredAllocation(t.Context(), &pluginapi.PreferredAllocationRequest{
		ContainerRequests: []*pluginapi.ContainerPreferredAllocationRequest{
			{AvailableDeviceIDs: []string{held, "slot-8", "slot-9"}, MustIncludeDeviceIDs: []string{"slot-9"}, AllocationSize: 2},
		},
	})
	require.NoError(t, err)
	require.Equal(t, []string{"slot-9", "slot-8"}, response.GetContainerResponses()[0].GetDeviceIDs())
}
