package handover

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
	"tags.cncf.io/container-device-interface/specs-go"
)

const (
	capabilitiesDir  = "/dev/nvidia-caps"
	capabilityMinors = "/proc/driver/nvidia-caps/mig-minors"
)

// capabilities returns the device nodes that open each GPU instance and its compute instance.
// The toolkit's reader of these tables is internal to it.
func (f driverFiles) capabilities(instances Instances) (nodes []*specs.DeviceNode, err error) {
	majors, err := f.table("/proc/devices", 1, 0)
	if err != nil {
		return nil, err
	}
	minors, err := f.table(capabilityMinors, 0, 1)
	if err != nil {
		return nil, err
	}
	for i, instance := range instances.Each {
		under := fmt.Sprintf("gpu%s/gi%d", strings.TrimPrefix(f.cards[instances.Cards[i]], cardNodePrefix), instance.ID)
		for _, capability := range []string{under + "/access", fmt.Sprintf("%s/ci%d/access", under, instance.ComputeIDs[0])} {
			major, minor := majors[path.Base(capabilitiesDir)], minors[capability]
			if major == 0 || minor == 0 {
				return nil, fmt.Errorf("the node's /proc/devices and %s give no device for %s", capabilityMinors, capability)
			}
			nodes = append(nodes, &specs.DeviceNode{
				Path: fmt.Sprint(capabilitiesDir, "/nvidia-cap", minor), Type: "c", Major: major, Minor: minor, FileMode: new(os.FileMode(0o444)),
			})
		}
	}
	return nodes, nil
}

// table reads a file of the host whose lines are a name and a number, in these columns.
func (f driverFiles) table(file string, name, number int) (map[string]int64, error) {
	if f.err != nil {
		return nil, f.err
	}
	text, err := os.ReadFile(filepath.Join(string(f.host.Root), file))
	table := map[string]int64{}
	for line := range strings.Lines(string(text)) {
		if fields := strings.Fields(line); len(fields) == 2 {
			table[fields[name]], _ = strconv.ParseInt(fields[number], 10, 64) // A heading has no number.
		}
	}
	return table, err
}

func (p Plan) nodeFile(node *specs.DeviceNode) string {
	return filepath.Join(p.nodesDir, path.Base(node.Path))
}

// makeNodes is needed because the kubelet takes a device by its path, and the host's /dev may lack these.
// A reboot can change their major number.
func (p Plan) makeNodes(nodes []*specs.DeviceNode) error {
	for _, node := range nodes {
		file, number := p.nodeFile(node), unix.Mkdev(uint32(node.Major), uint32(node.Minor))
		var existing unix.Stat_t
		if unix.Stat(file, &existing) == nil && uint64(existing.Rdev) == number { //nolint:unconvert // Its type varies by platform.
			continue
		}
		_ = os.Remove(file) // Mknod reports one that stays.
		if err := errors.Join(os.MkdirAll(p.nodesDir, 0o700), unix.Mknod(file, unix.S_IFCHR|uint32(*node.FileMode), int(number))); err != nil {
			return fmt.Errorf("making the device node %s: %w", file, err)
		}
	}
	return nil
}
