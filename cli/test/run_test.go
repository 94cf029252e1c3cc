package test

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kerf-sh/kerf/cli/internal/doctor"
	"github.com/kerf-sh/kerf/internal/testbed/controlplane"
)

const patience, pause = 2 * time.Minute, 200 * time.Millisecond

// A shell runs the command with nothing of the tester's own environment.
type shell struct {
	path string
	env  []string
}

type result struct {
	stdout, stderr string
	status         int
}

func newShell(t *testing.T, env ...string) shell {
	path, err := controlplane.Program("kerf")
	require.NoError(t, err)
	// With no kubeconfig, client-go guesses at a server. This makes its guess one that is the test's own.
	guess := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the command guessed at a cluster") }))
	t.Cleanup(guess.Close)
	home := t.TempDir()
	return shell{path, append([]string{"HOME=" + home, "KUBECONFIG=" + filepath.Join(home, "none"), "KUBERNETES_MASTER=" + guess.URL}, env...)}
}

// linkedAs returns a shell that calls the command by another name.
func (s shell) linkedAs(t *testing.T, name string) shell {
	link := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.Symlink(s.path, link))
	return shell{link, s.env}
}

func (s shell) command(line string) *exec.Cmd {
	command := exec.Command(s.path, strings.Fields(line)...)
	command.Env = s.env
	return command
}

func (s shell) run(t require.TestingT, line string) result {
	var stdout, stderr strings.Builder
	command := s.command(line)
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Run(); err != nil {
		_, exited := errors.AsType[*exec.ExitError](err)
		require.True(t, exited, err)
	}
	return result{stdout.String(), stderr.String(), command.ProcessState.ExitCode()}
}

func decode[T any](t require.TestingT, s shell, line string) (value T) {
	got := s.run(t, line+" -o json")
	require.NoError(t, json.Unmarshal([]byte(got.stdout), &value), got)
	return value
}

// diagnoses returns, by check, "status: message" of each of the doctor's findings.
func (s shell) diagnoses(t require.TestingT, flags string) map[string]string {
	found := map[string]string{}
	for _, finding := range decode[doctor.Report](t, s, "doctor "+flags).Findings {
		found[finding.Check] += string(finding.Status) + ": " + finding.Message + "\n"
	}
	return found
}
