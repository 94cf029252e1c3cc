package nvml

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// MakeDeviceNodes makes the driver's nodes in the root's /dev, and those of cards with minor numbers below the count.
// It needs root. No kernel module answers them.
func (s *StandIn) MakeDeviceNodes(count int) error {
	const major, control, uvmMajor = 195, 255, 511
	nodes := map[string]uint64{"nvidiactl": unix.Mkdev(major, control), "nvidia-uvm": unix.Mkdev(uvmMajor, 0)}
	for minor := range uint32(count) {
		nodes[fmt.Sprint("nvidia", minor)] = unix.Mkdev(major, minor)
	}
	dir := filepath.Join(s.Root, "dev")
	err := os.MkdirAll(dir, 0o755)
	for name, number := range nodes {
		err = errors.Join(err, unix.Mknod(filepath.Join(dir, name), unix.S_IFCHR|0o666, int(number)))
	}
	return err
}

// The driver's table of capabilities has so many GPU instances for a card, and compute instances for each of those.
const instancesPerCard, computesPerInstance = 15, 8

// CapabilityMinor is the M of the /dev/nvidia-caps/nvidia-capM that opens a GPU instance. Those of its compute instances follow it.
func CapabilityMinor(cardMinor, instanceID int) int {
	return 3 + (cardMinor*instancesPerCard+instanceID)*(1+computesPerInstance)
}

// WriteCapabilities writes what the kernel module shows of MIG in /proc, for cards with minor numbers below the count.
func WriteCapabilities(proc string, count int) error {
	minors := []byte("config 1\nmonitor 2\n")
	for card := range count {
		for id := range instancesPerCard {
			minors = fmt.Appendf(minors, "gpu%d/gi%d/access %d\n", card, id, CapabilityMinor(card, id))
			for compute := range computesPerInstance {
				minors = fmt.Appendf(minors, "gpu%d/gi%d/ci%d/access %d\n", card, id, compute, CapabilityMinor(card, id)+1+compute)
			}
		}
	}
	dir := filepath.Join(proc, "driver", "nvidia-caps")
	return errors.Join(os.MkdirAll(dir, 0o755), os.WriteFile(filepath.Join(dir, "mig-minors"), minors, 0o644),
		os.WriteFile(filepath.Join(proc, "devices"), []byte("Character devices:\n195 nvidia\n509 nvidia-caps-imex-channels\n510 nvidia-caps\n"), 0o644))
}
