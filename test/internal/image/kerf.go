package image

import (
	"maps"
	"os"
	"path/filepath"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

// Kerf returns the image that the chart runs, made of what `make build` wrote under the repository's root.
func Kerf(root, version string) (v1.Image, error) {
	own := Files{}
	for _, program := range []string{"kerf", "kerf-scheduler", "kerf-device-plugin", "kerf-monitor"} {
		own["/usr/bin/"+program] = filepath.Join(root, "bin", program)
	}
	glibc, err := Libraries(slices.Collect(maps.Values(own))...)
	if err != nil {
		return nil, err
	}
	for _, notice := range []string{"/usr/share/doc/libc6/copyright", "/usr/share/licenses/glibc/COPYING.LIB"} {
		if _, err := os.Stat(notice); err == nil {
			glibc[notice] = notice
		}
	}
	own["/usr/lib/kerf/libkerf.so"] = filepath.Join(root, "bin", "libkerf.so")
	own["/usr/share/doc/kerf/LICENSE"] = filepath.Join(root, "LICENSE")
	return Build(v1.Config{
		User: "65532:65532",
		Env:  []string{"PATH=/usr/bin"},
		Labels: map[string]string{
			"org.opencontainers.image.title":    "kerf",
			"org.opencontainers.image.version":  version,
			"org.opencontainers.image.licenses": "Apache-2.0 AND LGPL-2.1-or-later",
		},
	}, glibc, own)
}
