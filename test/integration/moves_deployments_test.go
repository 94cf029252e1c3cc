package integration

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kerf-sh/kerf/internal/testbed/controlplane"
	"github.com/kerf-sh/kerf/internal/testbed/simcluster"
)

// web has a replica on each of two cards, and a budget that lets neither go.
const web = `
{apiVersion: kerf.sh/v1alpha1, kind: Queue, metadata: {name: services}}
---
{apiVersion: kerf.sh/v1alpha1, kind: Queue, metadata: {name: web}, spec: {parent: services}}
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web}, spec: {minAvailable: 2, selector: {matchLabels: {app: web}}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, labels: {kerf.sh/queue: web}}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}, annotations: {kerf.sh/policy: worst-fit}}
    spec: {containers: [{name: main, image: any, resources: {limits: {kerf.sh/vgpu-memory: 3Gi}}}]}
`

const wholeCard = `{apiVersion: v1, kind: Pod, metadata: {name: large}, spec: {containers: [{name: main, image: any, resources: {limits: {kerf.sh/vgpu-number: 1}}}]}}`

const cache = `
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: cache, annotations: {kerf.sh/movable: "true"}}
spec:
  selector: {matchLabels: {app: cache}}
  template:
    metadata: {labels: {app: cache}, annotations: {kerf.sh/policy: worst-fit}}
    spec: {containers: [{name: main, image: any, resources: {limits: {kerf.sh/vgpu-memory: 1Gi}}}]}
`

func TestRealWorkloadsAreMovedForAJobAndToEmptyANode(t *testing.T) {
	kerfProgram, err := controlplane.Program("kerf")
	require.NoError(t, err)
	c := simcluster.ForTest(t, simcluster.Options{
		Nodes: []simcluster.Node{{Name: "a", Cards: "1xT4"}, {Name: "b", Cards: "1xT4"}}, ControllerManager: true,
		SchedulerFlags: []string{"--consolidate-after=1s", "--empty-nodes-below=10"},
	})
	kubectl := func(input, args string) string {
		output, err := c.Kubectl(t.Context(), "---\n"+input, strings.Fields(args)...)
		require.NoError(t, err)
		return output
	}
	kerf := func(args string) string {
		output, err := exec.CommandContext(t.Context(), kerfProgram, append(strings.Fields(args), "--kubeconfig", c.Kubeconfig)...).CombinedOutput()
		require.NoError(t, err, string(output))
		return string(output)
	}
	await := func(args, pattern string) {
		t.Helper()
		require.EventuallyWithT(t, func(collect *assert.CollectT) {
			output, _ := c.Kubectl(t.Context(), "", strings.Fields(args)...)
			assert.Regexp(collect, pattern, output)
		}, 3*time.Minute, 500*time.Millisecond)
	}
	const places = `get pods -o jsonpath={range.items[*]}{.metadata.name}={.spec.nodeName},{.status.phase};{end}`

	kubectl(web, "apply -f -")
	await("get pdb web -o jsonpath={.status.currentHealthy}", "2")
	kubectl(wholeCard, "apply -f -")
	await("get pod large -o yaml", "Unschedulable")
	require.Regexp(t, `kubectl annotate pod -n default web-\S+ kerf.sh/movable=true`, kerf("why large"))

	kubectl("", `patch queue.kerf.sh services --type=merge -p {"spec":{"movable":true}}`)
	await("get pod large -o json", "a disruption budget protects pods that could be moved for it")
	require.Contains(t, kerf("why large"), "Moving 1 movable pod would make room")
	require.Contains(t, kerf("simulate moves"), "No pod would be moved")

	kubectl("", `patch pdb web --type=merge -p {"spec":{"minAvailable":1}}`)
	await(places, `^large=a,Running;(web-\S+=b,Running;){2}$|^large=b,Running;(web-\S+=a,Running;){2}$`)
	freed := kubectl("", "get pod large -o jsonpath={.spec.nodeName}")

	kubectl("", "delete pod large")
	kubectl(cache, "apply -f -")
	await("get events -o json", fmt.Sprintf("moved to empty %s; room on", freed))
	await(places, `^cache-0=a,Running;(web-\S+=a,Running;){2}$|^cache-0=b,Running;(web-\S+=b,Running;){2}$`)
	kubectl("", "scale deployment web --replicas=3")
	await(places, `^([^;]+=a,Running;){4}$|^([^;]+=b,Running;){4}$`)
}
