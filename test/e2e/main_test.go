//go:build e2e

package e2e

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/testbed/nvml"
	"github.com/kerf-sh/kerf/test/e2e/internal/node"
	"github.com/kerf-sh/kerf/test/internal/image"
)

const (
	root       = "../.."
	driverRoot = "/var/lib/standin-driver"

	reservedMiB = 512
	largeMiB    = 40960 // what tenants can have of each card but the last
	smallMiB    = 16384
)

var (
	logsDir = root + "/bin/e2e-logs"

	cluster *node.Node
	client  kubernetes.Interface
	driver  *nvml.StandIn
)

var withNVIDIA = flag.Bool("nvidia", false, "run the tests of NVIDIA's own software, each of which isolates a cluster of its own")

// usualCards is what the node has whenever no test is running.
func usualCards() []nvml.Card {
	cards := nvml.Cards(10, "NVIDIA A100-SXM4-40GB", largeMiB+reservedMiB)
	cards[9].Model, cards[9].MemoryMiB = "Tesla T4", smallMiB+reservedMiB
	for i := range cards {
		cards[i].ReservedMiB = reservedMiB
	}
	return cards
}

func TestMain(m *testing.M) {
	flag.Parse()
	code := 1
	if err := setUp(); err != nil {
		fmt.Fprintln(os.Stderr, err)
	} else {
		code = m.Run()
	}
	if code != 0 && cluster != nil {
		saveLogs("cluster", cluster.Dir+"/*.log")
		saveLogs("pods", "/var/log/pods/*")
		fmt.Fprintln(os.Stderr, "The logs are in bin/e2e-logs.")
	}
	os.Exit(code) // The cluster ends with its namespaces.
}

func setUp() (err error) {
	if *withNVIDIA {
		return nil
	}
	if err := startCluster(node.Options{}); err != nil {
		return err
	}
	if driver, err = nvml.Install(driverRoot); err != nil {
		return err
	}
	err = errors.Join(driver.MakeDeviceNodes(api.MaxCards), driver.Set(usualCards()...), showCapabilities(), importTenantImage())
	if err != nil {
		return err
	}
	return install(thisRelease.chart())
}

// startCluster starts a cluster that has Kerf's image.
func startCluster(options node.Options) (err error) {
	if cluster, err = node.Start(context.Background(), options); err != nil {
		return err
	}
	client = kubernetes.NewForConfigOrDie(cluster.Config)
	return errors.Join(os.RemoveAll(logsDir), cluster.Import(thisRelease.image()))
}

// importTenantImage loads the image of the tests' pods, which has a CUDA program with its stand-in driver.
func importTenantImage() error {
	return importImage(node.SandboxImage, nil, image.Files{
		"/bin/cuda-probe": root + "/bin/standin/cuda-probe", "/bin/libcuda.so.1": root + "/bin/standin/libcuda.so.1",
	})
}

// importImage loads an image of a shell, the C library and the files.
func importImage(tag string, env []string, files image.Files) error {
	shell := image.Files{"/bin/sh": "/bin/sh", "/bin/sleep": "/bin/sleep", "/bin/env": "/usr/bin/env"}
	libraries, err := image.Libraries(slices.Collect(maps.Values(shell))...)
	if err != nil {
		return err
	}
	config := v1.Config{Env: append(env, "PATH=/bin:/usr/bin"), Cmd: []string{"/bin/sleep", "infinity"}}
	built, err := image.Build(config, libraries, shell, files)
	if err != nil {
		return err
	}
	archive := filepath.Join(cluster.Dir, "image.tar")
	if err := image.Save(built, tag, archive); err != nil {
		return err
	}
	return cluster.Import(archive)
}

// saveLogs copies what matches the pattern out of the namespaces, as far as it can.
func saveLogs(name, pattern string) {
	dir := filepath.Join(logsDir, name)
	matches, _ := filepath.Glob(pattern)
	_ = os.MkdirAll(dir, 0o755)
	_ = exec.Command("cp", append([]string{"-r", "-t", dir}, matches...)...).Run()
}
