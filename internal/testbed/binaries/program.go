package binaries

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"time"
)

// builds holds each program's build by name. Even one with nothing to do takes about a second, so a process runs it once.
var builds sync.Map

// Program builds the Kerf program cmd/NAME, if it is not up to date, and returns its path.
func Program(name string) (string, error) {
	once, _ := builds.LoadOrStore(name, sync.OnceValues(func() (string, error) { return buildProgram(name) }))
	return once.(func() (string, error))()
}

func buildProgram(name string) (string, error) {
	root, err := Root()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(root, "bin", "test", name)
	unlock, err := lock(dir)
	if err != nil {
		return "", err
	}
	defer unlock()
	path := filepath.Join(dir, name)
	cmd := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-w", "-o", path, "./cmd/"+name)
	cmd.Dir = root
	return path, run("Building "+name, cmd)
}

// Root returns the top of the repository that holds the working directory.
func Root() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "charts", "kerf", "crds")); err == nil {
			return dir, nil
		}
	}
	return "", errors.New("the working directory is not inside Kerf's repository")
}

// lock makes dir and keeps other processes out of it, as `go test` runs several packages at once.
func lock(dir string) (unlock func(), err error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	file, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	unlock = func() { _ = file.Close() }
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX); err != nil {
		unlock()
		return nil, fmt.Errorf("locking %s: %w", dir, err)
	}
	return unlock, nil
}

// run tells the user what is going on for as long as cmd takes. Its own output is shown only if it fails.
func run(doing string, cmd *exec.Cmd) error {
	fmt.Fprintf(os.Stderr, "%s...\n", doing)
	done := make(chan error)
	go func() {
		output, err := cmd.CombinedOutput()
		if err != nil {
			err = fmt.Errorf("%s: %w\n%s", cmd, err, output)
		}
		done <- err
	}()
	for start := time.Now(); ; {
		select {
		case err := <-done:
			return err
		case <-time.After(20 * time.Second):
			fmt.Fprintf(os.Stderr, "  still at it after %s\n", time.Since(start).Round(time.Second))
		}
	}
}
