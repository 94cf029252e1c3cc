package main

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/kerf-sh/kerf/api"
)

// weigh has Kerf bind so many pods, then starts it again on the full cluster, and prints the peak memory of both.
func weigh(ctx context.Context, s settings, pods int) error {
	c, err := newCluster(ctx, s)
	if err != nil {
		return err
	}
	defer c.Stop()
	scheduler, err := c.start(ctx, kerf)
	if err != nil {
		return err
	}
	c.pods = pods
	_, err = c.timeBacklog(ctx, func() error {
		_, err := c.createPods(ctx, pods, func(i int) *corev1.Pod {
			pod := newPod(fmt.Sprint("pod-", i), api.SchedulerName)
			app(pod, i)
			return pod
		})
		return err
	})
	if err != nil {
		return err
	}
	fmt.Printf("%d nodes, %d pods bound as they came: peak %d MiB\n", c.nodes, pods, scheduler.peakMiB())
	c.saveProfile(scheduler, "scale", "heap")
	scheduler.Stop()

	started := time.Now()
	if scheduler, err = c.start(ctx, kerf); err != nil {
		return err
	}
	fmt.Printf("Started again on them: first bind after %s, peak %d MiB\n", time.Since(started).Round(100*time.Millisecond), scheduler.peakMiB())
	return nil
}
