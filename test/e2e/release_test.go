//go:build e2e

package e2e

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/kerf-sh/kerf/internal/limiter"
)

// A release is a folder that holds a chart, an image, and the image's programs. mk/e2e.mk makes them.
type release struct {
	dir string
	tag string // of the image; empty for the chart's own
}

var (
	thisRelease   = release{root, ""}
	nextRelease   = release{root + "/bin/releases/next", "next"}
	formerRelease = release{root + "/bin/releases/former", "former"}
)

func (r release) chart() string { return r.dir + "/charts/kerf" }

func (r release) image() string { return r.dir + "/dist/kerf-image.tar" }

func (r release) version(t *testing.T, program string) string {
	output, err := exec.Command(r.dir+"/bin/"+program, "--version").CombinedOutput()
	require.NoError(t, err, "%s", output)
	return string(output)
}

// requireRunning checks that each of Kerf's pods reports the release's version, and not the other's.
func requireRunning(t *testing.T, r, other release) {
	t.Helper()
	for _, component := range []string{"scheduler", "device-plugin", "monitor"} {
		program := "kerf-" + component
		for _, pod := range kerfPods(t, component) {
			version, err := cluster.Exec(containerID(&pod), program, "--version")
			require.NoError(t, err, version)
			require.Equal(t, r.version(t, program), version)
			require.NotEqual(t, other.version(t, program), version)
		}
	}
}

// requireLimiterOf checks that the limiter in the pod's container is the release's.
func requireLimiterOf(t *testing.T, r release, pod *corev1.Pod) {
	t.Helper()
	digest := func(path string) string {
		library, err := os.ReadFile(path + "/libkerf.so")
		require.NoError(t, err)
		return fmt.Sprintf("%x", sha256.Sum256(library))
	}
	require.Equal(t, digest(r.dir+"/bin"), digest(fmt.Sprintf("/proc/%d/root%s", hostPID(t, pod), limiter.MountPoint)), pod.Name)
}

// installAfresh replaces the installation, and its CRDs, by the release.
func installAfresh(t *testing.T, r release) {
	require.NoError(t, helm("uninstall", "kerf"))
	kubectl(t, "", "delete", "crd", "--ignore-not-found", "nodetypes.kerf.sh", "idlereports.kerf.sh", "podgroups.kerf.sh", "queuereports.kerf.sh", "queues.kerf.sh")
	require.NoError(t, install(r.chart(), "image.tag="+r.tag))
}

// upgradeTo takes the manual's steps.
func upgradeTo(t *testing.T, r release) {
	crds, err := run("helm", "", "show", "crds", r.chart())
	require.NoError(t, err)
	kubectl(t, crds, "apply", "--server-side", "--force-conflicts", "-f", "-")
	require.NoError(t, helm("upgrade", "kerf", r.chart(), "--reset-then-reuse-values", "--set", "image.tag="+r.tag, "--set", cutsOnDemand))
	awaitKerf(t)
}
