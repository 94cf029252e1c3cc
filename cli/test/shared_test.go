package test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/yaml"

	"github.com/kerf-sh/kerf/internal/testbed/controlplane"
	"github.com/kerf-sh/kerf/internal/testbed/webhook"
)

// A sharedDashboard runs with the chart's rights, and reaches the API server and the monitor through proxies that count its requests.
type sharedDashboard struct {
	team
	url    string
	client *http.Client

	mu sync.Mutex
	// requests are counted by the last word of their paths.
	requests map[string]int
}

func (s team) sharesTheDashboard(t *testing.T) {
	d := &sharedDashboard{team: s, requests: map[string]int{}}
	d.start(t)
	s.kubectl(t, "", "create rolebinding viewers -n vision-dev --clusterrole=kerf-tenant-reader --group=system:serviceaccounts:vision-dev")
	s.kubectl(t, "", "create clusterrolebinding operator --clusterrole=kerf-cluster-reader --serviceaccount=default:operator")
	// This binding gives no right to pods.
	s.kubectl(t, "", "create rolebinding viewers -n default --clusterrole=system:basic-user --group=system:serviceaccounts:vision-dev")
	tenant := d.tokenOf(t, "vision-dev", "viewer")

	require.EventuallyWithT(t, func(c *assert.CollectT) {
		_, overview := d.get(c, "overview.json", tenant)
		assert.Regexp(c, `"pod":"first","queue":"vision",[^}]*},"used"`, overview)
		assert.Contains(c, overview, `"pod":"","granted":{"memoryMiB":2048`)
		assert.NotRegexp(c, `neighbour|\bdefault\b`, overview)
		_, answer := d.get(c, "why.json?namespace=vision-dev&subject=second", tenant)
		assert.Contains(c, answer, "limited to 8 GiB")
		_, viewer := d.get(c, "viewer.json", tenant)
		assert.JSONEq(c, `{"name":"system:serviceaccount:vision-dev:viewer","namespace":"vision-dev","choices":["vision-dev"]}`, viewer)
	}, patience, pause)
	operator := d.tokenOf(t, "default", "operator")
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		_, everything := d.get(c, "overview.json", operator)
		assert.Contains(c, everything, "neighbour")
		assert.NotContains(c, everything, "may not", "the chart's account lacks a right")
	}, patience, pause)
	for _, c := range []struct {
		route, token string
		status       int
	}{
		{"", "", 401}, {"overview.json", "made-up", 401}, {"overview.json", d.tokenOf(t, "default", "nobody"), 403},
		{"namespaces/default/overview.json", tenant, 403}, {"namespaces/vision-dev/", tenant, 200},
	} {
		status, body := d.get(t, c.route, c.token)
		assert.Equal(t, c.status, status, "%s: %s", c.route, body)
	}

	for _, viewers := range []int{1, 50} {
		d.watchedBy(t, viewers)
	}
}

// watchedBy has so many new users load the page and refresh it, and counts what the API server is asked.
func (d *sharedDashboard) watchedBy(t *testing.T, viewers int) {
	var tokens []string
	for i := range viewers {
		tokens = append(tokens, d.tokenOf(t, "vision-dev", fmt.Sprintf("viewer-%d-of-%d", i, viewers)))
	}
	d.takeCounts()
	start := time.Now()
	var tabs sync.WaitGroup
	for _, token := range tokens {
		tabs.Go(func() {
			for _, route := range []string{"", "viewer.json", "overview.json", "why.json?namespace=vision-dev&subject=second", "overview.json", "overview.json"} {
				status, body := d.get(t, route, token)
				assert.Equal(t, http.StatusOK, status, body)
			}
		})
	}
	tabs.Wait()
	counts, elapsed := d.takeCounts(), time.Since(start)
	t.Logf("%d viewers, in %s: %v", viewers, elapsed, counts)

	// Each user is asked about all namespaces, and the two in which it is bound. An answer stands for a minute.
	minutes := 1 + int(elapsed/time.Minute)
	assert.GreaterOrEqual(t, counts["tokenreviews"], viewers)
	assert.LessOrEqual(t, counts["tokenreviews"], minutes*viewers)
	assert.LessOrEqual(t, counts["subjectaccessreviews"], minutes*viewers*3)
	for _, read := range []string{"version", "usage"} {
		assert.LessOrEqual(t, counts[read], 2+int(elapsed/(2*time.Second)), "%s follows the viewers, and not the clock", read)
	}
	for _, counted := range []string{"tokenreviews", "subjectaccessreviews", "version", "usage"} {
		delete(counts, counted)
	}
	assert.Empty(t, counts, "viewers set off reads")
}

