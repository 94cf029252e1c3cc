package controlplane

import (
	"fmt"
	"path/filepath"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

func (c *ControlPlane) applyCRDs() error {
	root, err := Root()
	if err != nil {
		return err
	}
	return c.InstallCRDs(filepath.Join(root, "charts", "kerf", "crds"))
}

// InstallCRDs applies the definitions in the given files or folders, and waits until they are served.
func (c *ControlPlane) InstallCRDs(paths ...string) error {
	options := envtest.CRDInstallOptions{Paths: paths, ErrorIfPathMissing: true, MaxTime: 2 * time.Minute}
	if _, err := envtest.InstallCRDs(c.Config, options); err != nil {
		return fmt.Errorf("applying the CRDs in %v: %w", paths, err)
	}
	return nil
}
