package convert_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kerf-sh/kerf/cli/internal/convert"
	"github.com/kerf-sh/kerf/internal/compat"
)

func run(text string) (string, []convert.Note, error) {
	converted, notes, err := convert.Files(compat.Options{Dialects: compat.Dialects()}, convert.File{Name: "in.yaml", Text: []byte(text)})
	return string(converted), notes, err
}

const hamiPod = `# Serves the model.
apiVersion: v1
kind: Pod
metadata:
  name: server
  annotations:
    hami.io/gpu-scheduler-policy: spread
spec:
  containers:
  - name: main
    resources:
      limits:
        cpu: 1 # For the loader.
        nvidia.com/gpumem: 4096
`

const kerfPod = `# Serves the model.
apiVersion: v1
kind: Pod
metadata:
  name: server
  annotations:
    kerf.sh/policy: idle-first
spec:
  schedulerName: kerf
  containers:
  - name: main
    resources:
      limits:
        cpu: 1 # For the loader.
        kerf.sh/vgpu-memory: 4Gi
        kerf.sh/vgpu-number: 1
`

func TestCommentsAndOrderSurviveHoweverTheFileWasSaved(t *testing.T) {
	for _, text := range []string{hamiPod, "\ufeff" + hamiPod, "---\n" + hamiPod + "---\n", strings.ReplaceAll(hamiPod, "\n", "\r\n"), kerfPod} {
		converted, notes, err := run(text)
		require.NoError(t, err)
		assert.Equal(t, kerfPod, strings.ReplaceAll(converted, "\n\n", "\n"))
		assert.Empty(t, notes)
	}
}

func TestAListFromKubectlBecomesQueues(t *testing.T) {
	converted, notes, err := run(`{"apiVersion": "v1", "kind": "List", "items": [
{"apiVersion": "scheduling.volcano.sh/v1beta1", "kind": "Queue", "metadata": {"name": "root"}},
{"apiVersion": "scheduling.volcano.sh/v1beta1", "kind": "Queue", "metadata": {"name": "no", "uid": "1"},
 "spec": {"parent": "root", "dequeueStrategy": "fifo"}, "status": {"state": "Closed"}}]}`)
	require.NoError(t, err)
	assert.Equal(t, "apiVersion: kerf.sh/v1alpha1\nkind: Queue\nmetadata:\n  name: \"no\"\nspec:\n  weight: 1\n  limit:\n    pods: \"0\"\n  reclaimable: true\n  reclaimableFor: Guarantee\n", converted)
	require.Len(t, notes, 3)
	assert.Equal(t, "in.yaml:3: Queue no", notes[1].Where)
	assert.Contains(t, notes[1].Text, "spec.dequeueStrategy")
	assert.Contains(t, notes[2].Text, "Closed")
}

func TestALabelStaysWhileASelectorNeedsIt(t *testing.T) {
	const member = "{apiVersion: v1, kind: Pod, metadata: {labels: {scheduling.x-k8s.io/pod-group: a}}, spec: {containers: []}}\n"
	alone, _, err := run(member)
	require.NoError(t, err)
	assert.NotContains(t, alone, "x-k8s.io")
	selected, _, err := run(member + "---\n{apiVersion: v1, kind: Service, spec: {selector: {scheduling.x-k8s.io/pod-group: a}}}")
	require.NoError(t, err)
	assert.Equal(t, 2, strings.Count(selected, "scheduling.x-k8s.io/pod-group"))
	assert.Contains(t, selected, "kerf.sh/pod-group: a")
}

func TestANamespacesQueueBecomesItsLabel(t *testing.T) {
	converted, _, err := run("{apiVersion: v1, kind: Namespace, metadata: {name: a, annotations: {scheduling.volcano.sh/queue-name: q}}}")
	require.NoError(t, err)
	assert.YAMLEq(t, "{apiVersion: v1, kind: Namespace, metadata: {name: a, labels: {kerf.sh/queue: q}}}", converted)
}

