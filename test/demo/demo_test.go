package main

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kerf-sh/kerf/internal/testbed/controlplane"
)

// beDemo makes the test binary run as the demo, which saves linking it a second time.
const beDemo = "KERF_TEST_BE_DEMO"

func TestMain(m *testing.M) {
	if os.Getenv(beDemo) != "" {
		main()
		return
	}
	os.Exit(m.Run())
}

func TestTheDemoPlacesTheExamplesAndItsCommandsWorkAsPrinted(t *testing.T) {
	command := exec.Command(os.Args[0])
	command.Env = append(os.Environ(), beDemo+"=1")
	demo, err := controlplane.StartCommand(filepath.Join(t.TempDir(), "log"), command)
	require.NoError(t, err)
	defer demo.Stop()
	awaitLine(t, demo, "Ctrl-C ends the demo.")
	printed := demo.Log()

	assert.Regexp(t, `default/hello +main +gpu-\d +\d +.* 4 GiB +0\n`, printed)
	assert.Len(t, matches(`vision/finetune +main +gpu-1 +(\d)`, printed), 2)
	assert.Len(t, matches(`speech/acoustic-\S+ +main +(gpu-\d)`, printed), 4)
	servers := matches(`vision/resnet-ps-\S+ +main +(gpu-\d)`, printed)
	require.Len(t, servers, 2)
	assert.NotEqual(t, servers[0], servers[1], "the parameter servers are spread")
	assert.Regexp(t, `vision/etl-driver +main +gpu-\d`, printed)
	assert.Len(t, matches(`default/isolated-\S+ +main +gpu-6 .* 1g.10gb at slice (\d)`, printed), 3)
	assert.Equal(t, []string{"Unschedulable"}, matches(`large-model waits \((\w+)\)`, printed))
	assert.Equal(t, []string{"QueueLimit"}, matches(`one-too-many waits \((\w+)\)`, printed))
	assert.Len(t, matches(`(pretrain)-\S+ waits`, printed), 4)
	assert.Len(t, matches(`( waits )`, printed), 6, "no other pod waits")

	response, err := http.Get(matches(`dashboard is at (\S+)`, printed)[0])
	require.NoError(t, err)
	assert.NoError(t, response.Body.Close())
	assert.Equal(t, http.StatusOK, response.StatusCode)

	lines := matches(`(?m)^  ((?:export|kerf|kubectl) .*)$`, printed)
	require.Greater(t, len(lines), 5)
	script := strings.Join(lines, "\n") + "\nkubectl wait pod/mine --for=condition=Ready --timeout=2m\nkubectl kerf top pods"
	shell := exec.Command("sh", "-e", "-c", script)
	shell.Env = append(os.Environ(), "HOME="+t.TempDir())
	output, err := shell.CombinedOutput()
	require.NoError(t, err, string(output))
	assert.Regexp(t, `default +mine +gpu-\d`, string(output))
	assert.Regexp(t, `pod serving/chat-\S+ evicted \(dry run\)`, string(output))
	assert.Regexp(t, `gpu-1 +2 .*\[cordoned\] chat-`, string(output))
	assert.Regexp(t, `default/thumbnails-\S+ +gpu-4 +gpu-\d .* room for pod default/large`, string(output))
	assert.NotContains(t, string(output), "Note:")

	demo.Signal(syscall.SIGINT)
	awaitLine(t, demo, "The demo has ended")
	assert.NotContains(t, demo.Log(), "context canceled")
	assert.NoDirExists(t, filepath.Dir(matches(`KUBECONFIG='([^']+)'`, printed)[0]))
}

// awaitLine allows for a first run, which has programs to fetch and build.
func awaitLine(t *testing.T, demo *controlplane.Process, line string) {
	deadline := time.Now().Add(25 * time.Minute)
	for ended := false; !strings.Contains(demo.Log(), line); {
		require.False(t, ended || time.Now().After(deadline), "no %q in:\n%s", line, demo.Log())
		select {
		case <-demo.Done():
			ended = true
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// matches returns what the pattern's first group matched, each time.
func matches(pattern, text string) []string {
	var found []string
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}
