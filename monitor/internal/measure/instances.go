package measure

import (
	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/gpu"
	"github.com/kerf-sh/kerf/monitor/internal/report"
)

// readInstances returns what stands on a card in MIG mode, and the processes on all of that.
func (m *Meter) readInstances(uuid string) (instances []report.Instance, processes []gpu.Process, err error) {
	found, err := m.driver.Instances(uuid)
	if err != nil {
		return nil, nil, err
	}
	var ids []int
	for _, each := range found {
		ids = append(ids, each.ID)
	}
	busy := m.driver.InstanceUtilization(uuid, ids)
	for _, each := range found {
		instance := report.Instance{MIGInstance: api.MIGInstance{Profile: each.Profile, Start: each.Start, Size: each.Size}}
		// Memory is asked of a compute instance.
		if len(each.ComputeIDs) > 0 {
			instance.MemoryUsedBytes = &each.MemoryUsedBytes
		}
		if utilization, measured := busy[each.ID]; measured {
			instance.Utilization = &utilization
		}
		instances, processes = append(instances, instance), append(processes, each.Processes...)
	}
	return instances, processes, nil
}
