package autoscale

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kerf-sh/kerf/api/v1alpha1"
	"github.com/kerf-sh/kerf/internal/autoscalers"
	"github.com/kerf-sh/kerf/internal/translate"
)

const (
	// If anything has changed, a plan follows the last after restFactor times as long as that took to work out, within these bounds.
	leastPause = time.Second
	mostPause  = 10 * time.Second
	restFactor = 10
	// resync finds what nothing announces: a stand-in that was deleted, a timeout, a write that failed.
	resync      = 15 * time.Second
	nodeWriters = 16
)

// A Controller carries out one plan after another.
type Controller struct {
	Client  kubernetes.Interface
	Planner *Planner
	// Template is the PodTemplate of the stand-ins, which are made in its namespace.
	Template types.NamespacedName
	// Changed has a value once the cluster is worth reading again.
	Changed <-chan struct{}
	Read    func(context.Context) (*Cluster, error)
	// Leads is asked before a plan is carried out.
	Leads func() bool
	// Tell is given each plan's notes, and Warn what keeps a type from being asked for.
	Tell func(map[string]Note)
	Warn func(kind *v1alpha1.NodeType, message string)

	warned map[string]string
}

// Run returns when the context ends.
func (c *Controller) Run(ctx context.Context) {
	for ctx.Err() == nil {
		took, err := c.once(ctx)
		if err != nil && ctx.Err() == nil {
			klog.FromContext(ctx).Error(err, "Could not tell the autoscalers all that they should know")
		}
		select {
		case <-ctx.Done():
		case <-time.After(min(max(leastPause, restFactor*took), mostPause)):
		}
		select {
		case <-ctx.Done():
		case <-c.Changed:
		case <-time.After(resync):
		}
	}
}

func (c *Controller) once(ctx context.Context) (planning time.Duration, _ error) {
	cluster, err := c.Read(ctx)
	if err != nil {
		return 0, err
	}
	plan, err := c.Planner.Plan(ctx, cluster)
	if planning = time.Since(cluster.Now); err != nil || !c.Leads() {
		return planning, err
	}
	c.Tell(plan.Notes)
	standIns, unwithdrawn := c.withdraw(ctx, plan)
	// Pods may come to a new node only once its stand-in has gone.
	err = errors.Join(unwithdrawn, c.updateNodes(ctx, cluster.Nodes, plan, unwithdrawn == nil))
	for _, key := range slices.Sorted(maps.Keys(plan.Wants)) {
		if want := plan.Wants[key]; unwithdrawn == nil {
			if failure := c.ask(ctx, want, standIns[key]); failure != nil {
				plan.Problems[want.kind.Name], err = failure.Error(), errors.Join(err, failure)
			}
		}
	}
	for _, kind := range cluster.Types {
		if problem := plan.Problems[kind.Name]; problem != "" && problem != c.warned[kind.Name] {
			c.Warn(kind, problem)
		}
	}
	c.warned = plan.Problems
	return planning, err
}

// updateNodes writes the marks, and may then remove the startup taint from the nodes whose cards can be granted.
func (c *Controller) updateNodes(ctx context.Context, nodes []*corev1.Node, plan Plan, mayOpen bool) error {
	// Nodes are marked before others are let go, whose pods may count on them.
	each := func(update func(*corev1.Node) error) error {
		var writers errgroup.Group
		writers.SetLimit(nodeWriters)
		for _, node := range nodes {
			writers.Go(func() error {
				if err := client.IgnoreNotFound(update(node)); err != nil {
					return fmt.Errorf("updating node %s: %w", node.Name, err)
				}
				return nil
			})
		}
		return writers.Wait()
	}
	mark := func(keep bool) func(*corev1.Node) error {
		return func(node *corev1.Node) error {
			why := plan.Keep[node.Name]
			if was, intact := autoscalers.Kept(node); (why != "") != keep || was == why && intact {
				return nil
			}
			return autoscalers.Keep(ctx, c.Client.CoreV1().Nodes(), node, why)
		}
	}
	err := each(mark(true))
	if err == nil {
		err = each(mark(false))
	}
	if mayOpen {
		err = errors.Join(err, each(func(node *corev1.Node) error { return c.open(ctx, node) }))
	}
	return err
}

func (c *Controller) open(ctx context.Context, node *corev1.Node) error {
	i := slices.IndexFunc(node.Spec.Taints, autoscalers.IsStartup)
	if i < 0 {
		return nil
	}
	if spec := translate.Node(node, nil); len(spec.Cards) == 0 || spec.Closed != "" {
		return nil
	}
	// If others have changed the taints, the test fails, and their change brings another plan.
	path := fmt.Sprint("/spec/taints/", i)
	patch, _ := json.Marshal([]map[string]string{{"op": "test", "path": path + "/key", "value": node.Spec.Taints[i].Key}, {"op": "remove", "path": path}})
	_, err := c.Client.CoreV1().Nodes().Patch(ctx, node.Name, types.JSONPatchType, patch, metav1.PatchOptions{})
	if apierrors.IsInvalid(err) {
		return nil
	}
	return err
}
