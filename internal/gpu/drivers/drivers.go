// Package drivers opens the gpu.Driver that a node program's flags ask for.
package drivers

import (
	"github.com/kerf-sh/kerf/internal/gpu"
	"github.com/kerf-sh/kerf/internal/gpu/nvidia"
	"github.com/kerf-sh/kerf/internal/gpu/simulated"
)

// Options say where a node's cards come from.
type Options struct {
	Node string
	// Root is the directory under which NVIDIA's driver is installed.
	Root string
	// Simulated, a list such as "4xA100-40GB", takes the place of the real cards.
	Simulated string
}

// Open returns the driver. An error that is gpu.ErrNoDriver may pass; any other is a bad option.
func (o Options) Open() (gpu.Driver, error) {
	if o.Simulated == "" {
		return nvidia.Open(o.Root)
	}
	driver, err := simulated.New(o.Node, o.Simulated)
	if err != nil {
		return nil, err
	}
	return driver, nil
}
