package compat_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/testbed/user"
)

// otherScheduler keeps the webhook from translating a pod.
const otherScheduler = "schedulerName: another"

// tenant returns someone who may do anything to the team's pods, once the API server has loaded the role and the policy.
func (m team) tenant() *user.User {
	m.Make("{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: pods}, rules: [{apiGroups: [''], resources: [pods], verbs: ['*']}]}")
	m.Make(`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, roleRef: {kind: Role, name: pods}, subjects: [{kind: User, name: tenant}]}`)
	config := rest.CopyConfig(cluster)
	config.Impersonate.UserName = "tenant"
	asTenant, err := client.New(config, client.Options{Scheme: user.Scheme()})
	require.NoError(m.t, err)
	tenant := user.In(m.t, cluster, metav1.ObjectMeta{Name: m.Namespace})
	tenant.Client = asTenant
	m.Eventually(func(c *assert.CollectT) {
		_, err := tenant.Submit(user.Pod("", "nvidia.com/gpu: 1", otherScheduler+", nodeName: "+m.Namespace), client.DryRunAll)
		assert.ErrorContains(c, err, "cannot set spec.nodeName")
	})
	return tenant
}

func TestATenantCannotClaimCardsOrCloseANodeInForeignWords(t *testing.T) {
	m := newTeam(t)
	tenant, here := m.tenant(), otherScheduler+", nodeName: "+m.Namespace
	record := fmt.Sprintf("'%s,NVIDIA,%d,100:'", m.card(0), cardMiB)
	for _, metadata := range []string{"", "annotations: {volcano.sh/vgpu-ids-new: " + record + ", hami.io/vgpu-devices-allocated: " + record + "}"} {
		for _, limits := range []string{"volcano.sh/vgpu-number: 1", "volcano.sh/vgpu-memory: 1", "nvidia.com/gpu: 1"} {
			_, err := tenant.Submit(user.Pod(metadata, limits, here))
			assert.ErrorContains(t, err, "cannot set spec.nodeName", limits)
			_, err = tenant.Submit(user.Pod(metadata, "", here+", initContainers: [{name: init, image: none, resources: {limits: {"+limits+"}}}]"))
			assert.ErrorContains(t, err, "cannot set spec.nodeName", limits)
			tenant.Make(user.Pod(metadata, limits, otherScheduler))
		}
		// These hold no device, so they are let in and count for nothing.
		for _, limits := range []string{"", "cpu: 1", "nvidia.com/gpu: 0", "nvidia.com/gpumem: 1", "volcano.sh/vgpu-memory: 0"} {
			tenant.Make(user.Pod(metadata, limits, here))
		}
	}
	m.awaitGrant(m.pod("", "kerf.sh/vgpu-number: 2", "").Name)
}

func TestATenantCannotShrinkOrRemoveARunningPodsRecord(t *testing.T) {
	m := newTeam(t)
	tenant := m.tenant()
	// This record was shrunk before Kerf came.
	running := m.pod("annotations: {hami.io/vgpu-devices-allocated: '"+m.card(0)+",NVIDIA,1,0:;'}",
		"nvidia.com/gpu: 1, nvidia.com/gpumem: 12000", otherScheduler+", nodeName: "+m.Namespace)
	for _, value := range []string{"null", "garbled", "'" + m.card(1) + ",NVIDIA,1,0:;'"} {
		err := tenant.Change(running, "metadata: {annotations: {hami.io/vgpu-devices-allocated: "+value+"}}")
		assert.ErrorContains(t, err, "only someone who may update nodes")
	}
	waiting := m.pod("annotations: {kerf.sh/card-uuids: "+m.card(0)+"}", "kerf.sh/vgpu-memory: 6000", "")
	m.awaitReason(waiting.Name, api.ReasonUnschedulable, "the most free is 4384 MiB")
}

func TestATenantCannotUseUpAnothersQueueThroughAForeignGang(t *testing.T) {
	m := newTeam(t)
	outsider := team{user.New(t, cluster), t}
	m.Make(fmt.Sprintf("{apiVersion: kerf.sh/v1alpha1, kind: Queue, metadata: {name: %s}, spec: {limit: {cpu: 1}, namespaces: [%[1]s]}}", m.Namespace))
	inQueue := "labels: {kerf.sh/queue: " + m.Namespace + "}"
	outsider.tenant().Make(user.Pod(inQueue+", annotations: {scheduling.k8s.io/group-name: any}", "cpu: 1", "nodeName: "+m.Namespace))
	m.awaitGrant(m.pod(inQueue, "cpu: 1", "").Name)
}
