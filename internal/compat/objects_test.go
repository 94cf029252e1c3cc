package compat_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"

	"github.com/kerf-sh/kerf/internal/compat"
)

func object(t *testing.T, group, spec string) *unstructured.Unstructured {
	var foreign unstructured.Unstructured
	require.NoError(t, yaml.Unmarshal([]byte("{apiVersion: "+group+"/v1, kind: Any, metadata: {name: a}, spec: {"+spec+"}}"), &foreign))
	return &foreign
}

func assertSpec(t *testing.T, want string, spec any) {
	t.Helper()
	text, err := json.Marshal(spec)
	require.NoError(t, err)
	assert.YAMLEq(t, "{"+want+"}", string(text))
}

func TestForeignPodGroupsKeepTheirMeaning(t *testing.T) {
	for _, c := range []struct{ api, spec, want, warning string }{
		{compat.VolcanoAPI, "minMember: 3, minTaskMember: {ps: 1, worker: 2}, queue: q, priorityClassName: high",
			"minMember: 3, queue: q, priorityClassName: high, taskGroups: [{groupName: ps, minMember: 1}, {groupName: worker, minMember: 2}]", ""},
		{compat.VolcanoAPI, "minMember: 0", "minMember: 1", ""},
		{compat.VolcanoAPI, "minMember: 2, minTaskMember: {worker: 4}", "minMember: 2", "minTaskMember is ignored"},
		{compat.VolcanoAPI, "minMember: 2, subGroupPolicy: [{name: a}]", "minMember: 2", "spec.subGroupPolicy is not honoured"},
		{compat.VolcanoAPI, "minMember: 2, networkTopology: {mode: soft}", "minMember: 2", "networkTopology in soft mode is not honoured"},
		{compat.VolcanoAPI, "minMember: 1, minResources: {cpu: 2, requests.cpu: 2, pods: 2, count/pods: 2, volcano.sh/gpu-number: 2, example.com/nic: '1e1'}",
			"minMember: 1, minResources: {cpu: '2', kerf.sh/vgpu-number: '2', example.com/nic: '10'}", ""},
		{compat.CoschedulingAPI, "minMember: 1, minResources: {nvidia.com/gpu: 2, nvidia.com/gpumem: 4096, nvidia.com/priority: 1}",
			"minMember: 1, minResources: {kerf.sh/vgpu-number: '2', kerf.sh/vgpu-memory: 4Gi}", ""},
		{compat.CoschedulingAPI, "minMember: 1, minResources: {kerf.sh/vgpu-memory: 4096}", "minMember: 1, minResources: {kerf.sh/vgpu-memory: 4Gi}", ""},
		{compat.CoschedulingAPI, "minMember: 1, minResources: {cpu: 1, nvidia.com/gpu: 2, nvidia.com/gpumem-percentage: 50}",
			"minMember: 1, minResources: {cpu: '1'}", "a sum of percentages has no size"},
		{compat.CoschedulingAPI, "minMember: 2, scheduleTimeoutSeconds: 60", "minMember: 2, schedulingPolicy: {name: TryReserve, parameters: {timeoutSeconds: '60'}}", ""},
		{compat.KubernetesAPI, "schedulingPolicy: {gang: {minCount: 4}}, priorityClassName: high", "minMember: 4, priorityClassName: high", ""},
		{compat.KubernetesAPI, "schedulingPolicy: {gang: {minCount: 4}}, disruptionMode: {single: {}}", "minMember: 4", ""},
		{compat.KubernetesAPI, "schedulingPolicy: {gang: {minCount: 4}}, disruptionMode: {all: {}}", "minMember: 4", "disruptionMode is not honoured"},
		{compat.KubernetesAPI, "schedulingPolicy: {gang: {minCount: 4}}, disruptionMode: PodGroup", "minMember: 4", "disruptionMode is not honoured"},
		{compat.KubernetesAPI, "schedulingPolicy: {gang: {minCount: 4}}, schedulingConstraints: {topology: [{key: rack}]}", "minMember: 4, topology: {required: rack}", ""},
		{compat.KubernetesAPI, "schedulingPolicy: {basic: {}}, preemptionPolicy: Never", "minMember: 1, schedulingPolicy: {name: TryReserve}", ""},
	} {
		group, err := all().Group(object(t, c.api, c.spec))
		require.NoError(t, err)
		assertSpec(t, c.want, group.Spec)
		assert.Equal(t, c.warning == "", len(group.Warnings) == 0, group.Warnings)
		assert.Contains(t, strings.Join(group.Warnings, "\n"), c.warning)
	}
}

