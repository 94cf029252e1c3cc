package compat_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/yaml"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/compat"
)

const (
	volcanoCard = "volcano.sh/vgpu-number: 1"
	hamiCard    = "nvidia.com/gpu: 1"
)

func all() compat.Options {
	return compat.Options{Dialects: compat.Dialects()}
}

func parseFlags(args ...string) (compat.Options, error) {
	var options compat.Options
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	options.AddFlags(flags)
	return options, flags.Parse(args)
}

func withFlags(t *testing.T, args ...string) compat.Options {
	options, err := parseFlags(args...)
	require.NoError(t, err)
	return options
}

// pod takes the insides of YAML's braces.
func pod(t testing.TB, metadata, limits, spec string) *corev1.Pod {
	var pod corev1.Pod
	manifest := fmt.Sprintf("{metadata: {namespace: team, %s}, spec: {containers: [{name: main, resources: {limits: {%s}}}], %s}}", metadata, limits, spec)
	require.NoError(t, yaml.UnmarshalStrict([]byte(manifest), &pod))
	return &pod
}

// translate returns the warnings, and checks that a second pass, as the API server may make, changes nothing.
func translate(t *testing.T, options compat.Options, pod *corev1.Pod) string {
	t.Helper()
	result, err := options.Pod(pod, nil)
	require.NoError(t, err)
	again := pod.DeepCopy()
	second, err := options.Pod(again, nil)
	require.NoError(t, err)
	require.True(t, equality.Semantic.DeepEqual(pod, again))
	require.Subset(t, result.Warnings, second.Warnings)
	return strings.Join(result.Warnings, "\n")
}

func TestEachDialectKeepsItsOwnDefaults(t *testing.T) {
	type request = api.Request
	for _, c := range []struct {
		flag, limits string
		want         request
	}{
		{"", volcanoCard, request{Cards: 1, MemoryPercent: 100}},
		{"", "volcano.sh/vgpu-memory: 3000", request{Cards: 1, MemoryMiB: 3000}},
		{"", "volcano.sh/vgpu-number: 2, volcano.sh/vgpu-memory: 0, volcano.sh/vgpu-cores: 50", request{Cards: 2, MemoryPercent: 100, Cores: 50}},
		{"", "volcano.sh/vgpu-memory: 3000, volcano.sh/vgpu-memory-percentage: 20", request{Cards: 1, MemoryPercent: 20}},
		{"volcano-memory-factor=10", "volcano.sh/vgpu-memory: 300", request{Cards: 1, MemoryMiB: 3000}},
		{"volcano-memory-factor=10", "volcano.sh/vgpu-memory: 4Gi", request{Cards: 1, MemoryMiB: 4096}},
		{"", "volcano.sh/gpu-number: 2", request{Cards: 2, MemoryPercent: 100, Cores: 100}},
		{"hami-resource-name=number=nvidia.com/vgpu", "nvidia.com/vgpu: 2, nvidia.com/gpumem: 2000", request{Cards: 2, MemoryMiB: 2000}},
		{"", hamiCard, request{Cards: 1, MemoryPercent: 100, Cores: 100}},
		{"", "nvidia.com/gpumem: 3k", request{Cards: 1, MemoryMiB: 3000}},
		{"", "nvidia.com/gpucores: 30", request{Cards: 1, MemoryPercent: 100, Cores: 30}},
		{"", "nvidia.com/gpucores: 0", request{Cards: 1, MemoryPercent: 100}},
		{"", "nvidia.com/gpumem-percentage: 100", request{Cards: 1, MemoryPercent: 100, Cores: 100}},
		{"", "nvidia.com/gpumem-percentage: 50", request{Cards: 1, MemoryPercent: 50}},
		{"", "nvidia.com/gpumem: 3000, nvidia.com/gpumem-percentage: 20", request{Cards: 1, MemoryMiB: 3000}},
		{"", "nvidia.com/gpumem: 3000, nvidia.com/gpucores: 150", request{Cards: 1, MemoryMiB: 3000, Cores: 100}},
		{"hami-memory-factor=1024", "nvidia.com/gpumem: 4", request{Cards: 1, MemoryMiB: 4096}},
		{"hami-default-memory=2000", "nvidia.com/gpucores: 10", request{Cards: 1, MemoryMiB: 2000, Cores: 10}},
		{"hami-default-cores=20", "nvidia.com/gpumem: 3000", request{Cards: 1, MemoryMiB: 3000, Cores: 20}},
	} {
		args := []string{"--compat=volcano,hami"}
		if c.flag != "" {
			args = append(args, "--compat-"+c.flag)
		}
		translated := pod(t, "", c.limits, "")
		translate(t, withFlags(t, args...), translated)
		requests, err := api.ParseRequests(translated)
		require.NoError(t, err)
		c.want.Container = "main"
		assert.Equal(t, []request{c.want}, requests, c.limits)
		assert.Equal(t, api.SchedulerName, translated.Spec.SchedulerName)
		for name := range translated.Spec.Containers[0].Resources.Limits {
			assert.Contains(t, api.Resources(), name)
		}
	}
}

