//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"net"
	"path"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	corev1 "k8s.io/api/core/v1"
	pluginapi "k8s.io/kubelet/pkg/apis/deviceplugin/v1beta1"
)

// A formerPlugin stands in for the device plugin of Volcano or HAMi: it offers devices under its own IDs,
// and hands one card to whoever asks.
type formerPlugin struct {
	pluginapi.UnimplementedDevicePluginServer
	devices []*pluginapi.Device
	card    string
}

// serveFormerPlugin returns once the node offers the resource.
func serveFormerPlugin(t *testing.T, resource corev1.ResourceName, devices int, card string) (stop func()) {
	plugin := &formerPlugin{card: card}
	for i := range devices {
		plugin.devices = append(plugin.devices, &pluginapi.Device{ID: fmt.Sprint(card, "-former-", i), Health: pluginapi.Healthy})
	}
	endpoint := "former-" + path.Base(string(resource)) + ".sock"
	listener, err := net.Listen("unix", pluginapi.DevicePluginPath+endpoint)
	require.NoError(t, err)
	server := grpc.NewServer()
	pluginapi.RegisterDevicePluginServer(server, plugin)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)

	kubelet, err := grpc.NewClient("unix://"+pluginapi.KubeletSocket, grpc.WithTransportCredentials(insecure.NewCredentials()))
	require.NoError(t, err)
	defer kubelet.Close()
	request := &pluginapi.RegisterRequest{Version: pluginapi.Version, Endpoint: endpoint, ResourceName: string(resource)}
	_, err = pluginapi.NewRegistrationClient(kubelet).Register(t.Context(), request)
	require.NoError(t, err)
	eventually(t, func(c *assert.CollectT) { require.EqualValues(c, devices, allocatable(theNode(c), resource)) })
	return server.Stop
}

func (*formerPlugin) GetDevicePluginOptions(context.Context, *pluginapi.Empty) (*pluginapi.DevicePluginOptions, error) {
	return &pluginapi.DevicePluginOptions{}, nil
}

func (p *formerPlugin) ListAndWatch(_ *pluginapi.Empty, stream pluginapi.DevicePlugin_ListAndWatchServer) error {
	err := stream.Send(&pluginapi.ListAndWatchResponse{Devices: p.devices})
	<-stream.Context().Done()
	return err
}

func (p *formerPlugin) Allocate(context.Context, *pluginapi.AllocateRequest) (*pluginapi.AllocateResponse, error) {
	answer := &pluginapi.ContainerAllocateResponse{Envs: map[string]string{"NVIDIA_VISIBLE_DEVICES": p.card}}
	return &pluginapi.AllocateResponse{ContainerResponses: []*pluginapi.ContainerAllocateResponse{answer}}, nil
}