func TestAHardConstraintThatKerfLacksRefusesTheGroup(t *testing.T) {
	for spec, group := range map[string]string{
		"networkTopology: {highestTierAllowed: 1}":                     compat.VolcanoAPI,
		"schedulingConstraints: {topology: [{key: rack}, {key: row}]}": compat.KubernetesAPI,
		"resourceClaims: [{name: a}]":                                  compat.KubernetesAPI,
	} {
		_, err := all().Group(object(t, group, spec))
		field, _, _ := strings.Cut(spec, ":")
		assert.ErrorContains(t, err, "spec."+field)
	}
}

func TestAForeignGroupHasTheLimitsOfKerfsOwn(t *testing.T) {
	var roles strings.Builder
	for i := range 65 {
		fmt.Fprintf(&roles, "role-%d: 1, ", i)
	}
	for spec, want := range map[string]string{
		"minMember: 10001": "the limit is 10000", "minMember: 65, minTaskMember: {" + roles.String() + "}": "65 roles; the limit is 64",
	} {
		_, err := all().Group(object(t, compat.VolcanoAPI, spec))
		assert.ErrorContains(t, err, want)
	}
}

func TestAnAbsurdAmountIsRefusedBeforeItIsParsed(t *testing.T) {
	_, err := all().Group(object(t, compat.VolcanoAPI, "minMember: 1, minResources: {cpu: '1e-2000000000'}"))
	assert.ErrorContains(t, err, "out of range")
}

func TestAVolcanoQueuesMemoryBecomesBytes(t *testing.T) {
	options := withFlags(t, "--compat=volcano", "--compat-volcano-memory-factor=2")
	queue, err := options.Queue(object(t, compat.VolcanoAPI, `weight: 2, parent: research, priority: 5, extendClusters: [{name: far}],
		capability: {cpu: 8, volcano.sh/vgpu-memory: 1048576, nvidia.com/gpu: 1}, guarantee: {resource: {volcano.sh/vgpu-memory: 160Gi}}`))
	require.NoError(t, err)
	assertSpec(t, "weight: 2, parent: research, priority: 5, reclaimable: true, reclaimableFor: Guarantee, "+
		"limit: {cpu: '8', kerf.sh/vgpu-memory: 2Ti, nvidia.com/gpu: '1'}, guarantee: {kerf.sh/vgpu-memory: 160Gi}", queue.Spec)
	require.Len(t, queue.Warnings, 1)
	assert.Contains(t, queue.Warnings[0], "spec.extendClusters")
	assertSpec(t, "cpu: '8', nvidia.com/gpu: '1', volcano.sh/vgpu-memory: '1048576'", options.VolcanoTotals(queue.Spec.Limit))
}

func TestWhatAVolcanoQueueDeservesIsGuaranteed(t *testing.T) {
	for spec, want := range map[string]string{
		"deserved: {volcano.sh/vgpu-number: 4}":                                         "guarantee: {kerf.sh/vgpu-number: '4'}",
		"deserved: {cpu: 4, memory: 1Gi}, guarantee: {resource: {cpu: 2, memory: 2Gi}}": "guarantee: {cpu: '4', memory: 2Gi}",
		"deserved: {cpu: 4}, capability: {cpu: 3}":                                      "guarantee: {cpu: '3'}, limit: {cpu: '3'}",
	} {
		queue, err := withFlags(t, "--compat=volcano", "--compat-volcano-reclaim").Queue(object(t, compat.VolcanoAPI, spec))
		require.NoError(t, err)
		assertSpec(t, "weight: 1, reclaimable: true, "+want, queue.Spec)
		assert.Empty(t, queue.Warnings)
	}
	queue, err := all().Queue(object(t, compat.VolcanoAPI, "deserved: {cpu: -1}"))
	require.NoError(t, err)
	assert.Equal(t, []string{"spec.deserved is not honoured as a guarantee: cpu is negative"}, queue.Warnings)
}

