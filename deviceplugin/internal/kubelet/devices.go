package kubelet

import (
	"slices"
	"sync"

	pluginapi "k8s.io/kubelet/pkg/apis/deviceplugin/v1beta1"
)

// A DeviceList is the ListAndWatch part of a plugin. Its devices are always healthy, because a restarted
// kubelet rejects a pod whose devices are not. The zero value is an empty list.
type DeviceList struct {
	pluginapi.UnimplementedDevicePluginServer

	mutex   sync.Mutex
	ids     []string
	changed chan struct{}
}

// Set replaces the list, and tells the kubelet if it differs.
func (l *DeviceList) Set(ids []string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if ids = SortedIDs(ids); slices.Equal(ids, l.ids) {
		return
	}
	l.ids = ids
	if l.changed != nil {
		close(l.changed)
		l.changed = nil
	}
}

// IDs returns the list, and a channel that is closed when it next changes.
func (l *DeviceList) IDs() ([]string, <-chan struct{}) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.changed == nil {
		l.changed = make(chan struct{})
	}
	return l.ids, l.changed
}

// ListAndWatch sends the list, and again at each change.
func (l *DeviceList) ListAndWatch(_ *pluginapi.Empty, stream pluginapi.DevicePlugin_ListAndWatchServer) error {
	for {
		ids, changed := l.IDs()
		devices := make([]*pluginapi.Device, len(ids))
		for i, id := range ids {
			devices[i] = &pluginapi.Device{ID: id, Health: pluginapi.Healthy}
		}
		if err := stream.Send(&pluginapi.ListAndWatchResponse{Devices: devices}); err != nil {
			return err
		}
		select {
		case <-changed:
		case <-stream.Context().Done():
			return nil
		}
	}
}
