package chart

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

func (in installation) testIdleReportPolicy(t *testing.T) {
	const reports = "/apis/kerf.sh/v1alpha1/idlereports"
	on := func(component, node string) kubernetes.Interface {
		return in.as(rest.ImpersonationConfig{UserName: account(component), Extra: map[string][]string{"authentication.kubernetes.io/node-name": {node}}})
	}
	put := func(client kubernetes.Interface, node string) error {
		return client.CoreV1().RESTClient().Patch(types.ApplyPatchType).AbsPath(reports, node).Param("fieldManager", "test").Body(fmt.Appendf(nil,
			`{"apiVersion":"kerf.sh/v1alpha1","kind":"IdleReport","metadata":{"name":%q},"measuredAt":"2001-09-09T01:46:40Z","validSeconds":1,"pods":[]}`, node)).
			Do(t.Context()).Error()
	}
	remove := func(client kubernetes.Interface, node string) error {
		return client.CoreV1().RESTClient().Delete().AbsPath(reports, node).Do(t.Context()).Error()
	}
	const refusal = "only on the node on which it runs"
	monitor := on("monitor", "own")

	require.NoError(t, put(in.admin, "other"))
	awaitRefusal(t, refusal, func() error { return put(monitor, "other") })
	require.ErrorContains(t, put(monitor, "new"), refusal)
	require.ErrorContains(t, remove(monitor, "other"), refusal)
	require.ErrorContains(t, put(in.as(rest.ImpersonationConfig{UserName: account("monitor")}), "own"), refusal)
	for _, component := range []string{"device-plugin", "scheduler"} {
		require.ErrorContains(t, put(on(component, "own"), "own"), "cannot patch", component)
	}
	require.NoError(t, put(monitor, "own"))
	require.NoError(t, put(monitor, "own"))
	require.NoError(t, on("scheduler", "own").CoreV1().RESTClient().Get().AbsPath(reports).Do(t.Context()).Error())
	require.NoError(t, remove(monitor, "own"))
}
