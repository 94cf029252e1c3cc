package checker_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	resourceapi "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kerf-sh/kerf/test/chaos/internal/checker"
)

type pod struct{ corev1.Pod }

func ask(name string, memoryMiB, cores int64) pod {
	return pod{corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(name), Labels: map[string]string{}, Annotations: map[string]string{}},
		Spec: corev1.PodSpec{Containers: []corev1.Container{{Resources: corev1.ResourceRequirements{Limits: corev1.ResourceList{
			"kerf.sh/vgpu-number": resource.MustParse("1"),
			"kerf.sh/vgpu-memory": *resource.NewQuantity(memoryMiB, resource.DecimalSI),
			"kerf.sh/vgpu-cores":  *resource.NewQuantity(cores, resource.DecimalSI),
		}}}}},
	}}
}

func (p pod) with(change func(*corev1.Pod)) pod {
	changed := p.DeepCopy()
	change(changed)
	return pod{*changed}
}

func (p pod) on(card string) pod {
	limits := p.Spec.Containers[0].Resources.Limits
	memory, cores := limits["kerf.sh/vgpu-memory"], limits["kerf.sh/vgpu-cores"]
	return p.granted(fmt.Sprintf(`{"podUID":%q,"node":"n","containers":{"main":[{"uuid":%q,"memoryMiB":%d,"cores":%d}]}}`, p.UID, card, memory.Value(), cores.Value()))
}

func (p pod) granted(grant string) pod {
	return p.with(func(p *corev1.Pod) { p.Spec.NodeName, p.Annotations["kerf.sh/grant"] = "n", grant })
}

func (p pod) in(queue string) pod {
	return p.with(func(p *corev1.Pod) { p.Labels["kerf.sh/queue"] = queue })
}

func (p pod) ofGang(size int) pod {
	return p.with(func(p *corev1.Pod) {
		p.Labels["kerf.sh/pod-group"], p.Annotations[checker.AnnotationGangSize] = "gang", strconv.Itoa(size)
	})
}

func (p pod) told(message string) pod {
	return p.with(func(p *corev1.Pod) {
		p.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Reason: "Unschedulable", Message: message}}
	})
}

func failed(p *corev1.Pod)      { p.Status.Phase = corev1.PodFailed }
func terminating(p *corev1.Pod) { p.DeletionTimestamp = &metav1.Time{} }
func unused(p *corev1.Pod)      { p.Annotations[checker.AnnotationUnused] = "true" }
func warned(p *corev1.Pod)      { p.Status.Conditions = []corev1.PodCondition{{Type: "kerf.sh/idle"}} }
func twoCPUs(p *corev1.Pod) {
	p.Spec.Containers[0].Resources.Requests = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("2")}
}

func TestFindsEachKindOfFaultAndNoOther(t *testing.T) {
	big, other, small := ask("big", 600, 0), ask("other", 600, 0), ask("small", 100, 0)
	underHold := small.in("child").told("600 MiB is being held for a waiting job")
	for name, c := range map[string]struct {
		history []pod
		want    string
	}{
		"a full card":           {[]pod{big.on("a"), ask("rest", 400, 0).on("a")}, ""},
		"memory":                {[]pod{big.on("a"), other.on("a")}, "overbooked card a"},
		"memory, for a moment":  {[]pod{big.on("a"), other.on("a"), big.on("a").with(failed)}, "overbooked card a"},
		"room of a failed pod":  {[]pod{big.on("a"), big.on("a").with(failed), other.on("a")}, ""},
		"room of a leaving pod": {[]pod{big.on("a"), big.on("a").with(terminating), other.on("a")}, "overbooked card a"},
		"cores":                 {[]pod{ask("x", 1, 60).on("a"), ask("y", 1, 50).on("a")}, "overbooked card a"},
		"slots":                 {[]pod{small.on("a"), big.on("a"), ask("third", 1, 0).on("a")}, "overbooked card a"},
		"a card taken alone":    {[]pod{ask("x", 1, 100).on("a"), small.on("a")}, "overbooked card a"},
		"CPU":                   {[]pod{big.with(twoCPUs).on("a"), other.with(twoCPUs).on("b")}, "overbooked node n"},
		"a parent's limit":      {[]pod{big.in("child").on("a"), other.in("parent").on("b")}, "queue parent past its limit"},
		"a grant that moves":    {[]pod{big.on("a"), big.on("b")}, "grant of big changed"},
		"no grant":              {[]pod{big.granted("")}, "no grant of its own"},
		"another pod's grant":   {[]pod{big.granted(other.on("a").Annotations["kerf.sh/grant"])}, "no grant of its own"},
		"another node's card":   {[]pod{big.on("z")}, "has no card z"},
		"the wrong size":        {[]pod{big.granted(ask("big", 599, 0).on("a").Annotations["kerf.sh/grant"])}, "asked for"},
		"a gang bound too soon": {[]pod{big.ofGang(2).on("a"), other.ofGang(2).on("b")}, "only 1 of its gang of 2"},
		"a partial gang":        {[]pod{big.ofGang(2), other.ofGang(2).told("no"), big.ofGang(2).on("a")}, "partial gang"},
		"a gang with no room":   {[]pod{ask("x", 600, 0).on("a"), big.ofGang(2).told("no"), other.ofGang(2).told("no")}, ""},
		"a pod that fits":       {[]pod{big.on("a"), other.told("no")}, "other fits"},
		"a pod over its limit":  {[]pod{big.in("child").on("a"), other.in("child").told("no")}, ""},
		"a pod with no reason":  {[]pod{ask("huge", 2000, 0)}, "no reason"},
		"room held for another": {[]pod{ask("huge", 2000, 0).told("room is being held for it"), small.told("room is being held for huge")}, ""},
		"room held for nobody":  {[]pod{small.told("room is being held for huge")}, "small fits"},

		"a limit by model":       {[]pod{big.in("serving").on("a"), other.in("serving").on("b")}, "past its limit on H100"},
		"a pod over that limit":  {[]pod{big.in("serving").on("a"), other.in("serving").told("no")}, ""},
		"a pod under that limit": {[]pod{other.in("serving").told("no")}, "other fits"},
		"a protected victim": {[]pod{big.in("serving").on("a").with(func(p *corev1.Pod) {
			p.Status.Conditions = []corev1.PodCondition{{Type: corev1.DisruptionTarget}}
		})}, "which has neverEvict"},

		"an idle pod":               {[]pod{big.with(unused).on("a").with(warned)}, ""},
		"a busy pod taken for idle": {[]pod{big.on("a").with(warned)}, "though big uses"},
		"a busy gang's idle member": {[]pod{big.ofGang(2), other.ofGang(2), big.ofGang(2).on("a"), other.ofGang(2).with(unused).on("b").with(warned)}, "though big uses"},

		"quota held for another":       {[]pod{big.in("child").on("a"), other.in("parent").told("no"), underHold}, ""},
		"quota held for nobody":        {[]pod{big.in("child").on("a"), underHold}, "small fits"},
		"quota held for another queue": {[]pod{big.in("child").on("a"), ask("huge", 2000, 0).told("no"), underHold}, "small fits"},
	} {
		t.Run(name, func(t *testing.T) {
			judge := checker.New(checker.Cluster{
				Nodes: map[string][]string{"n": {"a", "b"}}, CardMemoryMiB: 1000, Slots: 2, MilliCPU: 3000,
				Models: map[string]string{"n": "H100"},
				Queues: map[string]checker.Queue{
					"parent": {LimitMiB: 1000}, "child": {Parent: "parent"}, "serving": {NeverEvict: true, ModelLimit: checker.ModelLimit{Model: "H100", Cards: 1}},
				},
			})
			for _, version := range c.history {
				judge.Observe(version.Name, &version.Pod)
			}
			found := strings.Join(append(judge.Violations(), judge.Unsettled()...), "\n")
			if c.want == "" {
				require.Empty(t, found)
			}
			require.Contains(t, found, c.want)
		})
	}
}

