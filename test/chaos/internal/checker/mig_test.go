package checker_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/kerf-sh/kerf/test/chaos/internal/checker"
)

func (p pod) isolated() pod {
	return p.with(func(p *corev1.Pod) { p.Annotations["kerf.sh/isolation"] = "mig" })
}

func (p pod) at(card string, size, start int) pod {
	return p.granted(fmt.Sprintf(`{"podUID":%q,"node":"n","containers":{"main":[{"uuid":%q,"memoryMiB":%d,"cores":0,"mig":{"profile":"%dg","start":%d,"size":%[4]d}}]}}`,
		p.UID, card, 250*size, size, start))
}

func TestFindsEachFaultOfAnInstance(t *testing.T) {
	small, other, large := ask("small", 100, 0).isolated(), ask("other", 100, 0).isolated(), ask("large", 400, 0).isolated()
	for name, c := range map[string]struct {
		history []pod
		want    string
	}{
		"side by side":          {[]pod{small.at("cut", 1, 0), large.at("cut", 2, 2)}, ""},
		"overlap":               {[]pod{small.at("cut", 1, 3), large.at("cut", 2, 2)}, "overlaps"},
		"too large":             {[]pod{small.at("cut", 2, 0)}, "no place of a 1g"},
		"no such place":         {[]pod{large.at("cut", 2, 1)}, "no place of a 2g"},
		"on a plain card":       {[]pod{small.at("plain", 1, 0)}, "wrong kind"},
		"unasked":               {[]pod{ask("share", 100, 0).on("cut")}, "wrong kind"},
		"a free place":          {[]pod{small.at("cut", 1, 0), large.told("no")}, "large fits"},
		"slices, and no place":  {[]pod{small.at("cut", 1, 0), other.at("cut", 1, 2), large.told("no")}, ""},
		"a limit, at real size": {[]pod{small.in("q").at("cut", 1, 0), other.in("q").at("cut", 1, 1)}, "past its limit"},
	} {
		judge := checker.New(checker.Cluster{
			Nodes: map[string][]string{"n": {"cut", "plain"}}, CardMemoryMiB: 1000, Slots: 9, Queues: map[string]checker.Queue{"q": {LimitMiB: 400}},
			InMIGMode: map[string]bool{"cut": true}, Profiles: []checker.Profile{
				{Name: "1g", MemoryMiB: 250, Size: 1, Starts: []int{0, 1, 2, 3}}, {Name: "2g", MemoryMiB: 500, Size: 2, Starts: []int{0, 2}},
			},
		})
		for _, version := range c.history {
			judge.Observe(version.Name, &version.Pod)
		}
		found := strings.Join(append(judge.Violations(), judge.Unsettled()...), "\n")
		require.Equal(t, c.want == "", found == "", "%s: %s", name, found)
		require.Contains(t, found, c.want, name)
	}
}
