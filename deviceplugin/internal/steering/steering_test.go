package steering

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/deviceplugin/internal/served"
	"github.com/kerf-sh/kerf/internal/gpu"
	"github.com/kerf-sh/kerf/internal/limiter"
)

func TestSamplesAddUpEachContainersProcessesAndLeaveOutACardThatHangs(t *testing.T) {
	proc := t.TempDir()
	for pid, cgroup := range map[int]string{10: "/kubepods/poda/c1", 11: "/kubepods/poda/c1", 12: "/user.slice"} {
		require.NoError(t, os.Mkdir(filepath.Join(proc, fmt.Sprint(pid)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(proc, fmt.Sprint(pid), "cgroup"), []byte("0::"+cgroup+"\n"), 0o644))
	}
	records, err := served.Load(t.TempDir())
	require.NoError(t, err)
	require.NoError(t, records.Put(served.Record{PodUID: "a", Container: "main", Limiter: "on", Shares: []api.Share{{UUID: "busy"}, {UUID: "idle"}, {UUID: "hung"}}}))
	require.NoError(t, records.Put(served.Record{PodUID: "b", Container: "main", Shares: []api.Share{{UUID: "unlimited"}}}))
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{UID: "a"}, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "main"}}}}

	loop := Loop{
		Records: records, ProcRoot: proc, Pods: func() []*corev1.Pod { return []*corev1.Pod{pod} },
		Processes: func(ctx context.Context, uuid string, _ time.Time) ([]gpu.Process, error) {
			switch uuid {
			case "hung":
				<-ctx.Done()
				return nil, ctx.Err()
			case "busy":
				return []gpu.Process{
					{PID: 10, MemoryBytes: 100, Utilization: 0.25}, {PID: 11, MemoryBytes: 50, Utilization: 0.5},
					{PID: 12, MemoryBytes: 7}, {PID: 13, MemoryBytes: 9},
				}, nil
			}
			return nil, nil
		},
	}
	require.ElementsMatch(t, []limiter.CardSample{
		{UUID: "busy", Containers: map[limiter.Container]limiter.Sample{
			{PodUID: "a", Name: "main"}: {MemoryBytes: 150, Utilization: 0.75},
			{}:                          {MemoryBytes: 16},
		}},
		{UUID: "idle", Containers: map[limiter.Container]limiter.Sample{}},
	}, loop.sample(t.Context(), time.Now()))
}
