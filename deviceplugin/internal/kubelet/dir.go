// Package kubelet speaks to the node's kubelet: it registers resources, lists what the kubelet
// has admitted, and reads its checkpoint.
package kubelet

import (
	"os"
	"path/filepath"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
)

// A Dir is the kubelet's root directory.
type Dir string

func (d Dir) pluginFile(name string) string { return filepath.Join(string(d), "device-plugins", name) }

func (d Dir) registrationSocket() string { return d.pluginFile("kubelet.sock") }

// Life tells one run of the kubelet from the next, by when it made its socket. It is 0 if there is none.
func (d Dir) Life() int64 {
	info, err := os.Stat(d.registrationSocket())
	if err != nil {
		return 0
	}
	return info.ModTime().UnixNano()
}

// connect makes a connection for a single use, so that no back-off outlasts a restart of the kubelet.
func connect(socket string) (*grpc.ClientConn, error) {
	// Other plugins model each MiB as a device, which makes the kubelet's lists long.
	const largestMessage = 64 << 20
	return grpc.NewClient("unix:"+socket,
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(largestMessage)))
}
