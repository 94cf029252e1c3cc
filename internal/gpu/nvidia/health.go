package nvidia

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/NVIDIA/go-nvml/pkg/nvml"

	"github.com/kerf-sh/kerf/internal/gpu"
)

// eventWait bounds how long Watch takes to notice that its context has ended.
const eventWait = 500 * time.Millisecond

// Probe looks for what only a reset or a replacement clears. A card that lacks a counter passes that check.
func (d *driver) Probe(uuid string) error {
	handle, err := d.handle(uuid)
	if err != nil {
		return err
	}
	if _, result := handle.GetMemoryInfo_v2(); result != nvml.SUCCESS {
		return check("reading the card's memory", result)
	}
	_, _, remapPending, remapFailed, remapResult := handle.GetRemappedRows()
	retirePending, retireResult := handle.GetRetiredPagesPendingStatus()
	uncorrected, eccResult := handle.GetTotalEccErrors(nvml.MEMORY_ERROR_TYPE_UNCORRECTED, nvml.VOLATILE_ECC)
	switch {
	case remapResult == nvml.SUCCESS && remapFailed:
		return errors.New("a bad row of memory could not be remapped: replace the card")
	case remapResult == nvml.SUCCESS && remapPending, retireResult == nvml.SUCCESS && retirePending == nvml.FEATURE_ENABLED:
		return errors.New("bad memory is waiting to be retired: reset the card")
	case eccResult == nvml.SUCCESS && uncorrected > 0:
		return errors.New("uncorrectable ECC errors since the last reset: reset the card")
	}
	return nil
}

func (d *driver) Watch(ctx context.Context, report func(gpu.Event)) error {
	set, result := d.library.EventSetCreate()
	if err := check("asking for events", result); err != nil {
		return err
	}
	defer func() { _ = set.Free() }()

	// UUIDs are read ahead: a card that fell off the bus no longer tells its own.
	watched := map[nvml.Device]string{}
	for ctx.Err() == nil {
		d.subscribe(set, watched)
		event, result := set.Wait(uint32(eventWait.Milliseconds()))
		switch {
		case result == nvml.SUCCESS && event.EventType == nvml.EventTypeXidCriticalError:
			report(gpu.Event{UUID: watched[event.Device], XID: event.EventData})
		case result == nvml.SUCCESS:
			report(gpu.Event{UUID: watched[event.Device]})
		case result == nvml.ERROR_TIMEOUT:
		case result == nvml.ERROR_GPU_IS_LOST, len(watched) == 0:
			// Probes will find which card it is; the others still need watching.
			time.Sleep(eventWait)
		default:
			return fmt.Errorf("waiting for events: %w", result)
		}
	}
	return nil
}

// subscribe adds the cards that the set lacks, so that one that was lost at first is watched once it is back.
func (d *driver) subscribe(set nvml.EventSet, watched map[nvml.Device]string) {
	count, _ := d.library.DeviceGetCount()
	if count == len(watched) {
		return
	}
	for index := range count {
		handle, result := d.library.DeviceGetHandleByIndex(index)
		if result != nvml.SUCCESS || watched[handle] != "" {
			continue
		}
		uuid, result := handle.GetUUID()
		if result != nvml.SUCCESS {
			continue
		}
		supported, result := handle.GetSupportedEventTypes()
		if wanted := supported & (nvml.EventTypeXidCriticalError | nvml.EventTypeDoubleBitEccError); result == nvml.SUCCESS && wanted != 0 {
			result = handle.RegisterEvents(wanted, set)
		}
		if answered(result) {
			watched[handle] = uuid
		}
	}
}
