package dashboard_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/api/v1alpha1"
	"github.com/kerf-sh/kerf/cli/internal/access"
	"github.com/kerf-sh/kerf/cli/internal/cluster"
	"github.com/kerf-sh/kerf/cli/internal/clustertest"
	"github.com/kerf-sh/kerf/cli/internal/dashboard"
	"github.com/kerf-sh/kerf/cli/internal/usage"
)

// rights stands in for the API server, with the namespaces of each token's bearer. cli/test uses a real one.
type rights map[string][]string

var users = rights{"operator": {""}, "tenant": {"team", "team-2"}, "nobody": {}}

func (r rights) Identify(token string) (*access.User, error) {
	if token == "unanswered" {
		return nil, errors.New("no answer from the secret address")
	}
	if _, known := r[token]; !known {
		return nil, nil
	}
	return &access.User{Username: token}, nil
}

func (r rights) MayListPods(user *access.User, namespace string) (bool, error) {
	return slices.Contains(r[user.Username], namespace) || slices.Contains(r[user.Username], ""), nil
}

func (r rights) Namespaces(user *access.User, most int) ([]string, error) {
	return r[user.Username][:min(most, len(r[user.Username]))], nil
}

// share returns the address of a dashboard under /gpus.
func share(t testing.TB, source dashboard.Source) string {
	listener, err := dashboard.Listen("127.0.0.1:0")
	require.NoError(t, err)
	ended := make(chan error)
	go func() { ended <- dashboard.Share(t.Context(), listener, source, users, "/gpus") }()
	t.Cleanup(func() { assert.NoError(t, <-ended) })
	return "http://" + listener.Addr().String() + "/gpus/"
}

func bearing(token string) func(*http.Request) {
	return func(r *http.Request) { r.Header.Set("Authorization", "Bearer "+token) }
}

// withNeighbour adds a namespace that is in all that the page can show. Each of its names has the word "secret".
func withNeighbour() *clustertest.Cluster {
	const theirs, told = "secret-namespace", "some room is being held for pod secret-namespace/secret-waiter; reclaimed by queue secret-queue, for group secret-gang"
	c := small()
	c.Node("east", 40)
	c.Queue("secret-queue", "research")
	c.Group("secret-gang", 2).Namespace = theirs
	pod := func(name, limits string) *clustertest.Pod {
		pod := c.Pod(name, limits).Label(api.LabelQueue, "secret-queue")
		pod.Namespace = theirs
		return pod
	}
	pod("secret-holder", "vgpu-memory=9Gi").Label(api.LabelPodGroup, "secret-gang").On("north", 0).Using(1, 0)
	pod("secret-blocker", "vgpu-memory=30Gi").On("north", 1).Using(1, 0)
	pod("secret-ungranted", "").On("north", 0).Using(1, 0)
	pod("secret-waiter", "vgpu-memory=40Gi").Told(api.ReasonPreempting, told)
	pod("secret-foreigner", "nvidia.com/gpu=1").Spec.NodeName = "east"
	c.Pod("large", "vgpu-memory=35Gi").Label(api.LabelQueue, "vision").Told(api.ReasonUnschedulable, told)
	c.Pod("typo", "vgpu-memory=1Gi").Label(api.LabelQueue, "secrot-queue").Told(api.ReasonQueueUnavailable, "")

	s := c.Snapshot()
	s.Gaps = []cluster.Gap{{Part: cluster.Usage, Message: "no real use from secret-system/secret-monitor"}}
	for namespace, names := range map[string][2]string{"team": {"large", "vision"}, theirs: {"secret-waiter", "secret-queue"}} {
		name, queue, meta := names[0], names[1], metav1.ObjectMeta{Namespace: namespace, Name: v1alpha1.QueueReportName}
		s.Namespaces = append(s.Namespaces, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}})
		s.Reports = append(s.Reports, &v1alpha1.QueueReport{ObjectMeta: meta, Status: v1alpha1.QueueReportStatus{
			DefaultQueue: queue, Queues: []v1alpha1.ReportedQueue{{Name: queue, Status: &v1alpha1.QueueStatus{}}},
			Reserved: []v1alpha1.ReservedRoom{{Pod: name, Queue: queue, Node: "north", UUID: clustertest.UUID("north", 1), MemoryMiB: 1024}},
		}})
		meta.Annotations = map[string]string{api.AnnotationLostCardSeconds: "60", api.AnnotationEvictedQueue: queue}
		s.Evictions = append(s.Evictions, &corev1.Event{ObjectMeta: meta, InvolvedObject: corev1.ObjectReference{Name: name + "-evicted"}, Message: told})
	}
	return c
}

