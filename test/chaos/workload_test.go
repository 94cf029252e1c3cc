package chaos

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/api/v1alpha1"
	"github.com/kerf-sh/kerf/test/chaos/internal/checker"
)

const (
	// podsPerStep is about how many pods end at a time.
	podsPerStep = 48
	// maxUnanswered is how far the workload runs ahead of the scheduler. So the cards stay nearly full through an outage.
	maxUnanswered = 48
)

// The demand for card memory, in percent of what there is. A pod that waits costs the API server twice as much
// as one that does not, so the cluster is overrun only while it matters.
const (
	drained = 0
	busy    = 70
	overrun = 105
)

// A workload plays the users, controllers and kubelets.
type workload struct {
	*site
	objects client.Client
	// sizes draws the jobs, which are so the same for a seed however the timing falls. fates draws their ends.
	sizes, fates *rand.Rand
	created      int
	// podGroups and claims hold the names of those that exist.
	podGroups, claims map[string]bool
	controllers       map[string]*controller
	monitors
}

// A job is a pod on its own, or a gang.
type job []checker.Pod

func jobsOf(pods map[string]checker.Pod) map[string]job {
	jobs := map[string]job{}
	for name, p := range pods {
		if p.Gang != "" {
			name = p.Gang
		}
		jobs[name] = append(jobs[name], p)
	}
	return jobs
}

func (j job) count(state func(checker.Pod) bool) (n int) {
	for _, p := range j {
		if state(p) {
			n++
		}
	}
	return n
}

// step ends a few jobs, clears away what is over, and creates pods up to the demand. It reports whether any exist.
func (w *workload) step(demandPercent int64) bool {
	pods := w.now()
	var requests errgroup.Group
	requests.SetLimit(24)
	do := func(request func()) { requests.Go(func() error { request(); return nil }) }

	jobs, unanswered, demand := jobsOf(pods), 0, int64(0)
	for _, p := range pods {
		if p.Waiting() && p.Reason == "" {
			unanswered++
		}
	}
	keepsUp, ending := unanswered < maxUnanswered, 0
	order := slices.Sorted(maps.Keys(jobs))
	w.fates.Shuffle(len(order), func(i, k int) { order[i], order[k] = order[k], order[i] })
	for _, name := range order {
		j := jobs[name]
		if w.clearAway(j, do) {
			continue
		}
		// A partial gang is never ended here: completing or releasing it is up to the scheduler.
		if keepsUp && ending < podsPerStep && j.count(running) >= max(j[0].GangSize, 1) && !w.lingers(j) {
			ending += len(j)
			w.end(j, do)
			continue
		}
		demand += int64(len(j)) * j[0].Cards * j[0].MemoryMiB
	}
	for name := range w.podGroups {
		if jobs[name] == nil {
			delete(w.podGroups, name)
			do(func() {
				w.insist(func(ctx context.Context) error { return unlessGone(w.objects.Delete(ctx, w.podGroup(name, 0))) })
			})
		}
	}
	w.reportUnused(jobs, do)
	w.reapClaims(pods, do)
	w.replaceMoved(do)
	before := w.created
	for keepsUp && demand < w.cards()*wholeCard*demandPercent/100 {
		demand += w.submit(do)
	}
	_ = requests.Wait() // Failures are the test's already.
	if ending < podsPerStep && w.created == before {
		time.Sleep(20 * time.Millisecond)
	}
	return len(pods) > 0 || w.created > before
}

// clearAway removes the pods that have ended, and a gang that has lost members and holds no card. It reports whether it did.
func (w *workload) clearAway(j job, do func(func())) (cleared bool) {
	hopeless := len(j) < j[0].GangSize && j.count(running) == 0
	for _, p := range j {
		if hopeless || p.Terminating || p.Finished {
			do(func() { w.remove(p.Name) })
			cleared = true
		}
	}
	return cleared
}

func (w *workload) end(j job, do func(func())) {
	fate := w.fates.IntN(40)
	for _, p := range j {
		switch fate {
		case 0:
			do(func() { w.finish(p.Name, corev1.PodSucceeded) })
		case 1:
			do(func() { w.finish(p.Name, corev1.PodFailed) })
		default:
			do(func() { w.remove(p.Name) })
		}
	}
}

// submit creates the next job, and returns the card memory that it asks for.
func (w *workload) submit(do func(func())) int64 {
	pick := func(choices ...int64) int64 { return choices[w.sizes.IntN(len(choices))] }
	name, members := fmt.Sprint("job-", w.created), pick(1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 4, 8)
	memoryMiB, cards, cores := pick(1000, 2000, 2000, 4000, 4000, 5300, halfCard, 11000), int64(1), pick(0, 0, 10, 10, 25, 50)
	options := []podOption{label(api.LabelQueue, leafQueues[w.sizes.IntN(len(leafQueues))]), limit(corev1.ResourceCPU, pick(0, 1, 1, 2))}
	mayNeedRack := members > 1
	switch w.sizes.IntN(40) {
	case 0:
		memoryMiB, cores = wholeCard, 100
	case 1, 2:
		options = append(options, class(urgent))
	case 3, 4, 5, 6:
		options = append(options, slowToLeave)
	case 7, 8, 9:
		if members == 1 {
			cards = 2
		}
	case 10:
		options = append(options, claimingNIC)
	case 11:
		options = append(options, claimingNIC, class(urgent))
	case 12, 13:
		if members == 1 {
			cores, options = 0, append(options, limit(corev1.ResourceCPU, 0), staged)
		}
	case 14, 15, 16:
		// Its limit on a model leaves too few cards of one rack for the largest gang, which would never start.
		mayNeedRack, options = false, append(options, label(api.LabelQueue, serving))
	}
	options = append(options, limit(api.ResourceNumber, cards), limit(api.ResourceCores, cores))
	options = append(options, w.isolation(members)...)
	if mayNeedRack && w.sizes.IntN(3) == 0 {
		options = append(options, inOneRack)
	}
	pods := newPods(name, 1, memoryMiB, options...)
	if members > 1 {
		pods = newGang(name, int(members), memoryMiB, options...)
	}
	w.drawUnused(pods)
	if members > 1 && w.sizes.IntN(4) == 0 {
		w.podGroups[name] = true
		do(func() {
			w.insist(func(ctx context.Context) error { return w.objects.Create(ctx, w.podGroup(name, members)) })
		})
	}
	w.control(name, pods)
	for _, pod := range pods {
		if w.podGroups[name] {
			delete(pod.Annotations, api.AnnotationMinMember)
		}
		if len(pod.Spec.ResourceClaims) > 0 {
			w.claims[pod.Name] = true
			do(func() { w.createClaim(pod.Name) })
		}
		do(func() { w.create(pod) })
	}
	w.created += len(pods)
	return members * cards * memoryMiB
}

func (w *workload) podGroup(name string, members int64) *v1alpha1.PodGroup {
	return &v1alpha1.PodGroup{ObjectMeta: metav1.ObjectMeta{Namespace: w.name, Name: name}, Spec: v1alpha1.PodGroupSpec{MinMember: int32(members)}}
}

func (s *site) cards() int64 { return int64(len(s.cluster.Nodes) * len(s.cluster.Nodes[s.node(0)])) }
