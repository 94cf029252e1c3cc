package main

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/api/v1alpha1"
)

// A workload is a variation on the backlog. The zero value is plain pods.
type workload struct {
	name string
	// prepare runs while the scheduler is up, before the backlog is made.
	prepare func(context.Context, *cluster) error
	dress   func(pod *corev1.Pod, i int)
}

func races() []race {
	return []race{
		{bareBindings, workload{}}, {kubeScheduler, workload{}}, {kerf, workload{}},
		{kerf, gangs(8)}, {kerf, gangs(500)}, {kerf, queues(100)}, {kerf, behindMisfits(10000)},
		{kubeScheduler, antiAffinity()}, {kerf, antiAffinity()}, {kubeScheduler, spread()}, {kerf, spread()},
	}
}

func gangs(size int) workload {
	name := func(i int) string { return fmt.Sprint("gang-", i) }
	return workload{
		name:  fmt.Sprint("gangs of ", size),
		dress: func(pod *corev1.Pod, i int) { pod.Labels[api.LabelPodGroup] = name(i / size) },
		prepare: func(ctx context.Context, c *cluster) error {
			return c.createObjects(ctx, (c.pods+size-1)/size, func(i int) client.Object {
				return &v1alpha1.PodGroup{
					ObjectMeta: metav1.ObjectMeta{Name: name(i), Namespace: namespace},
					Spec:       v1alpha1.PodGroupSpec{MinMember: int32(min(size, c.pods-i*size))},
				}
			})
		},
	}
}

func queues(n int) workload {
	name := func(i int) string { return fmt.Sprint("queue-", i%n) }
	return workload{
		name:  fmt.Sprint(n, " queues"),
		dress: func(pod *corev1.Pod, i int) { pod.Labels[api.LabelQueue] = name(i) },
		prepare: func(ctx context.Context, c *cluster) error {
			return c.createObjects(ctx, n, func(i int) client.Object { return &v1alpha1.Queue{ObjectMeta: metav1.ObjectMeta{Name: name(i)}} })
		},
	}
}

// behindMisfits first makes pods, of a hundred sizes, that no card can hold.
func behindMisfits(n int) workload {
	return workload{name: fmt.Sprintf("behind %d misfits", n), prepare: func(ctx context.Context, c *cluster) error {
		_, err := c.createPods(ctx, n, func(i int) *corev1.Pod {
			pod := newPod(fmt.Sprint("misfit-", i), api.SchedulerName)
			pod.Spec.Containers[0].Resources.Limits[api.ResourceMemory] = number(int64(cardMiB + 1 + i%100))
			return pod
		})
		return err
	}}
}

// app puts the pods in applications of a hundred, and returns the selector of this one's.
func app(pod *corev1.Pod, i int) *metav1.LabelSelector {
	pod.Labels["app"] = fmt.Sprint("app-", i/100)
	return &metav1.LabelSelector{MatchLabels: pod.Labels}
}

func antiAffinity() workload {
	return workload{name: "anti-affinity", dress: func(pod *corev1.Pod, i int) {
		pod.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{TopologyKey: corev1.LabelHostname, LabelSelector: app(pod, i)}},
		}}
	}}
}

func spread() workload {
	return workload{name: "topology spread", dress: func(pod *corev1.Pod, i int) {
		pod.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{
			{MaxSkew: 1, TopologyKey: corev1.LabelTopologyZone, WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: app(pod, i)},
		}
	}}
}

func (c *cluster) createObjects(ctx context.Context, n int, build func(i int) client.Object) error {
	scheme := runtime.NewScheme()
	if err := v1alpha1.AddToScheme(scheme); err != nil {
		return err
	}
	objects, err := client.New(c.Config, client.Options{Scheme: scheme})
	if err != nil {
		return err
	}
	return inParallel(ctx, n, func(i int) error { return objects.Create(ctx, build(i)) })
}
