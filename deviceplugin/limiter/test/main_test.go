//go:build linux

// These tests run real processes under bin/libkerf.so, against the stand-in driver. No card is involved.
package limiter_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/kerf-sh/kerf/internal/gpu"
	"github.com/kerf-sh/kerf/internal/gpu/nvidia"
)

const repository = "../../.."

// A build is the limiter, the stand-in and the test programs, all compiled one way.
type build struct {
	name, flags, dir string
	// runtime must be loaded before the limiter.
	runtime string
}

func (b *build) path(name string) string { return filepath.Join(b.dir, name) }

var (
	plain     = &build{name: "plain", flags: "-O2"}
	sanitized = &build{name: "sanitized", flags: "-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all", runtime: "libasan.so"}

	// cardsDir holds the stand-in's cards, and nvml is the product's own view of them.
	cardsDir string
	nvml     gpu.Driver
)

func TestMain(m *testing.M) {
	scratch, err := os.MkdirTemp("", "kerf-limiter-")
	if err == nil {
		defer os.RemoveAll(scratch)
		err = setUp(scratch)
	}
	if err != nil {
		panic(err)
	}
	m.Run()
}

func setUp(scratch string) (err error) {
	var builds sync.WaitGroup
	var plainErr, sanitizedErr error
	builds.Go(func() { plainErr = plain.compile() })
	builds.Go(func() { sanitizedErr = sanitized.compile() })
	builds.Wait()

	cardsDir = scratch
	libraries := filepath.Join(scratch, "usr/lib")
	library, readErr := os.ReadFile(plain.path("standin/libnvidia-ml.so.1"))
	if err := errors.Join(plainErr, sanitizedErr, readErr,
		os.Setenv("STANDIN_CUDA_DIR", cardsDir),
		os.MkdirAll(libraries, 0o755),
		os.WriteFile(filepath.Join(libraries, "libnvidia-ml.so.1"), library, 0o755),
	); err != nil {
		return err
	}
	nvml, err = nvidia.Open(scratch)
	return err
}

func (b *build) compile() (err error) {
	out := filepath.Join("bin/limiter-test", b.name)
	if b.dir, err = filepath.Abs(filepath.Join(repository, out)); err != nil {
		return err
	}
	output, err := exec.Command("make", "-s", "-C", repository, "limiter-fixtures", "LIMITER_OUT="+out, "LIMITER_CFLAGS="+b.flags).CombinedOutput()
	if err != nil {
		return fmt.Errorf("the %s build: %w\n%s", b.name, err, output)
	}
	if b.runtime != "" {
		output, err = exec.Command("cc", "-print-file-name="+b.runtime).Output()
		b.runtime = string(output[:max(len(output)-1, 0)])
	}
	return err
}

// onEachBuild runs the test plain, and under AddressSanitizer and UndefinedBehaviorSanitizer.
func onEachBuild(t *testing.T, test func(t *testing.T, n *node)) {
	t.Parallel()
	for _, b := range []*build{plain, sanitized} {
		t.Run(b.name, func(t *testing.T) { test(t, newNode(t, b)) })
	}
}