func TestAQueueTreeInAnnotationsGetsAWarning(t *testing.T) {
	foreign := object(t, compat.VolcanoAPI, "")
	foreign.SetAnnotations(map[string]string{"volcano.sh/hierarchy": "root/eng/prod", "volcano.sh/hierarchy-weights": "1/2/8"})
	queue, err := all().Queue(foreign)
	require.NoError(t, err)
	require.Len(t, queue.Warnings, 2)
	assert.Contains(t, queue.Warnings[0], "volcano.sh/hierarchy is not honoured")
}

func TestTheTightestQuotaBindsAndTheRestAreNamed(t *testing.T) {
	var quotas []corev1.ResourceQuota
	require.NoError(t, yaml.Unmarshal([]byte(`
- {metadata: {name: loose}, spec: {hard: {limits.nvidia.com/gpumem: 8192, requests.nvidia.com/gpu: 0}}}
- {metadata: {name: tight}, spec: {hard: {limits.nvidia.com/gpumem: 4096, requests.nvidia.com/gpumem-percentage: 50}}}
- {metadata: {name: scoped}, spec: {hard: {limits.nvidia.com/gpucores: 50}, scopes: [Terminating]}}
- {metadata: {name: other}, spec: {hard: {cpu: 1}}}`), &quotas))
	queue, sources := all().QuotaQueue("team", quotas)
	assert.Equal(t, []string{"loose", "scoped", "tight"}, sources)
	assertSpec(t, "kerf.sh/vgpu-memory: 4Gi, kerf.sh/vgpu-number: '0'", queue.Spec.Limit)
	assert.Contains(t, queue.Warnings[0], "gpumem-percentage no longer binds")
	assert.Contains(t, queue.Warnings[1], "a Queue has no scopes")

	_, sources = withFlags(t, "--compat=hami", "--compat-namespaces=hami=other").QuotaQueue("team", quotas)
	assert.Empty(t, sources)
}

func gangPod(roles, parameters string) *metav1.ObjectMeta {
	return &metav1.ObjectMeta{Annotations: map[string]string{
		"yunikorn.apache.org/task-groups": roles, "yunikorn.apache.org/schedulingPolicyParameters": parameters,
	}}
}

func TestYuniKornsTimeoutsFailAHardGangAndDisbandASoftOne(t *testing.T) {
	for parameters, want := range map[string]struct {
		failAfter    int32
		disbandAfter time.Duration
		warnings     int
	}{
		"":                              {0, 15 * time.Minute, 0},
		"placeholderTimeoutInSeconds=0": {0, 15 * time.Minute, 0},
		" placeholderTimeoutInSeconds=30  gangSchedulingStyle=Hard": {30, 0, 0},
		"placeholderTimeoutInSeconds=30 gangSchedulingStyle=hard":   {0, 30 * time.Second, 1},
		"placeholderTimeoutInSeconds = 30":                          {0, 15 * time.Minute, 3},
	} {
		gang, err := compat.Options{}.YuniKornGang(gangPod(`[{"Name":"a","minmember":2,"minResource":{"cpu":1}}]`, parameters))
		require.NoError(t, err)
		assert.EqualValues(t, 2, gang.Spec.MinMember)
		assert.Equal(t, want.failAfter, gang.Spec.MaxPendingSeconds, parameters)
		assert.Equal(t, want.disbandAfter, gang.DisbandAfter, parameters)
		assert.Len(t, gang.Warnings, want.warnings, parameters)
	}
}

func TestASparkDriverDoesNotWaitForTheExecutorsThatItMakes(t *testing.T) {
	driver := pod(t, `labels: {spark-role: driver, spark-app-selector: app}, annotations: {yunikorn.apache.org/task-group-name: driver,
		yunikorn.apache.org/task-groups: '[{"name":"driver","minMember":1},{"name":"executor","minMember":3}]'}`, "", "")
	assert.Empty(t, translate(t, all(), driver))
	assert.Equal(t, "app", driver.Labels["kerf.sh/pod-group"])
	gang, err := compat.Options{}.YuniKornGang(&driver.ObjectMeta)
	require.NoError(t, err)
	assert.EqualValues(t, 1, gang.StartingWith(&driver.ObjectMeta).MinMember)
}