func TestAnObjectThatCannotBeConvertedIsLeftAsItWasAndNamed(t *testing.T) {
	const group = "apiVersion: scheduling.volcano.sh/v1beta1\nkind: PodGroup\nmetadata:\n  name: a\nspec:\n  minMember: 2\n"
	for text, want := range map[string]string{
		strings.Replace(hamiPod, "hami.io/gpu-scheduler-policy: spread", "nvidia.com/vgpu-mode: mps", 1): "nvidia.com/vgpu-mode",
		strings.Replace(group, "PodGroup", "podgroup", 1):                                                `did you mean "PodGroup"`,
		strings.Replace(group, "name: a", "name: Équipe", 1):                                             "metadata.name",
		strings.Replace(group, ": 2", `: "2"`, 1):                                                        "minMember must be a whole number, with no quotes",
	} {
		converted, notes, err := run(text)
		require.NoError(t, err)
		assert.Equal(t, text, converted)
		require.Len(t, notes, 1)
		assert.True(t, notes[0].Refused)
		assert.Contains(t, notes[0].Text, want)
	}
}

func TestWhatStaysInAnotherProjectsWordsGetsANote(t *testing.T) {
	for text, want := range map[string]string{
		"{apiVersion: sparkoperator.k8s.io/v1beta2, kind: SparkApplication, spec: {batchScheduler: volcano}}":            "batchScheduler stays",
		"{apiVersion: flow.volcano.sh/v1alpha1, kind: JobTemplate, spec: {schedulerName: volcano, minAvailable: 2}}":     "still needs Volcano's controller",
		"{apiVersion: v1, kind: Pod, metadata: {annotations: {gpu-memory: '2000'}}, spec: {containers: [{name: main}]}}": "ask for kerf.sh/vgpu-memory",
	} {
		_, notes, err := run(text)
		require.NoError(t, err)
		require.Len(t, notes, 1, text)
		assert.Contains(t, notes[0].Text, want)
	}
}

func TestInputThatIsNotManifestsSaysWhy(t *testing.T) {
	for text, want := range map[string]string{
		"":                                      "no manifests",
		strings.Repeat("#", convert.MaxBytes+1): "larger than 8 MiB",
		"name: a":                               "line 1: a manifest needs apiVersion and kind",
		"- a":                                   "not a manifest",
		"a: &a [*a]":                            "contains itself",
		hamiPod + "kind: Pod":                   "already defined",
		"```yaml\n" + hamiPod + "```":           "remove the ``` lines",
		"metadata:\n\tname: a":                  "not tabs",
		"apiVersion:\u00a0v1\nkind: Pod\n":      "no-break space",
	} {
		_, _, err := run(text)
		assert.ErrorContains(t, err, "in.yaml: ")
		assert.ErrorContains(t, err, want)
	}
}

func TestAnAbsurdAmountIsRefusedBeforeItIsParsed(t *testing.T) {
	_, _, err := run(strings.Replace(hamiPod, "4096", `"1e-999999999"`, 1))
	require.ErrorContains(t, err, `line 14: "1e-999999999" is out of range`)

	_, notes, err := run(`{apiVersion: v1, kind: ConfigMap, metadata: {name: yunikorn-configs},
  data: {queues.yaml: 'partitions: [{queues: [{name: a, resources: {max: {memory: "1e-999999999"}}}]}]'}}`)
	require.NoError(t, err)
	require.Len(t, notes, 1)
	assert.Contains(t, notes[0].Text, "is out of range")

	_, _, err = run(strings.Replace(hamiPod, "name: server", `labels: {commit: "12e3456"}`, 1))
	assert.NoError(t, err)
}

func TestAGroupInADialectThatWasNotChosenStays(t *testing.T) {
	file := convert.File{Text: []byte(hamiPod + "  schedulingGroup: {podGroupName: a}\n")}
	converted, _, err := convert.Files(compat.Options{Dialects: []compat.Dialect{compat.HAMi}}, file)
	require.NoError(t, err)
	assert.Contains(t, string(converted), "kerf.sh/vgpu-memory")
	assert.Contains(t, string(converted), "podGroupName: a")
}

func FuzzFiles(f *testing.F) {
	f.Add(hamiPod)
	f.Add("{apiVersion: a/v1, kind: A, x: &t {spec: {schedulerName: volcano, containers: [null]}}, y: {<<: *t}}")
	f.Add("{apiVersion: v1, kind: ConfigMap, metadata: {name: yunikorn-configs}, data: {queues.yaml: 'partitions: [{queues: [{name: a}]}]'}}")
	f.Add("{apiVersion: scheduling.volcano.sh/v1, kind: Queue, metadata: {name: a}, spec: {capability: {volcano.sh/vgpu-memory: 100}}}")
	f.Fuzz(func(t *testing.T, text string) {
		converted, _, err := run(text)
		if err != nil || converted == "" {
			return
		}
		_, _, err = run(converted)
		require.NoError(t, err, "the output cannot be read back:\n%s", converted)
	})
}