// questions are all that a route might be asked about either namespace.
func questions() (all []string) {
	for _, namespace := range []string{"team", "secret-namespace", ""} {
		for _, name := range []string{"large", "typo", "trainer", "gang", "north", "vision", "secret-waiter", "secret-gang", "secret-queue"} {
			for _, kind := range []string{"pod", "queue", "node"} {
				all = append(all, url.Values{"namespace": {namespace}, "subject": {name}, "name": {name}, "kind": {kind}, "hours": {"1"}}.Encode())
			}
		}
	}
	return all
}

func TestNoRouteTellsATenantAnothersNames(t *testing.T) {
	// The figure 424242 stands for the history of anything of theirs.
	prometheus := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch query := r.FormValue("query"); {
		case strings.Contains(query, `namespace="secret`) || strings.Contains(query, `queue=~"secret`):
			fmt.Fprintf(w, `{"status":"success","data":{"resultType":"matrix","result":[{"values":[[%s,"424242"]]}]}}`, r.FormValue("start"))
		default:
			http.Error(w, `{"status":"error","error":"the store in secret-monitoring is down"}`, http.StatusUnprocessableEntity)
		}
	}))
	t.Cleanup(prometheus.Close)
	source := fixed(withNeighbour())
	var err error
	source.Prometheus, err = usage.NewPrometheus(prometheus.URL, "")
	require.NoError(t, err)
	address := share(t, source)

	for _, route := range dashboard.Routes() {
		told := map[string]bool{}
		for _, question := range questions() {
			asked, _ := url.ParseQuery(question)
			for _, token := range []string{"operator", "tenant"} {
				got := ask(t, http.MethodGet, address+route+"?"+question, bearing(token))
				// An answer may repeat the name that it was asked about.
				answer := strings.ReplaceAll(fmt.Sprint(got.header, got.body), `"`+asked.Get("name")+`"`, "")
				if strings.Contains(answer, "secret") || strings.Contains(answer, "424242") {
					told[token] = true
					assert.Equal(t, "operator", token, "%s?%s: %s", route, question, answer)
				}
			}
		}
		assert.True(t, told["operator"], "%s had nothing to leak: add it to withNeighbour or questions", route)
	}

	overview := ask(t, http.MethodGet, address+"overview.json", bearing("tenant")).body
	for _, shown := range []string{
		`"pod":"trainer","queue":"vision"`, `"namespace":"","pod":"","granted":{"memoryMiB":9216`, `"name":"vision"`, `"pod":"large-evicted"`,
		`{"namespace":"team","pod":"large","queue":"vision","node":"north"`, `"closedBy":[{"namespace":"","pod":""}]`, "held for another namespace's pod",
	} {
		assert.Contains(t, overview, shown)
	}
	assert.Equal(t, overview, ask(t, http.MethodGet, address+"namespaces/team/overview.json", bearing("operator")).body)
}

func TestATextThatACardGainsIsLeftOut(t *testing.T) {
	type share struct {
		Namespace, Pod, Remark string
		Extra                  map[string]any
		MemoryMiB              int
	}
	shares := []*share{{"team", "a", "new", map[string]any{"new": 1}, 1}, {"other", "b", "new", nil, 2}}
	assert.Equal(t, []*share{{Namespace: "team", Pod: "a", MemoryMiB: 1}, {MemoryMiB: 2}}, dashboard.Anonymous(shares, "team"))
}