func TestFindsAGrantOfACardThatWasCordonedBeforeItsPodExisted(t *testing.T) {
	judge := checker.New(checker.Cluster{Nodes: map[string][]string{"n": {"a", "b"}}, CardMemoryMiB: 1000, Slots: 9})
	observe := func(versions ...pod) {
		for _, version := range versions {
			judge.Observe(version.Name, &version.Pod)
		}
	}
	observe(ask("older", 1, 0))
	judge.Cordon("a")
	observe(ask("older", 1, 0).on("a"), ask("beside", 1, 0).on("b"), ask("newer", 1, 0), ask("newer", 1, 0).on("a"))
	judge.Uncordon("a")
	observe(ask("after", 1, 0).on("a"))
	require.Equal(t, []string{"newer was granted card a, which was cordoned before the pod existed"}, judge.Violations())
}

func TestFindsADeviceThatIsMissingGivenTwiceOrLeaked(t *testing.T) {
	judge := checker.New(checker.Cluster{Nodes: map[string][]string{"n": {"a"}}, CardMemoryMiB: 1000, Slots: 9, Devices: 1})
	allocate := func(name string) {
		judge.ObserveClaim(name, &resourceapi.ResourceClaim{Status: resourceapi.ResourceClaimStatus{
			Allocation:  &resourceapi.AllocationResult{Devices: resourceapi.DeviceAllocationResult{Results: []resourceapi.DeviceRequestAllocationResult{{Pool: "n", Device: "eth"}}}},
			ReservedFor: []resourceapi.ResourceClaimConsumerReference{{UID: types.UID(name)}},
		}})
	}
	claiming := func(name string) pod {
		return ask(name, 1, 0).with(func(p *corev1.Pod) { p.Spec.ResourceClaims = make([]corev1.PodResourceClaim, 1) })
	}
	judge.Observe("bare", new(claiming("bare").on("a").Pod))
	for _, name := range []string{"first", "second"} {
		allocate(name)
		judge.Observe(name, new(claiming(name).on("a").Pod))
	}
	judge.ObserveClaim("first", nil)
	allocate("pinned")
	judge.Observe("pinned", new(claiming("pinned").told("no").Pod))
	require.Regexp(t, "^bare was bound to n, but.*\nsecond was bound with the device eth.*\nfirst lost its device.*\npinned waits, and holds.*$",
		strings.Join(append(judge.Violations(), judge.Unsettled()...), "\n"))
}

func TestFindsAGangInTwoRacks(t *testing.T) {
	racks := map[string]string{"n": "x"}
	judge := checker.New(checker.Cluster{Nodes: map[string][]string{"n": {"a"}}, CardMemoryMiB: 1000, Slots: 9, Racks: racks})
	for _, name := range []string{"one", "two", "three"} {
		if name == "three" {
			racks["n"] = "y"
		}
		member := ask(name, 1, 0).ofGang(1).with(func(p *corev1.Pod) { p.Annotations["kerf.sh/topology-required"] = "rack" })
		judge.Observe(name, new(member.on("a").Pod))
	}
	require.Equal(t, []string{"three was bound in rack y, and its gang runs in x"}, judge.Violations())
}
