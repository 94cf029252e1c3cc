package chaos

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/api/v1alpha1"
	"github.com/kerf-sh/kerf/internal/testbed/controlplane"
	"github.com/kerf-sh/kerf/test/chaos/internal/checker"
	"github.com/kerf-sh/kerf/test/chaos/internal/faultproxy"
)

// usualNodes is the size of a run's cluster, unless -nodes gives another.
const usualNodes = 16

var leafQueues = []string{"open", "vision", "speech"}

// serving outranks those, and has few jobs.
const serving = "serving"

// queuesFor limits queues in proportion to the cluster. Each leaf gets a third of the demand, so both limits are met often.
func queuesFor(nodes int) map[string]checker.Queue {
	scaled := func(cards int64) int64 { return cards * wholeCard * int64(nodes) / usualNodes }
	return map[string]checker.Queue{
		"open":     {},
		"research": {LimitMiB: scaled(40)},
		"vision":   {Parent: "research", LimitMiB: scaled(22)},
		"speech":   {Parent: "research"},
		serving:    {NeverEvict: true, ModelLimit: checker.ModelLimit{Model: "Even", Cards: int64(nodes) / usualNodes}},
	}
}

// A run is a workload on a site, with two replicas that are restarted whenever they end.
type run struct {
	*workload
	replicas [2]*replica
	// dice draws the faults.
	dice     *rand.Rand
	deadline time.Time
	churning atomic.Bool
	striking sync.WaitGroup
	// processes is held by whoever starts, stops or asks after the replicas.
	processes sync.Mutex

	mu     sync.Mutex
	struck map[string]int
}

func newRun(t *testing.T, plane *controlplane.ControlPlane, seed uint64, nodes int, flags ...string) *run {
	queues := queuesFor(nodes)
	s := newSiteOn(t, plane, layout{nodes: nodes, cards: 4, slots: 6, devices: 2, queues: queues, mig: true})
	s.addNICs()
	scheme := runtime.NewScheme()
	require.NoError(t, v1alpha1.AddToScheme(scheme))
	objects, err := client.New(plane.Config, client.Options{Scheme: scheme})
	require.NoError(t, err)
	stream := func(n uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, n)) }
	r := &run{
		workload: &workload{site: s, objects: objects, sizes: stream(1), fates: stream(2), podGroups: map[string]bool{}, claims: map[string]bool{}},
		dice:     stream(3), struck: map[string]int{},
	}
	r.deadline, _ = t.Deadline()
	r.controllers = map[string]*controller{}
	for name, queue := range queues {
		object := &v1alpha1.Queue{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: v1alpha1.QueueSpec{Parent: queue.Parent, Idle: idlePolicyOf(name)}}
		if queue.LimitMiB > 0 {
			object.Spec.Limit = corev1.ResourceList{api.ResourceMemory: count(queue.LimitMiB * api.MiB)}
		}
		if limit := queue.ModelLimit; name == serving {
			object.Spec.Priority, object.Spec.NeverEvict = new(int32(1)), &queue.NeverEvict
			object.Spec.Cards = []v1alpha1.CardQuota{{Models: []string{limit.Model}, Guarantee: 1, Limit: new(int32(limit.Cards))}}
		}
		s.insist(func(ctx context.Context) error { return objects.Create(ctx, object) })
	}
	for i := range r.replicas {
		r.replicas[i] = s.newReplica(slices.Concat(movingFlags(), []string{quickRepair, "--fair-share-half-life=5m"}, flags)...)
		// A long run's scrape has the bill's series of some 50,000 pods.
		r.replicas[i].scrapeTimeout = time.Minute
		// Nothing here reads Events, and with no controller to expire them they would fill etcd.
		r.replicas[i].Inject(faultproxy.Writes("events"), faultproxy.Swallow)
		r.replicas[i].start()
	}
	var supervisor sync.WaitGroup
	supervisor.Go(r.supervise)
	t.Cleanup(func() {
		r.churning.Store(false)
		r.striking.Wait()
		supervisor.Wait()
	})
	return r
}

func (r *run) supervise() {
	for ; r.t.Context().Err() == nil; time.Sleep(500 * time.Millisecond) {
		r.processes.Lock()
		r.revive()
		r.processes.Unlock()
	}
}

func (r *run) revive() {
	for _, replica := range r.replicas {
		if replica.ended() {
			replica.start()
		}
	}
}

