package test

import (
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWithNoClusterEachCommandSaysSoInALine(t *testing.T) {
	server := func(handler http.HandlerFunc) string {
		server := httptest.NewServer(handler)
		t.Cleanup(server.Close)
		return " --server " + server.URL
	}
	kerf := newShell(t)
	for flags, want := range map[string]string{
		"":                      "kerf: no cluster is chosen",
		" --context absent":     `context "absent" does not exist`,
		" --kubeconfig /absent": "kerf: cannot read the kubeconfig",
		server(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }):                "kerf: cannot reach the cluster at",
		server(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }): "does not accept your credentials",
	} {
		for _, command := range []string{"top", "why p", "doctor", "cordon n 0", "drain n 0", "dashboard --address 127.0.0.1:0"} {
			got := kerf.run(t, command+flags)
			assert.Equal(t, 1, got.status, command+flags)
			assert.Contains(t, got.stderr, want)
			assert.Equal(t, 1, strings.Count(got.stdout+got.stderr, "\n"), got)
		}
	}
}

func TestVersionAndCompletionNeedNoCluster(t *testing.T) {
	kerf := newShell(t)
	version := decode[map[string]string](t, kerf, "version")["version"]
	assert.NotEmpty(t, version)
	assert.Equal(t, "kerf version "+version+"\n", kerf.run(t, "--version").stdout)
	assert.Contains(t, kerf.run(t, "completion bash").stdout, "__start_kerf")
	assert.Contains(t, kerf.linkedAs(t, "kubectl-kerf").run(t, "top --help").stdout, "kubectl kerf top")
	assert.Contains(t, kerf.linkedAs(t, "kubectl_complete-kerf").run(t, "top pods --sort-by idle-m").stdout, "idle-memory\n")
}

func TestBadUsageIsRefusedBeforeAnyClusterIsAsked(t *testing.T) {
	kerf := newShell(t)
	for line, want := range map[string]string{
		"top -o jsno": `did you mean "json"`, "top nodes": `unknown command "nodes"`, "top pods --sort-by size": `unknown order "size"`,
		"why": "name one pod or group", "dashboard --address 0.0.0.0:0": "not a loopback address",
		"drain n": "name a node and its cards", "drain n 0 --timeout=-1s": "must not be negative",
		"usage --context prod": "--context is for reaching a cluster", "usage -n team": "no Prometheus is chosen",
	} {
		got := kerf.run(t, line)
		assert.Equal(t, 1, got.status, line)
		assert.Contains(t, got.stderr, want, line)
	}
}

// The command has to build as a static binary for any system.
func TestTheCommandNeedsNeitherCgoNorKubernetesItself(t *testing.T) {
	const heavy = `{{if not .Standard}}{{if or .CgoFiles (eq .Module.Path "k8s.io/kubernetes")}}{{.ImportPath}}{{end}}{{end}}`
	packages, err := exec.Command("go", "list", "-deps", "-f", heavy, "../../cmd/kerf").Output()
	require.NoError(t, err)
	assert.Empty(t, string(packages))
}
