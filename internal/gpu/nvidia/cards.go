package nvidia

import (
	"errors"
	"fmt"
	"math/bits"

	"github.com/NVIDIA/go-nvlib/pkg/nvlib/device"
	"github.com/NVIDIA/go-nvml/pkg/nvml"

	"github.com/kerf-sh/kerf/internal/gpu"
)

// Cards does its own walk, since go-nvlib's stops at the first card that fails.
func (d *driver) Cards() ([]gpu.Card, error) {
	count, result := d.library.DeviceGetCount()
	if result != nvml.SUCCESS {
		return nil, fmt.Errorf("%w: counting the cards: %w", gpu.ErrNoDriver, result)
	}
	var cards []gpu.Card
	var handles []nvml.Device
	var failures []error
	for index := range count {
		card, handle, err := d.describe(index)
		if err != nil {
			failures = append(failures, fmt.Errorf("card %d: %w", index, err))
			continue
		}
		cards, handles = append(cards, card), append(handles, handle)
	}
	for i := range cards {
		for j := range i {
			a, b := &cards[j], &cards[i]
			link := d.link([2]string{a.UUID, b.UUID}, handles[j], handles[i])
			if link.nvlink {
				a.NVLinkPeers, b.NVLinkPeers = append(a.NVLinkPeers, b.Index), append(b.NVLinkPeers, a.Index)
			}
			if link.sharedSwitch {
				a.SwitchPeers, b.SwitchPeers = append(a.SwitchPeers, b.Index), append(b.SwitchPeers, a.Index)
			}
		}
	}
	return cards, errors.Join(failures...)
}

func (d *driver) describe(index int) (gpu.Card, nvml.Device, error) {
	handle, result := d.library.DeviceGetHandleByIndex(index)
	if err := check("opening it", result); err != nil {
		return gpu.Card{}, nil, err
	}
	uuid, result := handle.GetUUID()
	if err := check("reading its UUID", result); err != nil {
		return gpu.Card{}, nil, err
	}
	model, result := handle.GetName()
	if err := check("reading its model", result); err != nil {
		return gpu.Card{}, nil, err
	}
	card := gpu.Card{UUID: uuid, Index: index, Model: model, NUMA: numaNode(handle)}
	if minor, result := handle.GetMinorNumber(); result == nvml.SUCCESS {
		card.Minor = &minor
	}
	wrapped, err := device.New(d.library).NewDevice(handle)
	if err != nil {
		return gpu.Card{}, nil, err
	}
	if card.MIG, err = wrapped.IsMigEnabled(); err != nil {
		return gpu.Card{}, nil, err
	}
	if card.MIGCapable, err = wrapped.IsMigCapable(); err != nil {
		return gpu.Card{}, nil, err
	}
	// In MIG mode, the card's memory is closed to a caller with no privilege.
	memory, result := handle.GetMemoryInfo_v2()
	card.NoMemory = result == nvml.ERROR_NOT_SUPPORTED && !card.MIG
	if err := check("reading its memory", result); err != nil && !card.MIG && !card.NoMemory {
		return gpu.Card{}, nil, err
	}
	card.MemoryBytes = int64(memory.Total - memory.Reserved)
	card.ComputeMode, err = computeMode(handle)
	return card, handle, err
}

func computeMode(handle nvml.Device) (gpu.ComputeMode, error) {
	switch mode, result := handle.GetComputeMode(); {
	case !answered(result):
		return "", check("reading its compute mode", result)
	case result != nvml.SUCCESS || mode == nvml.COMPUTEMODE_DEFAULT:
		return "", nil
	case mode == nvml.COMPUTEMODE_PROHIBITED:
		return gpu.Prohibited, nil
	}
	return gpu.ExclusiveProcess, nil
}

// numaNode returns the host's node that is nearest the card. GetNumaNodeId is not that:
// it is for cards whose own memory is a NUMA node.
func numaNode(handle nvml.Device) int {
	mask, result := handle.GetMemoryAffinity(1, nvml.AFFINITY_SCOPE_NODE)
	if result != nvml.SUCCESS || mask[0] == 0 {
		return -1
	}
	return bits.TrailingZeros(mask[0])
}

type link struct{ nvlink, sharedSwitch bool }

func (d *driver) link(uuids [2]string, a, b nvml.Device) link {
	if known, ok := d.links.Load(uuids); ok {
		return known.(link)
	}
	// Peer status covers NVSwitch too, where no link ends at the other card.
	status, peerResult := a.GetP2PStatus(b, nvml.P2P_CAPS_INDEX_NVLINK)
	level, levelResult := a.GetTopologyCommonAncestor(b)
	found := link{
		nvlink:       peerResult == nvml.SUCCESS && status == nvml.P2P_STATUS_OK,
		sharedSwitch: levelResult == nvml.SUCCESS && level <= nvml.TOPOLOGY_MULTIPLE,
	}
	if answered(peerResult) && answered(levelResult) {
		d.links.Store(uuids, found)
	}
	return found
}

// answered reports whether the driver gave a figure, or said that the card has none.
func answered(result nvml.Return) bool {
	return result == nvml.SUCCESS || result == nvml.ERROR_NOT_SUPPORTED
}
