package checker_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/kerf-sh/kerf/test/chaos/internal/checker"
)

func TestAMoveThatIsNotAllowedIsCaught(t *testing.T) {
	for moves, want := range map[string]string{
		`{"Pod":"movable","Name":"movable"}`:        "",
		`{"Pod":"fixed","Name":"fixed"}`:            "fixed was moved, and may not be",
		`{"Pod":"member","Name":"member"}`:          "member was moved, and may not be",
		`{"Pod":"a","Replacement":"b"},{"Pod":"b"}`: "and replaces a pod that was",
		`{"Pod":"a"},{"Pod":"b"},{"Pod":"c"}`:       "3 pods were moved, and 2 may be",
	} {
		c := checker.New(checker.Cluster{MaxMoves: 2})
		mark := func(p *corev1.Pod) { p.Annotations["kerf.sh/movable"] = "true" }
		for _, p := range []pod{ask("fixed", 1, 0), ask("movable", 1, 0).with(mark), ask("member", 1, 0).with(mark).ofGang(2)} {
			c.Observe(p.Name, &p.Pod)
		}
		c.ObserveMoves("kerf-moves", &corev1.ConfigMap{Data: map[string]string{"moves.json": `{"moves":[` + moves + `]}`}})
		found := strings.Join(c.Violations(), "\n")
		assert.Contains(t, found, want)
		assert.Equal(t, want == "", found == "", found)
	}
}
