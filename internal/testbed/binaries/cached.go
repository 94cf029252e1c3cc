package binaries

import (
	"os"
	"os/exec"
	"path/filepath"
)

// Cached returns the folder of that name in the user's cache directory. If it is not there yet, fill makes its
// contents in a folder that takes the name only once it is whole.
func Cached(name string, fill func(dir string) error) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	parent := filepath.Join(cache, "kerf", name)
	unlock, err := lock(parent)
	if err != nil {
		return "", err
	}
	defer unlock()
	whole, staging := filepath.Join(parent, "files"), filepath.Join(parent, "staging")
	if _, err := os.Stat(whole); err == nil {
		return whole, nil
	}
	if err := os.RemoveAll(staging); err != nil {
		return "", err
	}
	if err := os.Mkdir(staging, 0o755); err != nil {
		return "", err
	}
	if err := fill(staging); err != nil {
		return "", err
	}
	return whole, os.Rename(staging, whole)
}

// Conda returns a folder that holds one conda-forge package, NAME=VERSION, without those that it depends on.
func Conda(name, version string) (string, error) {
	spec := name + "=" + version
	dir, err := Cached(name+"-"+version, func(dir string) error {
		return run("Fetching "+spec+" from conda-forge", exec.Command("micromamba", "create", "--yes", "--quiet", "--no-deps",
			"--prefix", filepath.Join(dir, "conda"), "--override-channels", "--channel", "conda-forge", spec))
	})
	return filepath.Join(dir, "conda"), err
}

// NPM returns the folder of one package from the npm registry. None of its scripts is run.
func NPM(name, version string) (string, error) {
	spec := name + "@" + version
	dir, err := Cached(name+"-"+version, func(dir string) error {
		return run("Fetching "+spec+" with npm", exec.Command("npm", "install", "--prefix", dir, "--ignore-scripts", "--no-audit", "--no-fund", spec))
	})
	return filepath.Join(dir, "node_modules", name), err
}
