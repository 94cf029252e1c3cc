package inspect

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/kerf-sh/kerf/deviceplugin/internal/served"
)

const cardAdvice = "the container runtime did not act on the way in which Kerf hands cards over on this node. " +
	"Set handOver to auto, and see that the pod sets no NVIDIA_VISIBLE_DEVICES and mounts nothing over /dev"

// cardFault looks for the device nodes of the container's cards.
func (p process) cardFault(record served.Record, minors map[string]int) (fault string, known bool) {
	if minors == nil {
		return "", false
	}
	// With the folder open, a process that ends meanwhile cannot make a node seem to be missing.
	dev, err := os.OpenRoot(p.dir + "/root/dev/")
	if err != nil {
		return "", false
	}
	defer dev.Close()
	lacks := func(name string) bool {
		_, err := dev.Lstat(name)
		return errors.Is(err, fs.ErrNotExist)
	}
	var missing []string
	for _, share := range record.Shares {
		if n, told := minors[share.UUID]; told && lacks(fmt.Sprint("nvidia", n)) {
			missing = append(missing, fmt.Sprint("/dev/nvidia", n))
		}
	}
	if len(missing) == 0 && lacks("nvidiactl") {
		missing = append(missing, "/dev/nvidiactl")
	}
	if len(missing) == 0 && record.HasInstances() && lacks("nvidia-caps") {
		missing = append(missing, "/dev/nvidia-caps")
	}
	// Under WSL, dxg stands for every card.
	if len(missing) == 0 || !lacks("dxg") {
		return "", true
	}
	return fmt.Sprintf("it has no %s: %s", strings.Join(missing, " or "), cmp.Or(record.Doubt, cardAdvice)), true
}
