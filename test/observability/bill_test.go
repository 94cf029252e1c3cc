package observability

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/bill"
	"github.com/kerf-sh/kerf/internal/metrics"
	"github.com/kerf-sh/kerf/internal/testbed/controlplane"
)

// A life is what the test's own clock says of a pod.
type life struct {
	cards      float64
	start, end time.Time
	evicted    bool
}

func (l life) hours() float64 { return l.cards * l.end.Sub(l.start).Hours() }

func TestAKnownWorkloadsBillIsRightAcrossAFailoverAndAMonitorsRestart(t *testing.T) {
	t.Parallel()
	needs(t, "prometheus")
	// It has a control plane of its own, as two schedulers would place each other's pods.
	plane := controlplane.ForTest(t, controlplane.Options{})
	// The test places the pods of the first node, and the scheduler those of the second.
	n, scheduled := newNode(t, plane, 16), newNode(t, plane, 1)
	scheduled.becomeReady()
	pods := n.client.CoreV1().Pods(n.name)
	urgent, err := n.client.SchedulingV1().PriorityClasses().Create(t.Context(),
		&schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: n.name}, Value: 100}, metav1.CreateOptions{})
	require.NoError(t, err)
	require.NoError(t, plane.AwaitPriorityClass(t.Context(), urgent))

	schedulerProgram, monitorProgram := program(t, "kerf-scheduler"), program(t, "kerf-monitor")
	startScheduler := func() server {
		return serve(t, schedulerProgram, "--metrics-bind-address", "--kubeconfig="+plane.Kubeconfig, "--health-probe-bind-address=0")
	}
	leads := func(t *assert.CollectT, p page) { assert.Equal(t, figures{"": 1}, p.by(metrics.Leader.Name)) }
	leader := startScheduler()
	leader.eventually(t, leads)

	// On each card it is granted 3/4 by its memory, and uses 2/5 by its cores.
	const steadyCards, steadyUse = 16 * 0.75, 16 * 0.4
	var shares []api.Share
	for card := range n.cards {
		shares = append(shares, n.share(card, 30720, 70))
	}
	steady := n.pod("steady", holding("main", shares...))
	for card := range n.cards {
		n.process(cgroupOf(steady, "main"), card, 8192, 40)
	}
	n.tellDriver()

	standby, monitor := startScheduler(), n.monitor()
	prometheus := startPrometheus(t, leader, standby, monitor)
	await := func(query string, args ...any) {
		t.Helper()
		grafana := viewer{t.Context(), queryAPI(t, prometheus), time.Now()}
		require.EventuallyWithT(t, func(t *assert.CollectT) { assert.NotEmpty(t, grafana.series(t, fmt.Sprintf(query, args...), true)) }, timeout, 2*tick)
	}
	awaitRecordOf := func(moment time.Time) { await(`%s{kind="end"} > %d`, bill.WindowRecord, moment.Unix()+1) }
	awaitRecordOf(time.Now())

	from, lives := time.Now(), map[string]life{}
	remove := func(name string) { require.NoError(t, pods.Delete(t.Context(), name, *metav1.NewDeleteOptions(0))) }
	// It is gone again before any scrape can see it run.
	runShortPod := func(name string) {
		n.pod(name, holding("main", n.share(0, 4096, 0)))
		start := time.Now()
		n.setStatus(name, run)
		remove(name)
		lives[name] = life{0.1, start, time.Now(), false}
	}
	runShortPod("short")
	n.ask("victim", "")
	victim := n.momentOf("victim", bound)
	n.setStatus("victim", run)
	n.pod("drained", holding("main", n.share(1, 2048, 25)))
	drained := time.Now()

	leader.Kill()
	runShortPod("short-with-no-leader")
	monitor.Kill()
	// Only the clock passes here: no scheduler leads, and no monitor runs.
	await(`up{instance=%q} == 0 and on () vector(time()) > %d`, monitor.address, time.Now().Unix()+3)
	require.NoError(t, pods.EvictV1(t.Context(), &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Namespace: n.name, Name: "drained"}}))
	remove("drained")
	lives["drained"] = life{0.25, drained, time.Now(), true}
	serveAt(t, monitor.address, monitorProgram, "--bind-address", append(n.monitorFlags(), "--kubeconfig="+plane.Kubeconfig, "--sample-interval=200ms")...)
	standby.eventually(t, leads)

	n.ask("urgent", urgent.Name)
	n.momentOf("victim", evicted)
	remove("victim")
	lives["victim"] = life{1, victim, time.Now(), true}
	began := n.momentOf("urgent", bound)
	awaitRecordOf(time.Now())
	n.setStatus("urgent", func(pod *corev1.Pod) { pod.Status.Phase = corev1.PodSucceeded })
	lives["urgent"] = life{1, began, time.Now(), false}
	to := time.Now().Add(time.Second)
	lives["steady"] = life{steadyCards, from, to, false}
	awaitRecordOf(to)

	usage := newReader(t, prometheus, "--namespace="+n.name, "--since="+stamp(from), "--until="+stamp(to))
	t.Log("\n" + usage.text("--by=pod", "--price=A100=3600") + usage.text("--suggest", "--min-history=5s"))
	var granted, lost float64
	byPod := usage.report("--by=pod").byName()
	require.Len(t, byPod, len(lives))
	for name, life := range lives {
		row := byPod[n.name+"/"+name]
		// The scheduler's clock and the test's see the same event a moment apart.
		assert.InDelta(t, life.hours(), row.GrantedCardHours, life.cards*2/3600, name)
		assert.Positive(t, row.GrantedCardHours, name)
		if granted += life.hours(); life.evicted {
			lost += life.hours()
			assert.InDelta(t, row.GrantedCardHours, row.LostCardHours, 1e-6, name)
		} else {
			assert.Zero(t, row.LostCardHours, name)
		}
	}
	assert.Greater(t, byPod[n.name+"/steady"].UnmeasuredCardHours, steadyCards*1/3600, "the monitor's absence shows")

	used := steadyUse * to.Sub(from).Hours()
	for by, names := range map[string][]string{
		"queue": {"vision", "namespace:" + n.name}, "namespace": {n.name}, "model": {n.cards[0].Model}, "label:example.com/team": {"", "speech"},
	} {
		answer := usage.report("--by="+by, "--price=a100=2")
		assert.Len(t, answer.Rows, len(names), by)
		for _, name := range names {
			assert.Contains(t, answer.byName(), name, by)
		}
		assert.Empty(t, answer.Missing, "the standby saw all that happened while nobody led")
		assert.InEpsilon(t, granted, answer.Total.GrantedCardHours, 0.01, by)
		assert.InEpsilon(t, used, answer.Total.UsedCardHours, 0.01, by)
		assert.InEpsilon(t, 2*granted, answer.Total.Cost, 0.01, by)
		if by == "queue" {
			t.Logf("over %s, against the test's clock: granted %+.3f%%, used %+.3f%%, lost %+.3f%%", to.Sub(from).Round(time.Second),
				100*(answer.Total.GrantedCardHours/granted-1), 100*(answer.Total.UsedCardHours/used-1), 100*(answer.Total.LostCardHours/lost-1))
		}
	}

	suggestions := usage.report("--suggest", "--min-history=5s").Workloads
	require.NotEmpty(t, suggestions)
	assert.Equal(t, suggestion{"pod/steady", "ask for less", 16, size{30720, 70}, size{8192, 40}, size{10240, 50}, 4}, suggestions[0])
	assert.Equal(t, "too little history", usage.report("--suggest").Workloads[0].Verdict)

	assert.True(t, strings.HasPrefix(usage.text("--by=namespace", "--output=csv", "--since=1h"), "Note: no data from "), "no scheduler ran an hour ago")
	_, notes, err := usage.try("--since=20d", "--until=10d")
	assert.Error(t, err)
	assert.Contains(t, notes, "keep its data for that long?")
}

