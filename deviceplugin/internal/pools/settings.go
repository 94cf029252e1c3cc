package pools

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"
	"tags.cncf.io/container-device-interface/pkg/parser"

	"github.com/kerf-sh/kerf/internal/spelling"
)

// A HandOver is one of the ways in which NVIDIA's container toolkit is told a container's cards.
type HandOver string

// The ways.
const (
	Env          HandOver = "env"
	VolumeMounts HandOver = "volume-mounts"
	CDI          HandOver = "cdi"
)

const (
	maxSlotsPerCard = 1000
	maxOvercommit   = 10
)

// Settings are what an operator chooses for a node.
type Settings struct {
	SlotsPerCard     int64   `json:"slotsPerCard"`
	MemoryOvercommit float64 `json:"memoryOvercommit"`
	CoresOvercommit  float64 `json:"coresOvercommit"`
	// ExcludeCards holds indices and UUIDs.
	ExcludeCards []intstr.IntOrString `json:"excludeCards"`
	HandOver     HandOver             `json:"handOver"`
	CDIKind      string               `json:"cdiKind"`
}

func builtIn() Settings {
	return Settings{SlotsPerCard: 10, MemoryOvercommit: 1, CoresOvercommit: 1, HandOver: Env, CDIKind: "nvidia.com/gpu"}
}

// Excludes reports whether the operator left the card out.
func (s Settings) Excludes(index int, uuid string) bool {
	return slices.ContainsFunc(s.ExcludeCards, func(entry intstr.IntOrString) bool {
		return entry.String() == strconv.Itoa(index) || strings.EqualFold(entry.String(), uuid)
	})
}

// CDIDevice returns the card's name in the toolkit's CDI specification.
func (s Settings) CDIDevice(uuid string) string { return s.CDIKind + "=" + uuid }

func (s Settings) check() error {
	switch ways := []HandOver{Env, VolumeMounts, CDI}; {
	case s.SlotsPerCard < 1 || s.SlotsPerCard > maxSlotsPerCard:
		return fmt.Errorf("slotsPerCard is %d: write 1 to %d", s.SlotsPerCard, maxSlotsPerCard)
	case s.MemoryOvercommit < 1 || s.MemoryOvercommit > maxOvercommit:
		return fmt.Errorf("memoryOvercommit is %v: write a factor from 1 (off) to %d", s.MemoryOvercommit, maxOvercommit)
	case s.CoresOvercommit < 1 || s.CoresOvercommit > maxOvercommit:
		return fmt.Errorf("coresOvercommit is %v: write a factor from 1 (off) to %d", s.CoresOvercommit, maxOvercommit)
	case !slices.Contains(ways, s.HandOver):
		return spelling.Unknown("handOver", s.HandOver, ways)
	}
	vendor, class := parser.ParseQualifier(s.CDIKind)
	if len(vendor) < 2 || len(class) < 2 || !parser.IsQualifiedName(s.CDIDevice("all")) {
		return fmt.Errorf("cdiKind is %q: write a vendor and a class, such as nvidia.com/gpu", s.CDIKind)
	}
	for _, entry := range s.ExcludeCards {
		index, err := strconv.Atoi(entry.String())
		isIndex := err == nil && index >= 0 && strconv.Itoa(index) == entry.String()
		if !isIndex && !strings.HasPrefix(strings.ToUpper(entry.String()), "GPU-") {
			return fmt.Errorf("excludeCards has %q: write a card's index, or its UUID, which starts with GPU-", entry.String())
		}
	}
	return nil
}
