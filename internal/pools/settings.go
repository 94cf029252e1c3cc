package pools

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"tags.cncf.io/container-device-interface/pkg/parser"

	"github.com/kerf-sh/kerf/internal/spelling"
)

// A HandOver is a way in which cards reach a container.
type HandOver string

// The ways. Env, VolumeMounts and CDI name the cards to NVIDIA's container toolkit, and Devices needs none.
const (
	Auto         HandOver = "auto"
	Devices      HandOver = "devices"
	Env          HandOver = "env"
	VolumeMounts HandOver = "volume-mounts"
	CDI          HandOver = "cdi"
)

// MIG is what Kerf does with the cards that are in MIG mode.
type MIG string

// OnDemand cuts an instance for each share, and Existing grants those that someone else has cut.
const (
	LeaveOut MIG = "leaveOut"
	OnDemand MIG = "onDemand"
	Existing MIG = "existing"
)

// The default of slotsPerCard, and the most that it may be.
const (
	DefaultSlotsPerCard = 10
	MaxSlotsPerCard     = 1000
)

const maxOvercommit = 10

// Settings are what an operator chooses for a node.
type Settings struct {
	SlotsPerCard                      int64
	MemoryOvercommit, CoresOvercommit float64
	// ExcludeCards holds indices and UUIDs.
	ExcludeCards []string
	HandOver     HandOver
	CDIKind      string
	// DriverRoot is the folder of the host in which the driver is installed. If it is empty, the driver is searched for.
	DriverRoot string
	MIG        MIG
	// EnableMIG turns MIG mode on for each card that has it, once the card is idle.
	EnableMIG bool
}

func builtIn() Settings {
	return Settings{SlotsPerCard: DefaultSlotsPerCard, MemoryOvercommit: 1, CoresOvercommit: 1, HandOver: Auto, CDIKind: "nvidia.com/gpu", MIG: LeaveOut}
}

func (s *Settings) keys() keys {
	return keys{
		"slotsPerCard": &s.SlotsPerCard, "memoryOvercommit": &s.MemoryOvercommit, "coresOvercommit": &s.CoresOvercommit,
		"excludeCards": &s.ExcludeCards, "handOver": &s.HandOver, "cdiKind": &s.CDIKind, "driverRoot": &s.DriverRoot,
		"mig": &s.MIG, "enableMIG": &s.EnableMIG,
	}
}

// Excludes reports whether the operator left the card out.
func (s Settings) Excludes(index int, uuid string) bool {
	return slices.ContainsFunc(s.ExcludeCards, func(entry string) bool {
		return entry == strconv.Itoa(index) || strings.EqualFold(entry, uuid)
	})
}

// CDIDevice returns the card's name in the toolkit's CDI specification.
func (s Settings) CDIDevice(uuid string) string { return s.CDIKind + "=" + uuid }

func (s Settings) checkMIG() error {
	switch choices := []MIG{LeaveOut, OnDemand, Existing}; {
	case !slices.Contains(choices, s.MIG):
		return spelling.Unknown("mig", s.MIG, choices)
	case s.EnableMIG && s.MIG != OnDemand:
		return fmt.Errorf("enableMIG needs mig: %s, but mig is %s: Kerf changes the mode only of cards that it cuts", OnDemand, s.MIG)
	}
	return nil
}

func (s Settings) check() error {
	switch ways := []HandOver{Auto, Devices, Env, VolumeMounts, CDI}; {
	case s.SlotsPerCard < 1 || s.SlotsPerCard > MaxSlotsPerCard:
		return fmt.Errorf("slotsPerCard is %d: write 1 to %d", s.SlotsPerCard, MaxSlotsPerCard)
	case !isFactor(s.MemoryOvercommit):
		return fmt.Errorf("memoryOvercommit is %v: write a factor from 1 (off) to %d", s.MemoryOvercommit, maxOvercommit)
	case !isFactor(s.CoresOvercommit):
		return fmt.Errorf("coresOvercommit is %v: write a factor from 1 (off) to %d", s.CoresOvercommit, maxOvercommit)
	case !slices.Contains(ways, s.HandOver):
		return spelling.Unknown("handOver", s.HandOver, ways)
	case s.DriverRoot != "" && !path.IsAbs(s.DriverRoot):
		return fmt.Errorf("driverRoot is %q: write a folder of the node that starts with /, or nothing to have the driver found", s.DriverRoot)
	}
	vendor, class := parser.ParseQualifier(s.CDIKind)
	if len(vendor) < 2 || len(class) < 2 || !parser.IsQualifiedName(s.CDIDevice("all")) {
		return fmt.Errorf("cdiKind is %q: write a vendor and a class, such as nvidia.com/gpu", s.CDIKind)
	}
	for _, entry := range s.ExcludeCards {
		index, err := strconv.Atoi(entry)
		isIndex := err == nil && index >= 0 && strconv.Itoa(index) == entry
		if !isIndex && !strings.HasPrefix(strings.ToUpper(entry), "GPU-") {
			return fmt.Errorf("excludeCards has %q: write a card's index, or its UUID, which starts with GPU-", entry)
		}
	}
	return s.checkMIG()
}

// isFactor is false for YAML's .nan too.
func isFactor(overcommit float64) bool { return overcommit >= 1 && overcommit <= maxOvercommit }