// findLeader waits until exactly one replica says that it leads. It returns nil only if the test has failed.
func (r *run) findLeader() (leader, standby *replica) {
	for deadline := time.Now().Add(patience); time.Now().Before(deadline) && r.t.Context().Err() == nil; time.Sleep(200 * time.Millisecond) {
		r.revive()
		switch first, second := r.replicas[0].leads(), r.replicas[1].leads(); {
		case first && !second:
			return r.replicas[0], r.replicas[1]
		case second && !first:
			return r.replicas[1], r.replicas[0]
		}
	}
	r.t.Error("no one replica leads")
	return nil, nil
}

// deal returns so many faults in a random order: the given ones, and then the light ones in turn.
func (r *run) deal(n int, given []fault) []fault {
	deck, light := given, lightFaults()
	for i := r.dice.IntN(len(light)); len(deck) < n; i++ {
		deck = append(deck, light[i%len(light)])
	}
	r.dice.Shuffle(len(deck), func(i, k int) { deck[i], deck[k] = deck[k], deck[i] })
	return deck
}

// churn creates so many more pods, with the faults spread evenly among them, and goes on until the last fault is over.
// Faults overlap, as each lasts for a time and not for a number of pods.
func (r *run) churn(pods int, deck []fault) {
	r.churning.Store(true)
	defer r.churning.Store(false)
	var active atomic.Int64
	first, next, progressed := r.created, 0, time.Now()
	for (r.created < first+pods || next < len(deck)) && !r.outOfTime() || active.Load() > 0 {
		for ; next < len(deck) && r.created >= first+next*pods/len(deck); next++ {
			f, random := deck[next], rand.New(rand.NewPCG(r.dice.Uint64(), 0))
			active.Add(1)
			r.striking.Go(func() {
				defer active.Add(-1)
				r.record(f.name, f.strike(r, random))
			})
		}
		before, demand := r.created, int64(busy)
		if active.Load() > 0 {
			demand = overrun
		}
		if r.step(demand); r.created > before {
			progressed = time.Now()
		}
		require.Empty(r.t, r.Violations())
		require.Less(r.t, time.Since(progressed), patience, "the scheduler has stopped placing pods: %s", r.Unsettled())
	}
}

// outOfTime leaves the last minute before the test's timeout for an audit and a report.
func (r *run) outOfTime() bool { return !r.deadline.IsZero() && time.Until(r.deadline) < time.Minute }

func (r *run) record(fault string, met bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if met {
		r.struck[fault]++
	}
}

// unsettled lets evicted pods go, as their kubelets would: until then, what their preemptors were promised is rightly kept idle.
func (r *run) unsettled() (left []string) {
	pods := r.now()
	r.reapClaims(pods, func(request func()) { request() })
	r.replaceMoved(func(request func()) { request() })
	for name, p := range pods {
		if p.Terminating {
			r.remove(name)
			left = append(left, name+" is leaving")
		}
	}
	return append(left, r.Unsettled()...)
}

// drain ends only jobs that run whole, so the cluster runs dry only if every pod is bound or its gang released.
func (r *run) drain() {
	r.await(func() []string {
		if r.step(drained) {
			return append(r.Unsettled(), fmt.Sprint(len(r.Pods()), " pods are left"))
		}
		return nil
	})
}

// fill runs pods that take every card alone and every CPU, so one leaked share keeps one of them waiting. It returns their names.
func (r *run) fill() []string {
	probes := newPods(fmt.Sprint("probe-", r.created), int(r.cards()), wholeCard,
		label(api.LabelQueue, "open"), limit(api.ResourceCores, 100), limit(corev1.ResourceCPU, cpusPerCard))
	for i, probe := range probes {
		if perNode := len(r.cluster.Nodes[r.node(0)]); inMIGMode(i/perNode, i%perNode) {
			isolated(probe)
		}
	}
	r.create(probes...)
	r.awaitPods(running, names(probes)...)
	return names(probes)
}

// audit follows the faults. It holds the scheduler to what it must do unprompted, and then looks for leaks.
func (r *run) audit() {
	r.step(overrun)
	r.await(r.unsettled)
	r.drain()
	r.remove(r.fill()...)

	r.await(func() (charged []string) {
		var list v1alpha1.QueueList
		r.insist(func(ctx context.Context) error { return r.objects.List(ctx, &list) })
		for _, queue := range list.Items {
			if granted := queue.Status.Granted[api.ResourceMemory]; queue.Status.Placed+queue.Status.Waiting > 0 || !granted.IsZero() {
				charged = append(charged, fmt.Sprintf("queue %s has no pods, but shows %+v", queue.Name, queue.Status))
			}
		}
		return charged
	})
}
