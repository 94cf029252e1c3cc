package kubelet

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	corev1 "k8s.io/api/core/v1"
	pluginapi "k8s.io/kubelet/pkg/apis/deviceplugin/v1beta1"
)

const (
	// knock is the time between tries at a kubelet that is down. A new kubelet rejects each pod that it
	// admits before we are back, so this is short; a refused connection costs next to nothing.
	knock = 5 * time.Millisecond
	// recheck is the time between looks at the sockets, and between tries at a kubelet that refuses us.
	recheck         = time.Second
	registerTimeout = 15 * time.Second
)

// An Endpoint keeps one resource registered with the kubelet.
type Endpoint struct {
	Dir      Dir
	Resource corev1.ResourceName
	Plugin   pluginapi.DevicePluginServer

	registered atomic.Bool
}

// Registered reports whether the kubelet is connected.
func (e *Endpoint) Registered() bool { return e.registered.Load() }

// Serve registers, and again whenever the kubelet restarts, until the context ends.
func (e *Endpoint) Serve(ctx context.Context) {
	for e.awaitKubelet(ctx) {
		if err := e.serveOneKubelet(ctx); err != nil && ctx.Err() == nil {
			level := slog.LevelError
			if status.Code(err) == codes.Unavailable { // A kubelet on its way out still takes connections.
				level = slog.LevelInfo
			}
			slog.Log(ctx, level, "Could not register with the kubelet", "resource", e.Resource, "err", err)
			e.awaitRestart(ctx)
		}
	}
}

// awaitKubelet returns once the kubelet listens, by when it has finished deleting the plugins' sockets.
func (e *Endpoint) awaitKubelet(ctx context.Context) bool {
	for first := true; sleep(ctx, knock); first = false {
		connection, err := net.Dial("unix", e.Dir.registrationSocket())
		if err == nil {
			_ = connection.Close()
			return true
		}
		if first {
			slog.Info("Waiting for the kubelet", "resource", e.Resource, "err", err)
		}
	}
	return false
}

// awaitRestart waits out a refusal, but no longer than the kubelet that gave it.
func (e *Endpoint) awaitRestart(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, recheck)
	defer cancel()
	for life := e.Dir.Life(); sleep(ctx, knock); {
		if e.Dir.Life() != life {
			return
		}
	}
}

func (e *Endpoint) serveOneKubelet(ctx context.Context) error {
	name := "kerf-" + strings.ReplaceAll(strings.TrimPrefix(string(e.Resource), "kerf.sh/"), "/", "-") + ".sock"
	socket, life := e.Dir.pluginFile(name), e.Dir.Life()
	if err := os.Remove(socket); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return err
	}
	defer listener.Close()
	server := startServer(listener, e.Plugin)
	defer server.drainAndStop()

	if err := e.register(ctx, name); err != nil {
		return err
	}
	slog.Info("Registered with the kubelet", "resource", e.Resource)
	e.registered.Store(true)
	defer e.registered.Store(false)
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-server.hungUp.Done():
			return nil
		case <-time.After(recheck):
			if _, err := os.Stat(socket); err != nil || e.Dir.Life() != life {
				return nil
			}
		}
	}
}

func (e *Endpoint) register(ctx context.Context, socketName string) error {
	ctx, cancel := context.WithTimeout(ctx, registerTimeout)
	defer cancel()
	options, err := e.Plugin.GetDevicePluginOptions(ctx, &pluginapi.Empty{})
	if err != nil {
		return err
	}
	connection, err := connect(e.Dir.registrationSocket())
	if err != nil {
		return err
	}
	defer connection.Close()
	_, err = pluginapi.NewRegistrationClient(connection).Register(ctx, &pluginapi.RegisterRequest{
		Version: pluginapi.Version, Endpoint: socketName, ResourceName: string(e.Resource), Options: options,
	})
	return err
}

// sleep reports whether the context lasted.
func sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(duration):
		return true
	}
}
