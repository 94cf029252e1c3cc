package rounds

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-sh/kerf/allocator"
	"github.com/kerf-sh/kerf/cli/internal/output"
	"github.com/kerf-sh/kerf/internal/dump"
)

func TestADumpKeepsEachInstanceAndClosedSlice(t *testing.T) {
	var file bytes.Buffer
	w := dump.NewWriter(&file, dump.Header{})
	w.Write(dump.Record{Node: &allocator.Node{Name: "n", Cards: []allocator.Card{{UUID: "a", MemoryMiB: 3000, Healthy: true, MIG: &allocator.MIGSpec{
		Profiles: []allocator.Profile{{Name: "1g", MemoryMiB: 1000, Size: 1, Starts: []int{0, 1, 2}}}, Closed: []int{0},
	}}}}})
	for _, name := range []string{"bound", "first", "second"} {
		pod := allocator.Pod{ID: name, Namespace: "team", Name: name, Queue: "team", ImplicitQueue: true}
		if pod.Asks = []allocator.Ask{{Cards: 1, MemoryMiB: 1, MIG: true}}; name == "bound" {
			pod.Node, pod.Shares = "n", []allocator.Share{{UUID: "a", MemoryMiB: 1000, MIG: allocator.Instance{Profile: "1g", Start: 1, Size: 1}}}
		}
		w.Write(dump.Record{Pod: &dump.Pod{PodStatus: allocator.PodStatus{Pod: pod}}})
	}
	require.NoError(t, w.Close())
	read, err := dump.Read("dump", &file)
	require.NoError(t, err)
	result, err := Run(t.Context(), read)
	require.NoError(t, err)
	var text output.Text
	result.Describe(&text)
	require.Regexp(t, `team/first +place +n\n.*team/second +wait.*slices that are closed`, text.String())
}