func TestMarkersBecomeKerfsOwn(t *testing.T) {
	for _, c := range []struct{ metadata, limits, spec, key, want string }{
		{"annotations: {nvidia.com/use-gputype: 'NVIDIA-Tesla T4, a100'}", volcanoCard, "", api.AnnotationCardModels, "Tesla T4,a100"},
		{"annotations: {nvidia.com/use-gputype: A100, nvidia.com/nouse-gputype: PCIE}", volcanoCard, "", api.AnnotationAvoidCardModels, ""},
		{"annotations: {nvidia.com/use-gputype: A100, nvidia.com/nouse-gputype: PCIE}", hamiCard, "", api.AnnotationAvoidCardModels, "PCIE"},
		{"annotations: {volcano.sh/vgpu-use-gpuuuid: 'GPU-a,GPU-b'}", volcanoCard, "", api.AnnotationCardUUIDs, "GPU-a,GPU-b"},
		{"annotations: {nvidia.com/nouse-gpuuuid: GPU-a}", hamiCard, "", api.AnnotationAvoidCardUUIDs, "GPU-a"},
		{"annotations: {hami.io/gpu-scheduler-policy: spread}", hamiCard, "", api.AnnotationPolicy, "idle-first"},
		{"annotations: {hami.io/node-scheduler-policy: binpack}", hamiCard, "", api.AnnotationPolicy, "best-fit"},
		{"annotations: {nvidia.com/numa-bind: 'true'}", hamiCard, "", api.AnnotationPolicy, "numa-first"},
		{"annotations: {scheduling.k8s.io/group-name: job}", "", "", api.LabelPodGroup, "job"},
		{"annotations: {scheduling.volcano.sh/group-name: job}, labels: {volcano.sh/task-spec: PS}", "", "", api.LabelTaskGroup, "PS"},
		{"annotations: {scheduling.k8s.io/group-min-member: '3'}", "", "schedulerName: kube-batch", api.AnnotationMinMember, "3"},
		{"annotations: {scheduling.volcano.sh/queue-name: vision}", "", "schedulerName: volcano", api.LabelQueue, "vision"},
		{"labels: {scheduling.x-k8s.io/pod-group: job}", "", "schedulerName: scheduler-plugins-scheduler", api.LabelPodGroup, "job"},
		{"", "", "schedulingGroup: {podGroupName: job}", api.LabelPodGroup, "job"},
		{"labels: {queue: root.Research.Vision}", "", "schedulerName: yunikorn", api.LabelQueue, "research.vision"},
		{"labels: {queue: root.default}", "", "schedulerName: yunikorn", api.LabelQueue, ""},
		{"labels: {queue: celery}", hamiCard, "", api.LabelQueue, ""},
		{"labels: {spark-app-selector: app}, annotations: {yunikorn.apache.org/task-group-name: executor}", "", "", api.LabelPodGroup, "app"},
	} {
		translated := pod(t, c.metadata, c.limits, c.spec)
		translate(t, all(), translated)
		assert.Equal(t, c.want, translated.Labels[c.key]+translated.Annotations[c.key], c.metadata)
		assert.Equal(t, api.SchedulerName, translated.Spec.SchedulerName)
	}
}

