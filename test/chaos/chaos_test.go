package chaos

import (
	"flag"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/testbed/controlplane"
	"github.com/kerf-sh/kerf/test/chaos/internal/faultproxy"
)

var (
	seed       = flag.Uint64("seed", 1, "chooses the chaos run's jobs and faults")
	nodeCount  = flag.Int("nodes", usualNodes, "the nodes, of 4 cards each, in the chaos run")
	podCount   = flag.Int("pods", 1500, "the least number of pods in the chaos run")
	faultCount = flag.Int("faults", 17, "the least number of faults in the chaos run")
)

// podsPerRound is the most pods between two audits.
const podsPerRound = 10000

// mibPerBilledPod is the most heap that a pod may keep for the ten minutes that it stays in the bill's series after its end.
const mibPerBilledPod = 1.0 / 1024

// ownPlane is for a run that restarts the API server, or looks at all of its nodes.
func ownPlane(t *testing.T) *controlplane.ControlPlane {
	return controlplane.ForTest(t, controlplane.Options{APIServerFlags: []string{
		// These cost time for each pod, and have nothing to decide here.
		"--enable-priority-and-fairness=false",
		"--disable-admission-plugins=LimitRanger,ResourceQuota,PodSecurity,DefaultTolerationSeconds,RuntimeClass",
	}})
}

func TestChaos(t *testing.T) {
	t.Parallel()
	require.GreaterOrEqual(t, *nodeCount, usualNodes, "-nodes is too low for several gangs to fit under the queues' limits")
	r := newRun(t, ownPlane(t), *seed, *nodeCount)
	rounds, started := (*podCount+podsPerRound-1)/podsPerRound, time.Now()
	require.Positive(t, rounds, "-pods must be above zero")
	var last, warm footprint
	for round := 0; round < rounds && !r.outOfTime(); round++ {
		// A restart would hide a leak, so only the first third of the rounds ends the leader's process.
		var grave []fault
		faults := (*faultCount + rounds - 1) / rounds
		if round < (rounds+2)/3 {
			kinds := len(graveFaults()) + len(lightFaults())
			grave = slices.Repeat(graveFaults(), max(faults/kinds, 1))
		}
		r.churn((*podCount+rounds-1)/rounds, r.deal(faults, grave))
		r.audit()

		now := r.footprint()
		t.Logf("round %d: %d pods after %s; the leader, process %d, has %d goroutines, %.1f MiB of live heap, %.0f MiB resident and %.0f pods in the bill",
			round+1, r.created, time.Since(started).Round(time.Second), now.pid, now.goroutines, now.heapMiB, now.residentMiB, now.billed)
		switch now.pid {
		case warm.pid:
			assert.LessOrEqual(t, now.goroutines, warm.goroutines+20, "goroutines grow")
			assert.LessOrEqual(t, now.heapMiB, warm.heapMiB+4+max(now.billed-warm.billed, 0)*mibPerBilledPod, "the heap grows")
		case last.pid:
			// Its bounded caches are full only once it has led for a whole round.
			warm = now
		}
		last = now
	}
	total := 0
	for _, name := range slices.Sorted(maps.Keys(r.struck)) {
		t.Logf("%5d  %s", r.struck[name], name)
		total += r.struck[name]
	}
	t.Logf("seed %d, %d nodes, %d faults, %d violations, %+v", *seed, *nodeCount, total, len(r.Violations()), r.Tally())
	require.GreaterOrEqual(t, r.created, *podCount, "the run was cut short by -timeout")
	require.Positive(t, r.Tally().Idle)
	require.GreaterOrEqual(t, total, *faultCount)
}

// A footprint is the size of the leader in an empty cluster.
type footprint struct {
	pid, goroutines              int
	heapMiB, residentMiB, billed float64
}

func (r *run) footprint() (f footprint) {
	require.True(r.t, r.withLeader(func(leader, _ *replica) {
		heap, gauges := leader.heapBytes(), leader.gauges()
		// Each pod's series holds a moment of the last few minutes, so their sum gives their number.
		billed := gauges["kerf_pod_grant_start_timestamp_seconds"] / float64(time.Now().Unix())
		f = footprint{leader.PID(), int(gauges["go_goroutines"]), heap / api.MiB, gauges["process_resident_memory_bytes"] / api.MiB, billed}
	}))
	require.Positive(r.t, f.goroutines)
	require.Positive(r.t, f.heapMiB)
	return f
}

func TestTheChaosRunCatchesASchedulerThatNowAndThenNamesTheWrongCard(t *testing.T) {
	t.Parallel()
	r := newRun(t, sharedPlane(t), *seed, usualNodes)
	r.planted = true
	for _, replica := range r.replicas {
		replica.Inject(faultproxy.Binds().Every(10), faultproxy.EditBinding(func(binding *corev1.Binding) {
			grant, err := api.DecodeGrant(binding.Annotations[api.AnnotationGrant])
			if assert.NoError(t, err) && len(grant.Containers["main"]) == 1 {
				grant.Containers["main"][0].UUID = r.cluster.Nodes[grant.Node][0]
				binding.Annotations[api.AnnotationGrant] = grant.Encode()
			}
		}))
	}
	r.awaitThat("the checker has found a card overbooked", func() bool {
		r.step(overrun)
		return strings.Contains(strings.Join(r.Violations(), "\n"), "overbooked card")
	})
}
