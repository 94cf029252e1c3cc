package state

import (
	"slices"

	"github.com/kerf-sh/kerf/allocator/internal/heap"
	"github.com/kerf-sh/kerf/allocator/internal/ledger"
	"github.com/kerf-sh/kerf/allocator/internal/quota"
)

// A Class is an equivalence class: waiting pods that differ only in age. When the oldest has no place
// neither have the rest, so ten thousand of them cost no more than one.
type Class struct {
	classKey
	Pods heap.Heap[*Pod]
	// MisfitAt is the ledger's count of changes when the pods were last found to fit on no node, or 0.
	MisfitAt uint64

	// job places the oldest pod, unless that is left to the job of its gang.
	job *Job
	// cost is that of one pod, as of the NodeGeneration costIn.
	cost   ledger.Totals
	costIn uint64
	// models is ModelCosts, as of the NodeGeneration modelsIn.
	models   []ledger.ModelCost
	modelsIn uint64
	// counted says that its queue counts it, as able to use countedModels.
	counted       bool
	countedModels []ledger.ModelCost
	// newcomers have joined since Tell. They are listed only once told is set.
	newcomers []*Pod
	told      bool
}

type classKey struct {
	Queue     *quota.Queue
	Group     *Group
	TaskGroup *TaskGroup
	Namespace string
	Policy    ledger.Policy
	Priority  int32
	Eviction  EvictionRight
	shape     ledger.ShapeKey
	// only is set in a class that no other pod may join. See Separate.
	only *Pod
}

// Head returns the oldest pod.
func (c *Class) Head() *Pod { return c.Pods[0] }

// Tell gives the job's Told to its pods, and passes on those to whom it is new. Unless all is set,
// it looks only at those that may have joined since the last call.
func (c *Cluster) Tell(j *Job, all bool, told func(*Pod)) {
	for _, class := range j.WaitingClasses() {
		pods, oldest := class.newcomers, len(class.Pods)
		if all || !class.told {
			pods = class.Pods
		}
		if j.Told.Rest != nil && len(class.Pods) > j.Told.Oldest {
			// Newcomers are taken to be the youngest.
			pods, oldest = slices.SortedFunc(slices.Values(pods), ByAge), len(pods)-(len(class.Pods)-j.Told.Oldest)
		}
		for i, p := range pods {
			explanation := &j.Told.Explanation
			if i >= oldest {
				explanation = j.Told.Rest
			}
			if p.Told != *explanation {
				p.Told = *explanation
				told(p)
			}
		}
		class.newcomers, class.told = nil, true
	}
}

// CostOf returns the least that a pod of the class can cost its queue: percentages are of the smallest card that it may use.
func (c *Cluster) CostOf(class *Class) ledger.Totals {
	if class.costIn != c.NodeGeneration {
		class.cost, class.costIn = c.Ledger.LeastCost(class.Head().Shape), c.NodeGeneration
	}
	return class.cost
}

// policyOf returns the card policy that the pod names, or else the cluster's.
func (c *Cluster) policyOf(p *Pod) ledger.Policy {
	if own := c.Ledger.Policy(p.Spec.Policy); own != nil {
		return own
	}
	return c.policy
}

func (c *Cluster) joinClass(p *Pod, alone bool) {
	key := classKey{p.Queue, p.Group, p.TaskGroup, p.Spec.Namespace, c.policyOf(p), p.Priority, p.Spec.Eviction, p.Shape.Key, nil}
	if p.Group != nil && p.Group.Spec.Eviction != nil {
		key.Eviction = *p.Group.Spec.Eviction
	}
	if alone {
		key.only = p
	}
	class := c.classes[key]
	if class == nil {
		class = &Class{classKey: key}
		class.job, c.classes[key] = &Job{Lead: class}, class
		if g := p.Group; g != nil {
			g.classes = append(g.classes, class)
		}
	}
	p.Class = class
	if class.Pods.Set(p); class.told {
		class.newcomers = append(class.newcomers, p)
	}
	if len(class.Pods) == 1 {
		c.countClass(class)
	}
	c.jobChanged(class.job)
}

func (c *Cluster) leaveClass(p *Pod) {
	class := p.Class
	class.Pods.Delete(p)
	p.Class, class.newcomers, class.told = nil, nil, false
	if c.jobChanged(class.job); len(class.Pods) > 0 {
		return
	}
	c.EndReservation(class.job)
	c.uncountClass(class)
	delete(c.classes, class.classKey)
	if g := class.Group; g != nil {
		g.classes = slices.DeleteFunc(g.classes, func(other *Class) bool { return other == class })
	}
}

// Separate takes a job's one pod out of its class, for when its fate says nothing of the others': it has a
// reservation, or Rules keep it out. The job goes on with that pod, and the others get a new one.
func (c *Cluster) Separate(j *Job) {
	rest := j.Lead
	if j.Gang != nil || rest.only != nil {
		return
	}
	p := rest.Head()
	rest.job = &Job{Lead: rest, BlockedAt: j.BlockedAt, OwedSince: j.OwedSince, notOwed: j.notOwed, Told: j.Told}
	c.leaveClass(p)
	c.joinClass(p, true)
	// The job that joinClass made is dropped before anyone has seen it.
	c.changedJobs = c.changedJobs[:len(c.changedJobs)-1]
	p.Class.job, j.Lead, j.class[0] = j, p.Class, p.Class
}

// Job returns the job that places the class's pods.
func (c *Class) Job() *Job {
	if c.Group != nil && !c.Group.Complete() {
		return &c.Group.job
	}
	return c.job
}

// Job returns the job that would place the waiting pod if it were the oldest of its class.
func (p *Pod) Job() *Job {
	j := p.Class.Job()
	if j.Gang == nil && p != p.Class.Head() {
		j = &Job{Lead: p.Class, Members: []*Pod{p}, Version: 1, prepared: true}
		j.Classes = j.WaitingClasses()
	}
	return j
}
