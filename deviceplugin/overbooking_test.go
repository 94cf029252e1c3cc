package deviceplugin_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestTheGrantThatWouldOverbookACardIsRefused(t *testing.T) {
	t.Parallel()
	for name, each := range map[string]struct {
		config        string
		first, second []container
		want          string
	}{
		"memory":             {"", []container{app("a", 10240, 0)}, []container{app("a", 6145, 1, 0)}, "it needs 6145 MiB, and other pods hold 10 GiB of 16 GiB"},
		"cores":              {"", []container{app("a", 1, 0).withCores(60)}, []container{app("a", 1, 0).withCores(41)}, "it needs 41 cores, and other pods hold 60 of 100"},
		"slots":              {"slotsPerCard: 2", []container{app("a", 1, 0), app("b", 1, 0)}, []container{app("a", 1, 0)}, "it needs 1 slot, and other pods hold 2 of 2"},
		"a sidecar":          {"", []container{app("a", 1, 1)}, []container{app("s", 10240, 0).asSidecar(), app("a", 10240, 0)}, "it needs 20 GiB"},
		"beside a sole user": {"coresOvercommit: 2", []container{app("a", 1, 0).withCores(100)}, []container{app("a", 1, 0)}, "takes the card alone"},
		"a late sole user":   {"coresOvercommit: 2", []container{app("a", 1, 0)}, []container{app("a", 1, 0).withCores(100)}, "takes the card alone"},
	} {
		t.Run(name, func(t *testing.T) {
			n := newNode(t, "--simulated-cards=2xT4")
			n.configure("defaults: {" + each.config + "}")
			n.start()
			second, first := n.bind("second", each.second...), n.bind("first", each.first...)
			n.serve(first)
			n.requireRefused(second, each.want)
		})
	}
}

func TestInitContainersTakeTheirTurnAndFinishedPodsMakeRoom(t *testing.T) {
	t.Parallel()
	n := simulatedNode(t)
	first := n.bind("first", app("i", 10240, 0).asInit(), app("j", 10240, 0).asInit(), app("k", 10240, 0).asInit(), app("main", 4096, 0))
	n.serve(first)
	n.serve(n.bind("exact", app("main", 6144, 0)))
	n.setPhase(first, corev1.PodSucceeded)
	n.serve(n.bind("next", app("main", 10240, 0)))
}

func TestPodsThatARestartedKubeletHasYetToListStillCount(t *testing.T) {
	t.Parallel()
	n := simulatedNode(t)
	n.setPhase(n.bind("running", app("main", 10240, 0)), corev1.PodRunning)
	n.requireRefused(n.bind("new", app("main", 10240, 0)), "would be overbooked")
}