func TestWhatCannotBeHonouredIsRefusedByName(t *testing.T) {
	const app = "labels: {applicationId: app}, "
	for _, c := range []struct{ metadata, limits, want string }{
		{"annotations: {volcano.sh/vgpu-mode: mps}", volcanoCard, "volcano.sh/vgpu-mode"},
		{"annotations: {nvidia.com/vgpu-mode: mps}", hamiCard, "nvidia.com/vgpu-mode"},
		{"annotations: {hami.io/gpu-scheduler-policy: binpak}", hamiCard, `did you mean "binpack"`},
		{"annotations: {nvidia.com/use-gputype: A100, kerf.sh/card-models: T4}", hamiCard, "nvidia.com/use-gputype means kerf.sh/card-models"},
		{"", volcanoCard + ", volcano.sh/vgpu-memory-percentage: 0", "volcano.sh/vgpu-memory-percentage is 0"},
		{"", volcanoCard + ", volcano.sh/vgpu-cores: 101", "volcano.sh/vgpu-cores is 101"},
		{"", "volcano.sh/gpu-memory: 1024", `did you mean "volcano.sh/vgpu-memory"`},
		{"", "nvidia.com/gpumemory: 1024", `did you mean "nvidia.com/gpumem"`},
		{"", "nvidia.com/gpumem-percentage: 101", "nvidia.com/gpumem-percentage is 101"},
		{"", "nvidia.com/gpumem: 500m", "nvidia.com/gpumem is 500m"},
		{"", "nvidia.com/gpumem: 2Ti", "under 1Ti"},
		{"", "nvidia.com/gpu: 65", "the limit is 64"},
		{"", hamiCard + ", kerf.sh/vgpu-memory: 1Gi", "both as nvidia.com/gpu and as kerf.sh/vgpu-memory"},
		{"", hamiCard + ", " + volcanoCard, "both as volcano.sh/vgpu-number and as nvidia.com/gpu"},
		{"annotations: {scheduling.k8s.io/group-name: a, scheduling.volcano.sh/group-name: b}", "", "different groups"},
		{"annotations: {scheduling.k8s.io/group-name: a}, labels: {scheduling.x-k8s.io/pod-group: b}", "", "scheduling.x-k8s.io/pod-group means"},
		{"annotations: {scheduling.k8s.io/group-min-member: two}", "", "scheduling.k8s.io/group-min-member"},
		{"annotations: {yunikorn.apache.org/task-group-name: a}", "", "needs an application id"},
		{app + "annotations: {yunikorn.apache.org/task-groups: '[{'}", "", "annotation yunikorn.apache.org/task-groups: unexpected end"},
		{app + `annotations: {yunikorn.apache.org/task-groups: '[{"name":"a","minMember":"2"}]'}`, "", "minMember must be a whole number"},
		{app + `annotations: {yunikorn.apache.org/task-groups: '[{"name":"a","minMember":2}]', yunikorn.apache.org/task-group-name: b}`, "", `unknown task group "b"`},
	} {
		refused := pod(t, c.metadata, c.limits, "")
		_, err := all().Pod(refused, nil)
		assert.ErrorContains(t, err, c.want)
		assert.True(t, equality.Semantic.DeepEqual(pod(t, c.metadata, c.limits, ""), refused), "a refused pod was changed")
	}
}

func TestNoSettingIsDroppedInSilence(t *testing.T) {
	for _, c := range []struct{ metadata, limits, want string }{
		{"", hamiCard + ", nvidia.com/priority: 0", "nvidia.com/priority is not honoured"},
		{"", "volcano.sh/vgpu-cores: 30", "gets no card, as under Volcano"},
		{"annotations: {volcano.sh/vgpu-podgroup-policy: spread}", volcanoCard, "volcano.sh/vgpu-podgroup-policy is not honoured"},
		{"labels: {volcano.sh/preemptable: 'false'}", volcanoCard, "only within its Queue's guarantee"},
		{"labels: {volcano.sh/preemptable: maybe}", volcanoCard, "volcano.sh/preemptable is not honoured"},
		{"annotations: {hami.io/gpu-scheduler-policy: 'binpack,mutex'}", hamiCard, "mutex is not honoured"},
		{"annotations: {hami.io/gpu-scheduler-policy: spread, hami.io/node-scheduler-policy: binpack}", hamiCard, "node-scheduler-policy: binpack is not honoured"},
		{"annotations: {hami.io/gpu-schedular-policy: spread}", hamiCard, "hami.io/gpu-schedular-policy is not honoured"},
		{"annotations: {scheduling.k8s.io/group-name: 'job '}", "", "scheduling.k8s.io/group-name has stray spaces"},
		{"labels: {yunikorn.apache.org/queue: root.a, queue: root.b}", "", `label queue ("root.b") conflicts`},
	} {
		assert.Contains(t, translate(t, all(), pod(t, c.metadata, c.limits, "")), c.want)
	}
}

func TestTheOtherLimitersVariablesAreCarriedOverOrNamed(t *testing.T) {
	translated := pod(t, "", hamiCard, "")
	translated.Spec.Containers[0].Env = []corev1.EnvVar{{Name: "GPU_CORE_UTILIZATION_POLICY", Value: "force"}, {Name: "CUDA_DISABLE_CONTROL", Value: "true"}}
	assert.Contains(t, translate(t, all(), translated), "CUDA_DISABLE_CONTROL is not honoured")
	assert.Equal(t, "true", translated.Annotations[api.AnnotationStrictCores])
}

func TestPodsThatAreNotOursAreLeftAlone(t *testing.T) {
	for name, c := range map[string]struct {
		options compat.Options
		pod     *corev1.Pod
	}{
		"all dialects off":        {compat.Options{}, pod(t, "", hamiCard, "")},
		"another namespace":       {withFlags(t, "--compat=hami", "--compat-namespaces=hami=a,b"), pod(t, "", hamiCard, "")},
		"a third scheduler":       {all(), pod(t, "", hamiCard, "schedulerName: koord-scheduler")},
		"a scheduler that is off": {withFlags(t, "--compat=hami"), pod(t, "", hamiCard, "schedulerName: volcano")},
		"opted out":               {all(), pod(t, "labels: {hami.io/webhook: ignore}", hamiCard, "")},
		"no card":                 {all(), pod(t, "labels: {applicationId: a}", "nvidia.com/gpu: 0, nvidia.com/mig-1g.5gb: 0", "")},
	} {
		before := c.pod.DeepCopy()
		assert.Empty(t, translate(t, c.options, c.pod), name)
		assert.Equal(t, before, c.pod, name)
	}
}

