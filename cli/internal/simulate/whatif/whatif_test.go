package whatif

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/kerf-sh/kerf/cli/internal/cluster"
	"github.com/kerf-sh/kerf/cli/internal/clustertest"
	"github.com/kerf-sh/kerf/cli/internal/output"
)

func podSpec(limits, more string) string {
	return fmt.Sprintf("{containers: [{name: main, resources: {limits: {%s}}}], %s}", limits, more)
}

func pod(limits, more string) string {
	return "apiVersion: v1\nkind: Pod\nmetadata: {name: p}\nspec: " + podSpec(limits, more) + "\n---\n"
}

func job(marks string, count int) string {
	return fmt.Sprintf("apiVersion: batch/v1\nkind: Job\nmetadata: {name: j, annotations: {%s}}\nspec: {parallelism: %d, template: {spec: %s}}\n---\n",
		marks, count, podSpec("kerf.sh/vgpu-memory: 16Gi", ""))
}

// scene has room for three shares of 16 GiB on "a", and a card each on a tainted and a cordoned node.
func scene() *cluster.Snapshot {
	c := clustertest.New()
	c.Node("a", 40, 40)
	c.Node("cordoned", 80).Spec.Unschedulable = true
	c.Node("tainted", 80).Spec.Taints = []corev1.Taint{
		{Key: "mine", Effect: corev1.TaintEffectNoSchedule}, {Key: "nvidia.com/gpu", Value: "present", Effect: corev1.TaintEffectNoSchedule},
	}
	c.Pod("running", "vgpu-memory=20Gi").On("a", 0)
	c.Pod("finished", "vgpu-memory=40Gi").On("a", 1).Status.Phase = corev1.PodFailed
	return c.Snapshot()
}

func ask(t *testing.T, snapshot *cluster.Snapshot, replicas int, manifests string) (*Answer, error) {
	question := Question{Namespace: "team", Replicas: replicas}
	if err := question.Read("f.yaml", strings.NewReader(manifests)); err != nil {
		return nil, err
	}
	return question.Ask(t.Context(), snapshot, "best-fit")
}

const (
	smallQueue = "apiVersion: kerf.sh/v1alpha1\nkind: Queue\nmetadata: {name: q}\nspec: {limit: {kerf.sh/vgpu-memory: 20Gi}}\n---\n"
	groupOf4   = "apiVersion: kerf.sh/v1alpha1\nkind: PodGroup\nmetadata: {name: g}\nspec: {minMember: 4}\n---\n"
)

func utf16(text string) string {
	encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
	return encoded
}

func TestAnswers(t *testing.T) {
	for name, c := range map[string]struct{ manifests, want string }{
		"all fit":                  {job("", 3), `Job team/j +3 of 3 +a\n\nYes: 3 pods would fit now`},
		"some fit":                 {job("", 5), `(?s)3 of 5.*needs 16 GiB.*cordoned.*No: 2 of 5 pods would wait`},
		"a gang is all or none":    {job("kerf.sh/min-member: '4'", 4), `(?s)0 of 4.*3 of 4 members fit`},
		"a new PodGroup":           {groupOf4 + job("kerf.sh/pod-group: g", 4), `(?s)0 of 4.*3 of 4 members fit`},
		"a new queue's limit":      {smallQueue + job("kerf.sh/queue: q", 3), `(?s)1 of 3.*limit`},
		"a queue that is absent":   {job("kerf.sh/queue: q", 1), `(?s)0 of 1.*does not exist`},
		"a taint":                  {pod("kerf.sh/vgpu-memory: 60Gi", ""), `has the taint mine:NoSchedule`},
		"a toleration":             {pod("kerf.sh/vgpu-memory: 60Gi", "tolerations: [{key: mine, operator: Exists}]"), `1 of 1 +tainted`},
		"a node selector":          {pod("", "nodeSelector: {pool: none}"), `3 nodes are not selected`},
		"a limit is a request":     {pod("cpu: 100", ""), `too little free CPU`},
		"nobody is evicted":        {pod("kerf.sh/vgpu-number: 2", "priorityClassName: high"), `needs 2 whole cards`},
		"what cannot be judged":    {pod("", "volumes: [{name: v, persistentVolumeClaim: {claimName: c}}]"), `Note: Pod team/p has persistent volumes`},
		"another project's words":  {pod("volcano.sh/vgpu-number: 1", ""), `Note: Pod team/p is in another project's words, .*kerf convert`},
		"KAI's fraction":           {"{apiVersion: v1, kind: Pod, metadata: {name: p, annotations: {gpu-fraction: '0.5'}}, spec: {containers: [{name: a}]}}", `Note: Pod team/p: KAI's annotation gpu-fraction gets no card`},
		"as PowerShell saves it":   {utf16(smallQueue + job("kerf.sh/queue: q", 3)), `(?s)1 of 3.*limit`},
		"other kinds, and in JSON": {`{"apiVersion":"v1","kind":"List","items":[{"apiVersion":"v1","kind":"Service"}]}` + "\n---\n" + pod("", ""), `kind Service \(v1\) are left out`},
	} {
		answer, err := ask(t, scene(), 0, c.manifests)
		require.NoError(t, err, name)
		var text output.Text
		answer.Describe(&text)
		assert.Regexp(t, c.want, text.String(), name)
	}
}

