//go:build e2e

package e2e

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kerf-sh/kerf/internal/testbed/nvml"
)

func TestTheSharedDashboardShowsATenantWhatTheMonitorMeasures(t *testing.T) {
	restoreLater(t)
	upgrade(t, "dashboard.enabled=true", "dashboard.path=/gpus")
	own, other, cards := newSpace(t), newSpace(t), usualCards()
	cards[0].Processes = []nvml.Process{
		{PID: hostPID(t, own.start(pod("mine", app("main", "8Gi"), onCard(0)))[0]), MemoryMiB: 3072},
		{PID: hostPID(t, other.start(pod("theirs", app("main", "4Gi"), onCard(0)))[0]), MemoryMiB: 1024},
	}
	setCards(t, cards)
	kubectl(t, "", "create", "rolebinding", "viewer", "-n", own.name, "--clusterrole=kerf-tenant-reader", "--serviceaccount="+own.name+":default")
	token := strings.TrimSpace(kubectl(t, "", "create", "token", "default", "-n", own.name))
	service := kubectl(t, "", "get", "service", "kerf-dashboard", "-n", kerfNamespace, "-o=jsonpath={.spec.clusterIP}")

	get := func(t require.TestingT, token string) (int, string) {
		request, err := http.NewRequest(http.MethodGet, "http://"+service+"/gpus/overview.json", nil)
		require.NoError(t, err)
		request.Header.Set("Authorization", "Bearer "+token)
		response, err := (&http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: 30 * time.Second}).Do(request)
		require.NoError(t, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		return response.StatusCode, string(body)
	}
	eventually(t, func(c *assert.CollectT) {
		_, overview := get(c, token)
		require.Regexp(c, `"pod":"mine",[^{]*"granted":{"memoryMiB":8192,[^{]*"used":{"memoryMiB":3072,`, overview)
		require.Regexp(c, `"pod":"",[^{]*"granted":{"memoryMiB":4096,[^{]*"used":{"memoryMiB":1024,`, overview)
		require.NotRegexp(c, "theirs|"+other.name, overview)
	})
	status, _ := get(t, "unknown")
	assert.Equal(t, http.StatusUnauthorized, status)
}