// ask leaves a pod for the scheduler that needs a whole card.
func (n *node) ask(name, priorityClass string) {
	_, err := n.client.CoreV1().Pods(n.name).Create(n.t.Context(), &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"app": name, "example.com/team": "speech"}},
		Spec: corev1.PodSpec{SchedulerName: api.SchedulerName, PriorityClassName: priorityClass, Containers: []corev1.Container{{
			Name: "main", Image: "example", Resources: corev1.ResourceRequirements{Limits: corev1.ResourceList{api.ResourceNumber: resource.MustParse("1")}},
		}}},
	}, metav1.CreateOptions{})
	require.NoError(n.t, err)
}

func bound(pod *corev1.Pod) bool { return pod.Spec.NodeName != "" }

// momentOf returns when a watch shows the pod in the state. Polling would be too late by a tick.
func (n *node) momentOf(name string, reached func(*corev1.Pod) bool) time.Time {
	ctx, cancel := context.WithTimeout(n.t.Context(), timeout)
	defer cancel()
	source := cache.NewListWatchFromClient(n.client.CoreV1().RESTClient(), "pods", n.name, fields.OneTermEqualSelector("metadata.name", name))
	var moment time.Time
	_, err := watchtools.UntilWithSync(ctx, source, &corev1.Pod{}, nil, func(event watch.Event) (bool, error) {
		moment = time.Now()
		return reached(event.Object.(*corev1.Pod)), nil
	})
	require.NoError(n.t, err, "pod %s never reached the state", name)
	return moment
}
