package chaos

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/api/v1alpha1"
	"github.com/kerf-sh/kerf/test/chaos/internal/faultproxy"
)

// maxNewNodes is the most nodes, of four cards each, that the scheduler may ask for.
const maxNewNodes = 3

// No node ever comes, so the cluster stays full and the scheduler keeps asking.
func TestChaosWithAutoscaling(t *testing.T) {
	t.Parallel()
	r := newRun(t, ownPlane(t), *seed, *nodeCount, "--stand-in-template=default/stand-in")
	r.offerNodes()
	faults := []fault{
		{"leader killed", killLeader},
		{"replies about stand-ins and marks lost", inject(faultproxy.Writes("pods", "nodes"), faultproxy.LoseReply)},
	}
	r.churn(*podCount/10, r.deal(max(*faultCount/10, 6), faults))

	r.step(overrun)
	r.await(func() (wrong []string) {
		if n := r.standIns(); n > maxNewNodes {
			wrong = append(wrong, fmt.Sprint(n, " nodes are asked for"))
		}
		kept := r.keptNodes()
		for _, p := range r.now() {
			if p.Gang != "" && p.Running() && !slices.Contains(kept, p.Node) {
				wrong = append(wrong, fmt.Sprintf("an autoscaler may remove %s from under the gang %s", p.Node, p.Gang))
			}
		}
		return wrong
	})

	r.drain()
	running, waiting := r.fill(), newPods("beyond", 5, wholeCard, label(api.LabelQueue, "open"))
	r.create(waiting...)
	r.awaitThat("five cards more are asked for as two nodes, and all others are kept", func() bool {
		return r.standIns() == 2 && len(r.keptNodes()) == len(r.cluster.Nodes)
	})
	r.remove(append(names(waiting), running...)...)
	r.awaitThat("nothing is asked for or kept", func() bool { return r.standIns()+len(r.keptNodes()) == 0 })
	t.Logf("seed %d, %d nodes, faults %v, %d violations, %+v", *seed, *nodeCount, r.struck, len(r.Violations()), r.Tally())
}

func (r *run) offerNodes() {
	template := &corev1.PodTemplate{ObjectMeta: metav1.ObjectMeta{Name: "stand-in"}, Template: corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{labelSite: r.name}},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "none"}}},
	}}
	_, err := r.client.CoreV1().PodTemplates(metav1.NamespaceDefault).Create(r.t.Context(), template, metav1.CreateOptions{})
	require.NoError(r.t, err)
	require.NoError(r.t, r.objects.Create(r.t.Context(), &v1alpha1.NodeType{ObjectMeta: metav1.ObjectMeta{Name: "new"}, Spec: v1alpha1.NodeTypeSpec{
		NodeSelector: map[string]string{corev1.LabelInstanceTypeStable: "new"}, MaxNodes: new(int32(maxNewNodes)),
		Allocatable: corev1.ResourceList{corev1.ResourceCPU: count(4 * cpusPerCard), corev1.ResourceMemory: count(1 << 40)},
		Cards:       []v1alpha1.NodeTypeCards{{Count: 4, Model: "Simulated Even", MemoryMiB: wholeCard}},
	}}))
}

func (r *run) standIns() int {
	var pods *corev1.PodList
	r.insist(func(ctx context.Context) (err error) {
		pods, err = r.client.CoreV1().Pods(metav1.NamespaceDefault).List(ctx, metav1.ListOptions{})
		return err
	})
	return len(pods.Items)
}

// keptNodes returns those that both autoscalers have been told to keep.
func (r *run) keptNodes() (kept []string) {
	var nodes *corev1.NodeList
	r.insist(func(ctx context.Context) (err error) {
		nodes, err = r.client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
		return err
	})
	for _, node := range nodes.Items {
		if node.Annotations["karpenter.sh/do-not-disrupt"] == "true" && node.Annotations["cluster-autoscaler.kubernetes.io/scale-down-disabled"] == "true" {
			kept = append(kept, node.Name)
		}
	}
	return kept
}
