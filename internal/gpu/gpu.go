// Package gpu is what the node programs need from a card's driver. It builds without cgo:
// package nvidia implements it with NVML, package simulated with cards that do not exist,
// and package drivers opens one or the other.
package gpu

import (
	"context"
	"errors"
	"time"
)

// ErrNoDriver marks a node whose driver is missing or not loaded yet.
var ErrNoDriver = errors.New("no NVIDIA driver")

// ErrMismatch comes beside ErrNoDriver when the library and the kernel module are of different releases.
// A process cannot unload the library, so after an upgrade of the driver only a restart ends this.
var ErrMismatch = errors.New("the library does not match the kernel module")

// ErrNoMemoryLimits marks a driver or a card that cannot hold a cgroup to a limit. Release 615 is the first that can.
var ErrNoMemoryLimits = errors.New("the driver has no memory limits of its own")

// A Driver is safe for concurrent use. An error about one card says nothing of the others.
type Driver interface {
	// Cards lists the cards that can be identified, by index. Those that cannot are named in the
	// error, which then comes beside the rest. It is ErrNoDriver if the driver itself has gone.
	Cards() ([]Card, error)
	// Read measures a whole card.
	Read(uuid string) (Reading, error)
	// Processes lists what runs on a card, with each one's utilisation between since and now.
	Processes(uuid string, since time.Time) ([]Process, error)
	// Probe returns nil if the card is well, and otherwise what is wrong with it.
	Probe(uuid string) error
	// Watch reports the cards' events until the context ends or the driver fails.
	Watch(ctx context.Context, report func(Event)) error
	// SetMemoryLimits has the driver itself hold a cgroup to some of a card's memory, until the cgroup is removed.
	// The cgroup is the full path of a folder under /sys/fs/cgroup, of version 2. It needs root.
	SetMemoryLimits(uuid, cgroup string, limits MemoryLimits) error
	// MemoryLimits returns a cgroup's limits, which are zero if none are set.
	MemoryLimits(uuid, cgroup string) (MemoryLimits, error)
	MIG
	// Close releases the driver, once every other call has returned.
	Close() error
}

// A Card is what stays the same about one physical GPU. The device plugin stores it on the node.
type Card struct {
	UUID  string `json:"uuid"`
	Index int    `json:"index"`
	Model string `json:"model"`
	// MemoryBytes is what tenants can have: the card's memory less what the driver reserves.
	MemoryBytes int64 `json:"memoryBytes"`
	// NUMA is -1 where it is unknown.
	NUMA int `json:"numa"`
	// Minor is the N of the card's /dev/nvidiaN, which need not be its index. It is nil where it is unknown.
	Minor *int `json:"minor,omitempty"`
	// MIG is set while the card is in MIG mode, and MIGCapable if it has that mode.
	MIG        bool `json:"mig,omitempty"`
	MIGCapable bool `json:"migCapable,omitempty"`
	// NoMemory is set for a card that has no memory of its own and uses the host's, such as the GB10.
	NoMemory bool `json:"noMemory,omitempty"`
	// ComputeMode is empty for a card that any number of processes may use.
	ComputeMode ComputeMode `json:"computeMode,omitempty"`
	// NVLinkPeers and SwitchPeers are the indices of cards reached by NVLink, and through a shared PCIe switch.
	NVLinkPeers []int `json:"nvlinkPeers,omitempty"`
	SwitchPeers []int `json:"switchPeers,omitempty"`
}

// A ComputeMode restricts how many processes may use a card. An operator sets it with nvidia-smi.
type ComputeMode string

// The modes, as nvidia-smi spells them.
const (
	ExclusiveProcess ComputeMode = "EXCLUSIVE_PROCESS"
	Prohibited       ComputeMode = "PROHIBITED"
)

// MemoryLimits bound what the processes of one cgroup hold of one card.
type MemoryLimits struct {
	// SoftBytes is guaranteed. Above it, MPS may evict the processes when the card runs short.
	SoftBytes int64
	// HardBytes is where allocations fail as out of memory.
	HardBytes int64
}

// A Reading is the state of a whole card at one moment.
type Reading struct {
	// MemoryUsedBytes leaves out what the driver reserves.
	MemoryUsedBytes int64
	// Utilization is the part of the time, 0 to 1, in which a kernel ran. Like the fields below,
	// it is nil on a card that does not measure it.
	Utilization        *float64
	TemperatureCelsius *float64
	PowerWatts         *float64
}

// A Process is one program's use of one card.
type Process struct {
	// PID is in the host's PID namespace.
	PID         int
	MemoryBytes int64
	// Utilization is the part of the card's time, 0 to 1, that the process had. The driver gives all of
	// each sample to the process that is running as it is taken, so on a shared card only a long mean is right.
	Utilization float64
	// NoUtilization is set if the card gave none by process.
	NoUtilization bool
}

// An Event is an error that the driver noticed on a card.
type Event struct {
	// UUID is empty if the driver could not tell which card it was.
	UUID string
	// XID is NVIDIA's error number, or 0 for an uncorrectable ECC error.
	XID uint64
}