func TestReplicasAskHowManyWouldFit(t *testing.T) {
	answer, err := ask(t, scene(), 4, pod("kerf.sh/vgpu-memory: 20Gi", ""))
	require.NoError(t, err)
	assert.False(t, answer.Fits)
	assert.Equal(t, []Outcome{{Workload: "Pod team/p", Pod: "p-0", Node: "a", Cards: []int{0}}, {Workload: "Pod team/p", Pod: "p-1", Node: "a", Cards: []int{1}}}, answer.Pods[:2])
	assert.EqualValues(t, "Unschedulable", answer.Pods[3].Reason)
}

func TestACopyOfARunningPodIsNotTiedToItsNode(t *testing.T) {
	copied := strings.Replace(pod("kerf.sh/vgpu-memory: 20Gi", "nodeName: cordoned"), "name: p", "name: p, uid: old", 1)
	answer, err := ask(t, scene(), 3, copied)
	require.NoError(t, err)
	assert.True(t, answer.Fits, answer)
}

func TestAPodTakenOverFromVolcanoIsSizedByItsNodesFactor(t *testing.T) {
	c := clustertest.New()
	c.Node("n", 40)
	old := c.Pod("old", "").Annotate("volcano.sh/vgpu-ids-new", clustertest.UUID("n", 0)+",NVIDIA,3072,20:")
	old.Spec.NodeName, old.Spec.Containers[0].Resources.Limits["volcano.sh/vgpu-number"] = "n", resource.MustParse("1")
	plugin := c.Pod("plugin", "").Label("app.kubernetes.io/name", "kerf").Label("app.kubernetes.io/component", "device-plugin")
	plugin.Spec.NodeName, plugin.Spec.Containers[0].Args = "n", []string{"--compat-volcano-memory-factor=10"}
	answer, err := ask(t, c.Snapshot(), 0, job("", 1))
	require.NoError(t, err)
	assert.Contains(t, answer.Pods[0].Message, "the most free is 10 GiB")
}

func TestTheSchedulersRestrictionsAreHeeded(t *testing.T) {
	urgent, urgentGroup := pod("", "priorityClassName: high"), strings.Replace(groupOf4, "minMember: 4", "minMember: 1, priorityClassName: high", 1)
	for _, each := range []struct{ args, manifests, want string }{
		{"--implicit-queues=false", job("", 1), `(?s)requires a queue.*No: 1 of 1`},
		{"--implicit-queues=false", smallQueue + job("kerf.sh/queue: q", 1), `\n\nYes`},
		{"--implicit-queues=false --implicit-queues", job("", 1), `\n\nYes`},
		{"--restrict-tenants", urgent, `Note: .* may refuse Pod team/p .* PriorityClass high`},
		{"--restrict-tenants", urgentGroup + job("kerf.sh/pod-group: g", 1), `Note: .* may refuse Job team/j .* PriorityClass high`},
		{"--restrict-tenants", job("", 1), `\n\nYes`},
		{"--implicit-queues=true", urgent, `\n\nYes`},
	} {
		c := clustertest.New()
		c.Node("n", 40)
		c.Scheduler(strings.Fields(each.args)...)
		answer, err := ask(t, c.Snapshot(), 0, each.manifests)
		require.NoError(t, err)
		var text output.Text
		answer.Describe(&text)
		assert.Regexp(t, each.want, text.String(), each.args)
	}
}

func TestAQuestionThatCannotBeAnsweredSaysWhy(t *testing.T) {
	lonelyMember := strings.Replace(pod("", ""), "name: p", "name: p, annotations: {kerf.sh/min-member: '2'}", 1)
	for manifests, want := range map[string]string{
		"":                                       "there are no pods to try",
		"apiVersion: batch/v1\nkind: CronJob":    "objects of the kind CronJob (batch/v1) are left out",
		lonelyMember:                             "needs the label kerf.sh/pod-group, or a controller",
		"name,cpu_milli\n":                       "f.yaml, document 1: it is not a Kubernetes object",
		smallQueue + pod("", "nodeSelecter: {}"): `document 2: json: unknown field "nodeSelecter"`,
		pod("kerf.sh/vgpu-cores: 101", ""):       `Pod team/p: container "main": kerf.sh/vgpu-cores is 101`,
		job("", MaxPods+1):                       "must have 0 to 20000",
		strings.Repeat("#", MaxBytes+1):          "larger than 8 MiB",
	} {
		_, err := ask(t, scene(), 0, manifests)
		assert.ErrorContains(t, err, want)
	}
	partial := scene()
	partial.Gaps = []cluster.Gap{{Part: cluster.Pods, Message: "you may not list pods"}}
	_, err := ask(t, partial, 0, job("", 1))
	assert.ErrorContains(t, err, "cannot be known: you may not list pods")
}

func FuzzAsk(f *testing.F) {
	f.Add(smallQueue + groupOf4 + job("kerf.sh/queue: q, kerf.sh/pod-group: g", 4))
	f.Add(pod("kerf.sh/vgpu-memory-percentage: 50, cpu: 1", "nodeName: a"))
	snapshot := scene()
	f.Fuzz(func(t *testing.T, manifests string) {
		if answer, err := ask(t, snapshot, 0, manifests); err == nil {
			for _, pod := range answer.Pods {
				require.True(t, (pod.Node == "") != (pod.Message == ""), "%+v", pod)
			}
		}
	})
}

func TestACordonedCardHasNoRoom(t *testing.T) {
	snapshot := scene()
	snapshot.Nodes[0].Annotations["kerf.sh/cordoned-cards"] = "1"
	answer, err := ask(t, snapshot, 2, pod("kerf.sh/vgpu-memory: 16Gi", ""))
	require.NoError(t, err)
	assert.Equal(t, []int{0}, answer.Pods[0].Cards)
	assert.Contains(t, answer.Pods[1].Message, "1 card is cordoned")
}
