package nvml

import (
	"fmt"
	"strings"

	"github.com/kerf-sh/kerf/internal/gpu/simulated/mig"
)

// A Card is what the stand-in says of one GPU. A node may have 64.
type Card struct {
	UUID, Model string
	// MemoryMiB is the total, of which the driver keeps ReservedMiB. What is used is the sum over Processes.
	MemoryMiB, ReservedMiB int
	// NUMA is -1 for unknown. Cards with the same NVLinkGroup or SwitchGroup, other than 0, are so linked.
	NUMA, NVLinkGroup, SwitchGroup int
	// Minor is the N of the card's /dev/nvidiaN, or -1 if the driver will not tell.
	Minor int

	// ComputeMode is 0 for the default, or one of the modes below.
	ComputeMode int
	// NoMemory is a card that answers, as the GB10 does, that it cannot tell its memory.
	NoMemory bool
	// LimitsResult, if not 0, is the error that NVML gives to each call about memory limits, or Hang.
	LimitsResult int

	// MIG is nil for a card that has no such mode. It stays the test's to read and to change.
	MIG *mig.Card

	// Lost is a card that fell off the bus.
	Lost, RemapPending bool
	ECCErrors          int
	// XIDs is a history, of up to 64: each one that is added is reported once. 0 is an uncorrectable ECC error.
	XIDs []int

	// Utilization is a percentage. A Temperature or PowerMilliwatts of 0 is not measured.
	Utilization, Temperature, PowerMilliwatts int
	// UtilizationResult, if not 0, is the error that NVML gives in place of the processes' utilisation.
	UtilizationResult int
	// Processes may be up to 128.
	Processes []Process
}

// NVML's compute modes.
const (
	Prohibited       = 2
	ExclusiveProcess = 3
)

// Some of NVML's results. Hang is none: the call does not return while it is set.
const (
	NotSupported = 3
	NoPermission = 4
	Hang         = -1
)

// A Process runs on a card. Utilization is a percentage.
type Process struct {
	PID, MemoryMiB, Utilization int
}

// Cards returns n idle, healthy cards of one model.
func Cards(n int, model string, memoryMiB int) []Card {
	cards := make([]Card, n)
	for i := range cards {
		cards[i] = Card{UUID: fmt.Sprintf("GPU-%08d-0000-0000-0000-000000000000", i), Model: model, MemoryMiB: memoryMiB, Minor: i}
	}
	return cards
}

// WithMIG returns the card in MIG mode, as one of mig.Models.
func (c Card) WithMIG(model string) Card {
	c.MIG = mig.Enabled(c.UUID, mig.Models()[model])
	return c
}

func (c Card) write(text *strings.Builder) {
	fmt.Fprintln(text, "card", c.UUID, c.Model)
	fmt.Fprintln(text, "memory", c.MemoryMiB, c.ReservedMiB)
	fmt.Fprintln(text, "place", c.NUMA, c.NVLinkGroup, c.SwitchGroup, c.Minor)
	fmt.Fprintln(text, "state", bit(c.Lost), bit(c.MIG != nil), c.ECCErrors, bit(c.RemapPending))
	fmt.Fprintln(text, "features", c.ComputeMode, bit(c.NoMemory), c.LimitsResult)
	fmt.Fprintln(text, "readings", c.Utilization, c.Temperature, c.PowerMilliwatts, c.UtilizationResult)
	for _, process := range c.Processes {
		fmt.Fprintln(text, "process", process.PID, process.MemoryMiB, process.Utilization)
	}
	for _, xid := range c.XIDs {
		fmt.Fprintln(text, "xid", xid)
	}
}
