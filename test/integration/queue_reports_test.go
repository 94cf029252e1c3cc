package integration

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/api/v1alpha1"
)

func (c *cluster) awaitReport(namespace string) *v1alpha1.QueueReport {
	c.t.Helper()
	report := &v1alpha1.QueueReport{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: v1alpha1.QueueReportName}}
	c.await(report, func(assert.TestingT) {})
	return report
}

func (c *cluster) awaitReserved(rooms ...v1alpha1.ReservedRoom) {
	c.t.Helper()
	report := c.awaitReport(c.namespace)
	c.await(report, func(t assert.TestingT) { assert.Equal(t, rooms, report.Status.Reserved) })
}

func TestQueueReportsFollowALateCRDAndAreNotRewrittenUnchanged(t *testing.T) {
	_, err := plane.Kubectl(t.Context(), "", "delete", "crd", "queuereports.kerf.sh")
	require.NoError(t, err)
	c := newCluster(t)
	c.node("n", cards(16))
	c.bound(c.pod("running", 16))
	c.waits(c.pod("waiting", 16), api.ReasonUnschedulable, "")
	c.eventually(func(t assert.TestingT) { assert.Contains(t, c.scheduler.Log(), "are the chart's CRDs applied?") })

	require.NoError(t, plane.InstallCRDs("../../charts/kerf/crds/kerf.sh_queuereports.yaml"))
	before := c.awaitReport(c.namespace)
	implicit := before.Status.Queues[0]
	assert.Equal(t, api.ImplicitQueuePrefix+c.namespace, implicit.Name)
	assert.Equal(t, []v1alpha1.Place{{Pod: "waiting"}}, implicit.Line.Places)
	assert.EqualValues(t, 100, implicit.Status.SharePercent)

	c.restartScheduler()
	// The second of these is written in a later pass than the successor's first.
	for range 2 {
		c.awaitReport(c.newNamespace(map[string]string{api.LabelQueue: "unused"}))
	}
	assert.Equal(t, before.ResourceVersion, c.awaitReport(c.namespace).ResourceVersion)
}