func TestOnlyATaskGroupWhoseRoomCanBeKeptIsNotWaitedFor(t *testing.T) {
	head := gangPod(`[{"name":"head","minMember":1},{"name":"sized","minMember":2,"minResource":{"cpu":"3"}},{"name":"unsized","minMember":4}]`, "")
	head.Annotations["yunikorn.apache.org/task-group-name"] = "head"
	gang, err := all().YuniKornGang(head)
	require.NoError(t, err)
	assert.EqualValues(t, 5, gang.StartingWith(head).MinMember)
	assertSpec(t, "cpu: '6'", gang.Spec.MinResources)
}

func TestVolcanosTiersAreNodeLabels(t *testing.T) {
	options := withFlags(t, "--compat=volcano", "--compat-volcano-tier-labels=rack,row")
	for topology, want := range map[string]string{
		"{}": "required: rack", "{mode: hard, highestTierAllowed: 2}": "required: row, preferred: rack", "{mode: soft}": "preferred: rack",
	} {
		group, err := options.Group(object(t, compat.VolcanoAPI, "minMember: 2, networkTopology: "+topology))
		require.NoError(t, err)
		assertSpec(t, want, group.Spec.Topology)
	}
	member := pod(t, "annotations: {scheduling.k8s.io/group-min-member: '2', volcano.sh/network-topology-mode: hard}", "", "")
	_, err := all().Pod(member, nil)
	assert.ErrorContains(t, err, "--compat-volcano-tier-labels")
	assert.Empty(t, translate(t, options, member))
	assert.Equal(t, "rack", member.Annotations["kerf.sh/topology-required"])
}

func TestAResourceThatLooksLikePartOfAShareIsNamed(t *testing.T) {
	renamed := pod(t, "", "nvidia.com/vgpu: 2, nvidia.com/gpumem: 2000", "")
	translate(t, all(), renamed)
	require.Len(t, compat.Unread(renamed), 1)
	assert.Contains(t, compat.Unread(renamed)[0], "nvidia.com/vgpu is no part of its share")
	assert.Empty(t, compat.Unread(pod(t, "", "nvidia.com/vgpu: 2", "")))
}

func FuzzYuniKornGang(f *testing.F) {
	f.Add(`[{"name":"a","minMember":2,"minResource":{"cpu":"1"}}]`, "placeholderTimeoutInSeconds=30 gangSchedulingStyle=Hard")
	f.Add(`[null]`, "placeholderTimeoutInSeconds=2147483647")
	f.Fuzz(func(t *testing.T, roles, parameters string) {
		gang, err := compat.Options{}.YuniKornGang(gangPod(roles, parameters))
		if err != nil {
			require.ErrorContains(t, err, "yunikorn.apache.org/task-groups")
			return
		}
		require.NoError(t, gang.Spec.Validate())
		require.NotEqual(t, gang.DisbandAfter > 0, gang.Spec.MaxPendingSeconds > 0, "a gang is Soft or Hard")
	})
}

func FuzzName(f *testing.F) {
	f.Add("job")
	f.Add("Spark_App")
	f.Add("._")
	f.Add(strings.Repeat("long-", 20) + "job")
	f.Fuzz(func(t *testing.T, foreign string) {
		if name := compat.Name(foreign); foreign != "" {
			require.Empty(t, validation.IsDNS1123Subdomain(name))
			require.Empty(t, validation.IsValidLabelValue(name))
			require.Equal(t, name, compat.Name(name))
			require.NotEqual(t, name, compat.Name(foreign+"x"))
		}
	})
}

func TestTheDialectsProtectionCarriesOver(t *testing.T) {
	const unlimited = "resources: {gpu: {limit: -1}, cpu: {limit: -1}, memory: {limit: -1}}, "
	for spec, want := range map[string]string{
		"priority: 100": "",
		"priority: 150, preemptMinRuntime: 90s, reclaimMinRuntime: 10m": ", priority: 50, minRunSeconds: 600",
	} {
		queue, err := all().Queue(object(t, compat.KAIAPI, unlimited+spec))
		require.NoError(t, err)
		assertSpec(t, "weight: 1, reclaimable: true"+want, queue.Spec)
	}
	_, err := all().Queue(object(t, compat.KAIAPI, "reclaimMinRuntime: soon"))
	assert.ErrorContains(t, err, "write a duration")

	group, err := all().Group(object(t, compat.KAIAPI, "minMember: 1, preemptibility: non-preemptible"))
	require.NoError(t, err)
	assertSpec(t, "minMember: 1, preemptible: false", group.Spec)
}
