// Package autoscale tells Karpenter and Cluster Autoscaler, which judge by a node's totals, what is true card by card.
//
// A Planner copies the cluster into an allocator of its own, and tries the waiting jobs on blank nodes of each NodeType,
// and the running pods on other nodes. A Controller then asks for each missing node with a stand-in pod, and marks the
// nodes that must stay. Nothing is stored, so a new leader works it all out again.
package autoscale

import (
	"context"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"

	"github.com/kerf-sh/kerf/allocator"
	"github.com/kerf-sh/kerf/api/v1alpha1"
	"github.com/kerf-sh/kerf/scheduler/internal/rules"
)

// A Cluster is what a plan is made from. None of it is changed.
type Cluster struct {
	Now    time.Time
	Nodes  []*corev1.Node
	Types  []*v1alpha1.NodeType
	Queues []allocator.Queue
	// The Object of each of the Snapshot's pods is a Pod.
	allocator.Snapshot
}

// A Pod is what the rules need of one.
type Pod struct {
	// Pod is as rules.Slim leaves it.
	*corev1.Pod
	NodeFeatures []string
}

// A Plan is what the autoscalers are to be told.
type Plan struct {
	// Wants holds the nodes to ask for, by the key of each Want.
	Wants map[string]*Want
	// Keep says, by node, why it must stay.
	Keep map[string]string
	// Notes is by the ID of waiting pods.
	Notes map[string]Note
	// Problems says, by NodeType, why it is not asked for.
	Problems map[string]string
}

// A Want is some like nodes, each of which gets a stand-in pod.
type Want struct {
	offer
	Nodes int
	// MilliCPU and MemoryBytes are the most that one pod will need there. Without them, a node
	// whose cards are all free but whose CPU is taken would seem to the autoscaler to be enough.
	MilliCPU, MemoryBytes int64
}

// A Note is what a pod that lacks room is told besides.
type Note struct {
	// OverLimit says that room would not help. Message then stands alone.
	OverLimit bool
	Message   string
}

// Settings are those of a Planner.
type Settings struct {
	// Allocator's clock, rules, budgets and moves are not read.
	Allocator      allocator.Config
	LocalityLabels []string
	// Timeout is how long a type is asked for while no node of it comes.
	Timeout time.Duration
	// Replacement returns nil for a bound pod that might get none.
	Replacement func(context.Context, *corev1.Pod) *Replacement
	// Job returns nil for one that is missing or cannot be read.
	Job func(ctx context.Context, namespace, name string) *batchv1.Job
}

// A Planner makes one plan after another. One goroutine must own it.
type Planner struct {
	Settings
	rules   *rules.Rules
	volumes volumes
	backoff backoff
	jobs    jobs
	// notEmptied says, by node, why a recent plan could not empty it.
	notEmptied map[string]string
}

// NewPlanner registers its informers with the factory. Start that afterwards.
func NewPlanner(ctx context.Context, client kubernetes.Interface, factory informers.SharedInformerFactory, settings Settings) (*Planner, error) {
	own, err := rules.New(ctx, client, factory)
	return &Planner{Settings: settings, rules: own, volumes: newVolumes(factory), backoff: newBackoff(settings.Timeout), notEmptied: map[string]string{}}, err
}

// Plan changes nothing in the cluster.
func (p *Planner) Plan(ctx context.Context, cluster *Cluster) (Plan, error) {
	defer p.rules.Clear()
	t, err := p.newTrial(cluster)
	if err != nil {
		return Plan{}, err
	}
	t.scaleUp()
	t.scaleDown(ctx)
	p.backoff.asked(t.plan.Wants, cluster.Now)
	return t.plan, nil
}