func TestNothingIsServedToAnUnknownCaller(t *testing.T) {
	address := share(t, fixed(withNeighbour()))
	for _, route := range append(dashboard.Routes(), "", "feed.js", "viewer.json", "namespaces/team/overview.json") {
		for _, c := range []struct {
			edit   func(*http.Request)
			status int
		}{
			{nil, 401}, {bearing("made-up"), 401}, {bearing("nobody"), 403}, {bearing("unanswered"), 503},
			{func(r *http.Request) { r.SetBasicAuth("operator", "") }, 401},
			{func(r *http.Request) { r.Header.Set("X-Forwarded-User", "operator") }, 401},
		} {
			got := ask(t, http.MethodGet, address+route, c.edit)
			assert.Equal(t, c.status, got.status, route)
			assert.NotRegexp(t, "secret|north|[<{]", got.body, route)
		}
	}
	assert.Contains(t, ask(t, http.MethodGet, address, nil).header.Get("WWW-Authenticate"), "Basic")
	assert.Equal(t, 403, ask(t, http.MethodGet, address+"namespaces/secret-namespace/overview.json", bearing("tenant")).status)
}

func TestATokenComesAsABearerAPasswordOrAProxysHeader(t *testing.T) {
	address := share(t, fixed(small()))
	for _, edit := range []func(*http.Request){
		bearing("tenant"),
		func(r *http.Request) { r.SetBasicAuth("anyone", " tenant\n") },
		func(r *http.Request) { r.Header.Set("X-Forwarded-Access-Token", "tenant") },
	} {
		assert.JSONEq(t, `{"name":"tenant","namespace":"team","choices":["team","team-2"]}`, ask(t, http.MethodGet, address+"viewer.json", edit).body)
	}
}

func TestABasePathIsAPlainPath(t *testing.T) {
	for text, want := range map[string]dashboard.BasePath{"/": "", "/gpus": "/gpus", "/a/b.c/": "/a/b.c"} {
		got, err := dashboard.ParseBasePath(text)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	for _, text := range []string{"", "gpus", "//", "/a/../b", "/{x}", "/a b"} {
		_, err := dashboard.ParseBasePath(text)
		assert.ErrorContains(t, err, "must look like", text)
	}
}

func (b browser) followsATenantBehindAProxy(t *testing.T) {
	source, replace := changing(withNeighbour())
	target, err := url.Parse(share(t, source))
	require.NoError(t, err)
	patched := make(chan bool, 1)
	proxy := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme, r.Out.URL.Host = target.Scheme, target.Host
			bearing("tenant")(r.Out)
		},
		ModifyResponse: func(r *http.Response) error {
			if strings.Contains(r.Header.Get("Content-Type"), "patch") && len(patched) == 0 {
				patched <- true
			}
			return nil
		},
	})
	t.Cleanup(proxy.Close)
	p := b.open(t, proxy.URL+"/gpus")
	assert.Contains(t, strings.Join(p.texts(".share"), " "), "trainer")

	c := withNeighbour()
	c.Pod("nouveauté", "vgpu-memory=5Gi").On("north", 1)
	replace(c)
	p.await(`[...document.querySelectorAll(".share")].some((share) => share.textContent.includes("nouveauté"))`)
	assert.Len(t, patched, 1)

	p.await(`document.querySelector("#viewer select")`)
	assert.Equal(t, []string{"team", "team-2"}, p.texts("#viewer option"))
	p.do(chromedp.Evaluate[chromedp.Void](`Object.assign(document.querySelector("#viewer select"), {value: "team-2"}).dispatchEvent(new Event("change"))`))
	require.Eventually(t, func() bool {
		shown, _ := chromedp.Run(p.ctx, chromedp.Evaluate[string](`location.pathname + document.querySelector("#viewer select").value`))
		return shown == "/gpus/namespaces/team-2/team-2"
	}, patience, 100*time.Millisecond)
}

func (b browser) keepsATokenGivenAsAPassword(t *testing.T) {
	address := share(t, fixed(withNeighbour()))
	// A headless browser shows no prompt, but keeps what a URL has in the same place.
	require.NoError(t, chromedp.Do(b.ctx, chromedp.Navigate(strings.Replace(address, "//", "//anyone:tenant@", 1)+"viewer.json")))
	p := b.open(t, address)
	assert.Contains(t, p.texts("#viewer")[0], "tenant")
	assert.NotContains(t, p.texts("body")[0], "secret")
}
