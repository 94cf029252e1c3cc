package kubelet

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"google.golang.org/protobuf/proto"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	pluginapi "k8s.io/kubelet/pkg/apis/deviceplugin/v1beta1"
)

// An Entry is the kubelet's own record of the answer that it holds for one container and resource.
type Entry struct {
	PodUID    types.UID
	Container string
	Resource  corev1.ResourceName
	IDs       []string
	Answer    *pluginapi.ContainerAllocateResponse
}

// Checkpoint reads the device manager's file. Its format is private and it can lag, so callers must do without it on an error.
func (d Dir) Checkpoint() ([]Entry, error) {
	text, err := os.ReadFile(d.pluginFile("kubelet_internal_checkpoint"))
	if err != nil {
		return nil, err
	}
	return parseCheckpoint(text)
}

func parseCheckpoint(text []byte) ([]Entry, error) {
	var file struct {
		Data struct {
			PodDeviceEntries []struct {
				PodUID        types.UID
				ContainerName string
				ResourceName  corev1.ResourceName
				DeviceIDs     map[string][]string
				AllocResp     []byte
			}
			RegisteredDevices json.RawMessage
		}
	}
	unknown := errors.New("the kubelet's checkpoint is in an unknown format")
	if err := json.Unmarshal(text, &file); err != nil {
		return nil, fmt.Errorf("%w: %w", unknown, err)
	}
	if file.Data.RegisteredDevices == nil {
		return nil, unknown
	}
	var entries []Entry
	for _, stored := range file.Data.PodDeviceEntries {
		entry := Entry{
			PodUID: stored.PodUID, Container: stored.ContainerName, Resource: stored.ResourceName,
			IDs:    SortedIDs(slices.Concat(slices.Collect(maps.Values(stored.DeviceIDs))...)),
			Answer: &pluginapi.ContainerAllocateResponse{},
		}
		if entry.PodUID == "" || entry.Container == "" || proto.Unmarshal(stored.AllocResp, entry.Answer) != nil {
			return nil, unknown
		}
		entries = append(entries, entry)
	}
	return entries, nil
}