func (d *sharedDashboard) takeCounts() (counts map[string]int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	counts, d.requests = d.requests, map[string]int{}
	return counts
}

func (d *sharedDashboard) start(t *testing.T) {
	objects, err := webhook.Render(t.Context(), "dashboard.enabled=true")
	require.NoError(t, err)
	var roles []string
	for _, object := range objects {
		if object.GetName() == "kerf-dashboard" && strings.Contains(object.GetKind(), "Role") {
			manifest, err := yaml.Marshal(object)
			require.NoError(t, err)
			roles = append(roles, string(manifest))
		}
	}
	d.kubectl(t, strings.Join(roles, "---\n"), "apply -f-")
	account := rest.CopyConfig(d.Config)
	account.Impersonate.UserName = "system:serviceaccount:" + webhook.Namespace + ":kerf-dashboard"
	d.kubectl(t, "", "auth can-i create tokenreviews --as "+account.Impersonate.UserName)

	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	require.NoError(t, err)
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(dir+"/tls.crt", certificate, 0o600))
	require.NoError(t, os.WriteFile(dir+"/tls.key", key, 0o600))
	d.client, err = rest.HTTPClientFor(&rest.Config{TLSClientConfig: rest.TLSClientConfig{CAData: certificate}})
	require.NoError(t, err)

	process, err := controlplane.StartCommand(filepath.Join(dir, "log"), newShell(t).command(fmt.Sprintf(
		"dashboard --shared --address 127.0.0.1:0 --base-path /gpus --server %s --monitor-url %s --tls-cert-file %[3]s/tls.crt --tls-private-key-file %[3]s/tls.key",
		d.countingProxy(t, account), d.countingProxy(t, &rest.Config{Host: d.MonitorURL}), dir)))
	require.NoError(t, err)
	t.Cleanup(process.Stop)
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		address := regexp.MustCompile(`is at (\S+) `).FindStringSubmatch(process.Log())
		require.NotNil(c, address, process.Log())
		d.url = address[1]
	}, patience, pause)
}

func (d *sharedDashboard) countingProxy(t *testing.T, config *rest.Config) string {
	target, err := url.Parse(config.Host)
	require.NoError(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport, err = rest.TransportFor(config)
	require.NoError(t, err)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		d.mu.Lock()
		d.requests[path.Base(r.URL.Path)]++
		d.mu.Unlock()
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func (d *sharedDashboard) tokenOf(t *testing.T, namespace, name string) string {
	accounts := d.Client.CoreV1().ServiceAccounts(namespace)
	_, err := accounts.Create(t.Context(), &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
	require.NoError(t, err)
	token, err := accounts.CreateToken(t.Context(), name, &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	require.NoError(t, err)
	return token.Status.Token
}

// get gives the status 0 for no answer, so that any goroutine may call it.
func (d *sharedDashboard) get(t assert.TestingT, route, token string) (int, string) {
	request, _ := http.NewRequest(http.MethodGet, d.url+route, nil)
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := d.client.Do(request)
	if !assert.NoError(t, err) {
		return 0, ""
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	assert.NoError(t, err)
	return response.StatusCode, string(body)
}
