package main

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/metadata"

	"github.com/kerf-sh/kerf/api"
)

const (
	urgent = "urgent"
	// labelTenant is on the pods that fill the cluster, so that those which are left can be counted.
	labelTenant = "bench.kerf.sh/tenant"
)

// A size is what a pod asks of each of its cards.
type size struct{ memoryMiB, cores int64 }

var (
	// wholeCard runs out at the same pod for Kerf and for kube-scheduler, which sees only a node's sums.
	wholeCard = size{cardMiB, 100}
	// halfCard leaves room for tiny beside two of it.
	halfCard = size{20000, 45}
	tiny     = size{512, 5}
)

// pod goes at once when deleted, as there is no kubelet to wait for.
func (s size) pod(name, scheduler string) *corev1.Pod {
	pod := newPod(name, scheduler)
	pod.Spec.TerminationGracePeriodSeconds = new(int64(0))
	limits := pod.Spec.Containers[0].Resources.Limits
	limits[api.ResourceMemory], limits[api.ResourceCores] = number(s.memoryMiB), number(s.cores)
	return pod
}

// A fullCluster has every card taken, and a scheduler that is warm and idle.
type fullCluster struct {
	*cluster
	name      string
	scheduler *contender
	tenants   []*corev1.Pod
}

// A fullCase measures one contender on a full cluster of its own.
type fullCase struct {
	title, contender string
	nodes            int
	tenant           size
	measure          func(*fullCluster, context.Context) (string, error)
}

func (f fullCase) name() string { return "full, " + f.title + ", " + f.contender }

func runFull(ctx context.Context, s settings, wanted func(name string) bool) error {
	for _, f := range []fullCase{
		{"departure", kubeScheduler, s.nodes, wholeCard, (*fullCluster).timeDepartures},
		{"departure", kerf, s.nodes, wholeCard, (*fullCluster).timeDepartures},
		{"preemption", kubeScheduler, s.nodes, wholeCard, (*fullCluster).timePreemptions},
		{"preemption", kerf, s.nodes, wholeCard, (*fullCluster).timePreemptions},
		{"bystander", kerf, min(s.nodes, bystanderNodes), halfCard, (*fullCluster).timeBystander},
	} {
		if !wanted(f.name()) {
			continue
		}
		report, err := f.run(ctx, s)
		if err != nil {
			return fmt.Errorf("%s: %w", f.name(), err)
		}
		fmt.Printf("\n%s, on %d nodes: %s\n", f.name(), f.nodes, report)
	}
	return nil
}

func (f fullCase) run(ctx context.Context, s settings) (string, error) {
	s.nodes = f.nodes
	empty, err := newCluster(ctx, s)
	if err != nil {
		return "", err
	}
	defer empty.Stop()
	c := &fullCluster{cluster: empty, name: f.name()}
	class := &schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: urgent}, Value: 100}
	if _, err := c.client.SchedulingV1().PriorityClasses().Create(ctx, class, metav1.CreateOptions{}); err != nil {
		return "", err
	}
	if err := c.AwaitPriorityClass(ctx, class); err != nil {
		return "", err
	}
	if err := c.fill(ctx, f.tenant); err != nil {
		return "", err
	}
	if err := c.warmUp(ctx, f.contender); err != nil {
		return "", err
	}
	return f.measure(c, ctx)
}

// fill binds the tenants itself, so that both contenders meet the same cluster. kube-scheduler evicts any scheduler's pods.
func (c *fullCluster) fill(ctx context.Context, each size) (err error) {
	c.tenants, err = c.createPods(ctx, c.nodes*cardsPerNode*int(cardMiB/each.memoryMiB), func(i int) *corev1.Pod {
		pod := each.pod(fmt.Sprint("tenant-", i), api.SchedulerName)
		pod.Labels[labelTenant] = ""
		return pod
	})
	if err != nil {
		return err
	}
	return c.bind(ctx, c.tenants, each)
}

// warmUp lends the scheduler a node for its first pod, and takes both away again.
func (c *fullCluster) warmUp(ctx context.Context, contender string) error {
	node, err := c.client.CoreV1().Nodes().Create(ctx, newNode(c.nodes), metav1.CreateOptions{})
	if err != nil {
		return err
	}
	if c.scheduler, err = c.start(ctx, contender); err != nil {
		return err
	}
	err = errors.Join(
		c.client.CoreV1().Nodes().Delete(ctx, node.Name, metav1.DeleteOptions{}),
		c.client.CoreV1().Pods(namespace).DeleteCollection(ctx, *metav1.NewDeleteOptions(0), metav1.ListOptions{LabelSelector: "!" + labelTenant}),
	)
	c.scheduler.awaitIdle(ctx)
	return err
}

// victims counts the tenants that are gone, once the scheduler has come to rest.
func (c *fullCluster) victims(ctx context.Context) (int, error) {
	c.scheduler.awaitIdle(ctx)
	pods := metadata.NewForConfigOrDie(c.Config).Resource(corev1.SchemeGroupVersion.WithResource("pods")).Namespace(namespace)
	left, err := pods.List(ctx, metav1.ListOptions{LabelSelector: labelTenant})
	if err != nil {
		return 0, err
	}
	return len(c.tenants) - len(left.Items), nil
}
