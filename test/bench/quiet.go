package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/kerf-sh/kerf/api"
)

// measureQuiet times single pods from creation to binding, and then watches Kerf do nothing while many wait.
func measureQuiet(ctx context.Context, s settings) error {
	const pods, misfits, idle = 200, 10000, 20 * time.Second
	c, err := newCluster(ctx, s)
	if err != nil {
		return err
	}
	defer c.Stop()
	scheduler, err := c.start(ctx, kerf)
	if err != nil {
		return err
	}
	bound, err := c.watchBindings(ctx)
	if err != nil {
		return err
	}
	defer bound.Stop()
	latencies := make([]time.Duration, pods)
	for i := range latencies {
		time.Sleep(20 * time.Millisecond)
		started := time.Now()
		if _, err := c.createPods(ctx, 1, func(int) *corev1.Pod { return newPod(fmt.Sprint("pod-", i), api.SchedulerName) }); err != nil {
			return err
		}
		if err := bound.await(1); err != nil {
			return err
		}
		latencies[i] = time.Since(started).Round(100 * time.Microsecond)
	}
	slices.Sort(latencies)
	fmt.Printf("\nOn a quiet cluster, creation to binding: median %s, 99th percentile %s\n", latencies[pods/2], latencies[pods*99/100])

	if err := behindMisfits(misfits).prepare(ctx, c); err != nil {
		return err
	}
	scheduler.awaitIdle(ctx)
	before := scheduler.cpu()
	time.Sleep(idle)
	fmt.Printf("With %d pods that cannot fit, and nothing changing: %s of CPU in %s\n", misfits, scheduler.cpu()-before, idle)
	return ctx.Err()
}