func TestWithNoWebhookOnlyWhatTheKubeletNeverSeesCanBeTranslated(t *testing.T) {
	const member = "annotations: {scheduling.k8s.io/group-name: job}"
	waiting := pod(t, member, "cpu: 1", "schedulerName: volcano")
	translated, err := all().Translate(waiting)
	require.NoError(t, err)
	assert.Equal(t, "job", translated.Labels[api.LabelPodGroup])
	assert.Empty(t, waiting.Labels, "the cached pod was changed")

	_, err = all().Translate(pod(t, member, volcanoCard, "schedulerName: volcano"))
	assert.ErrorContains(t, err, "volcano.sh/vgpu-number, which only the admission webhook can rename")

	translated, err = all().Translate(pod(t, member, volcanoCard, "schedulerName: default-scheduler"))
	require.NoError(t, err)
	assert.Nil(t, translated, "kube-scheduler will place it")
}

func TestBadFlagsAreRefused(t *testing.T) {
	for arg, want := range map[string]string{
		"--compat=volcano,hamy":                `did you mean "hami"`,
		"--compat-namespaces=team":             "write it like",
		"--compat-namespaces=hami=a,volcano=b": "repeat the flag",
		"--compat-volcano-memory-factor=0":     "from 1 to",
	} {
		_, err := parseFlags(arg)
		assert.ErrorContains(t, err, want)
	}
}

func FuzzPod(f *testing.F) {
	f.Add(true, "scheduling.volcano.sh/group-min-member", " 3")
	f.Add(true, "scheduling.k8s.io/group-name", "Job_1")
	f.Add(false, "nvidia.com/use-gputype", "NVIDIA-A100, ,NVIDIA-")
	f.Add(false, "hami.io/gpu-scheduler-policy", "binpack,mutex")
	f.Add(false, "nvidia.com/numa-bind", "yes")
	f.Add(false, "yunikorn.apache.org/queue", "root..A")
	f.Fuzz(func(t *testing.T, volcano bool, key, value string) {
		card := hamiCard
		if volcano {
			card = volcanoCard
		}
		written := pod(t, "", card, "")
		written.Annotations = map[string]string{key: value}
		translated := written.DeepCopy()
		if _, err := all().Pod(translated, nil); err != nil {
			require.True(t, equality.Semantic.DeepEqual(written, translated), "a refused pod is left as it was")
			return
		}
		require.Equal(t, api.SchedulerName, translated.Spec.SchedulerName)
		translate(t, all(), translated)
	})
}

func TestAFloodOfForeignSettingsGetsAShortAnswer(t *testing.T) {
	flooded := pod(t, "", hamiCard, "")
	flooded.ObjectMeta = *gangPod(`[{"name":"a","minMember":1}]`, strings.Repeat("x ", 1000))
	flooded.Labels = map[string]string{"applicationId": "app"}
	for i := range 1000 {
		flooded.Labels[fmt.Sprint("hami.io/", i)] = ""
	}
	result, err := all().Pod(flooded, nil)
	require.NoError(t, err)
	require.Less(t, len(result.Warnings), 50)
	assert.Contains(t, result.Warnings[len(result.Warnings)-1], "more warnings")

	_, err = all().Pod(pod(t, "annotations: {hami.io/gpu-scheduler-policy: '"+strings.Repeat("x,", 1000)+"'}", hamiCard, ""), nil)
	require.ErrorContains(t, err, `unknown policy "x"`)
	assert.Less(t, strings.Count(err.Error(), "\n"), 50)
}

func TestEachDialectCanAskThatAPodNotBePreempted(t *testing.T) {
	for metadata, scheduler := range map[string]string{
		"labels: {volcano.sh/preemptable: 'false'}":                    "volcano",
		"labels: {kai.scheduler/preemptibility: non-preemptible}":      "kai-scheduler",
		"annotations: {yunikorn.apache.org/allow-preemption: 'False'}": "yunikorn",
	} {
		marked := pod(t, metadata, "cpu: 1", "schedulerName: "+scheduler)
		assert.True(t, all().NonPreemptible(marked), metadata)
		assert.False(t, compat.Options{}.NonPreemptible(marked), metadata)
		translate(t, all(), marked)
		assert.Equal(t, "false", marked.Annotations[api.AnnotationPreemptible], metadata)
	}
}
