// Package nvml installs a stand-in for NVIDIA's libnvidia-ml.so.1, so that tests run the real go-nvml path
// with no GPU. The library answers each call from a file that the test rewrites.
//
// A process stays bound to the first NVML that it loads, so tests that open the driver
// in their own process must share one StandIn.
package nvml

import (
	"cmp"
	"embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
)

//go:embed csrc
var sources embed.FS

// A StandIn is an installed library. Until Set is called, it says that the driver is not loaded.
type StandIn struct {
	// Root is the driver root to give to a program, and Library the path of the library under it.
	Root, Library string
	// Release is the driver's, from the next Set on. If it is empty, a recent one is reported.
	Release string

	// cards is nil until a card with MIG has been set.
	cards     atomic.Pointer[[]Card]
	afterCall atomic.Pointer[func(name string)]
}

// Install compiles the library into root/usr/lib64. Like most releases, it lacks the functions for memory limits.
func Install(root string) (*StandIn, error) { return install(root) }

// InstallWithMemoryLimits is Install for a library of release 615 or later.
func InstallWithMemoryLimits(root string) (*StandIn, error) { return install(root, "-DMEMORY_LIMITS") }

func install(root string, defines ...string) (*StandIn, error) {
	standIn := &StandIn{Root: root, Library: filepath.Join(root, "usr", "lib64", "libnvidia-ml.so.1")}
	if err := os.MkdirAll(filepath.Dir(standIn.Library), 0o755); err != nil {
		return nil, err
	}
	work, err := os.MkdirTemp("", "standin-nvml")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(work) }()
	if err := os.CopyFS(work, sources); err != nil {
		return nil, err
	}
	files, err := filepath.Glob(filepath.Join(work, "csrc", "*.c"))
	if err != nil {
		return nil, err
	}
	flags := []string{"-shared", "-fPIC", "-fvisibility=hidden", "-Wall", "-Wextra", "-Werror", "-o", standIn.Library}
	if output, err := exec.Command("cc", slices.Concat(flags, defines, files, []string{"-ldl"})...).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("compiling the stand-in NVML: %w\n%s", err, output)
	}
	return standIn, nil
}

// Set replaces the cards in one step, and loads the driver if it was not loaded.
func (s *StandIn) Set(cards ...Card) error {
	hasMIG := slices.ContainsFunc(cards, func(card Card) bool { return card.MIG != nil })
	if hasMIG && s.cards.Swap(new(slices.Clone(cards))) == nil {
		if err := s.serveMIG(); err != nil {
			return err
		}
	}
	var text strings.Builder
	fmt.Fprintln(&text, "release", cmp.Or(s.Release, "580.95.05"))
	for _, card := range cards {
		card.write(&text)
	}
	return s.replace(text.String())
}

// Unload makes every call say that the driver is not loaded.
func (s *StandIn) Unload() error { return os.RemoveAll(s.conf()) }

// Mismatch makes every call say that the kernel module is of another release.
func (s *StandIn) Mismatch() error { return s.replace("mismatch\n") }

func (s *StandIn) conf() string { return filepath.Join(filepath.Dir(s.Library), "cards.conf") }

func (s *StandIn) replace(text string) error {
	if err := os.WriteFile(s.conf()+".new", []byte(text), 0o644); err != nil {
		return err
	}
	return os.Rename(s.conf()+".new", s.conf())
}
