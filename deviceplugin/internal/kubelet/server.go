package kubelet

import (
	"context"
	"net"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	pluginapi "k8s.io/kubelet/pkg/apis/deviceplugin/v1beta1"
)

const (
	// lull is how long the kubelet must have made no call for its present batch of pods to be through.
	lull = 200 * time.Millisecond
	// longestDrain bounds the wait for a lull.
	longestDrain = 5 * time.Second
)

// A server serves a plugin to one run of the kubelet.
type server struct {
	*grpc.Server
	calls    atomic.Int64
	lastCall atomic.Int64
	// hungUp ends with ListAndWatch, which is the first sign that the kubelet has gone.
	hungUp context.Context
}

func startServer(listener net.Listener, plugin pluginapi.DevicePluginServer) *server {
	hungUp, hangUp := context.WithCancel(context.Background())
	s := &server{hungUp: hungUp}
	s.Server = grpc.NewServer(
		grpc.StreamInterceptor(func(plugin any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
			defer hangUp()
			return handle(plugin, stream)
		}),
		grpc.UnaryInterceptor(func(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
			s.calls.Add(1)
			defer s.calls.Add(-1)
			defer func() { s.lastCall.Store(time.Now().UnixNano()) }()
			return handle(ctx, request)
		}))
	pluginapi.RegisterDevicePluginServer(s.Server, plugin)
	go func() {
		defer hangUp()
		_ = s.Serve(listener)
	}()
	return s
}

// drainAndStop waits for a lull first, since a pod whose Allocate is cut off fails for good.
func (s *server) drainAndStop() {
	defer s.Stop()
	ctx, cancel := context.WithTimeout(s.hungUp, longestDrain)
	defer cancel()
	for s.calls.Load() > 0 || time.Since(time.Unix(0, s.lastCall.Load())) < lull {
		if !sleep(ctx, knock) {
			return
		}
	}
}
