package binaries

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Autoscaler returns a folder that holds, under the same name, the program that test/tools/NAME pins.
// It also holds a copy of each of the parts, which are folders of the module sigs.k8s.io/NAME.
func Autoscaler(name string, parts ...string) (string, error) {
	root, err := Root()
	if err != nil {
		return "", err
	}
	module, digest := filepath.Join(root, "test", "tools", name), sha256.New()
	if err := filepath.WalkDir(module, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := os.ReadFile(path)
		digest.Write(text)
		return err
	}); err != nil {
		return "", err
	}
	return Cached(fmt.Sprintf("%s-%x", name, digest.Sum(nil)[:4]), func(dir string) error {
		build := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s", "-o", filepath.Join(dir, name), "tool")
		locate := exec.Command("go", "list", "-m", "-f={{.Dir}}", "sigs.k8s.io/"+name)
		build.Dir, locate.Dir = module, module
		if err := run("Building "+name+", which takes minutes the first time", build); err != nil {
			return err
		}
		source, err := locate.Output()
		for _, part := range parts {
			if err == nil {
				err = os.CopyFS(filepath.Join(dir, part), os.DirFS(filepath.Join(strings.TrimSpace(string(source)), part)))
			}
		}
		return err
	})
}
