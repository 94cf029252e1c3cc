package cli

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kerf-sh/kerf/cli/internal/access"
	"github.com/kerf-sh/kerf/cli/internal/dashboard"
)

// sharing is the flags of a dashboard that serves other machines.
type sharing struct {
	shared                      bool
	basePath, certFile, keyFile string
}

func (s *sharing) addFlags(flags *pflag.FlagSet) {
	flags.BoolVar(&s.shared, "shared", false, "Serve anyone with a Kubernetes token, and show each what their rights allow")
	flags.StringVar(&s.basePath, "base-path", "/", "With --shared, the path to serve under")
	flags.StringVar(&s.certFile, "tls-cert-file", "", "With --shared, a certificate with which to serve HTTPS")
	flags.StringVar(&s.keyFile, "tls-private-key-file", "", "That certificate's key")
}

func refuseSharingFlags(cmd *cobra.Command) error {
	for _, name := range []string{"base-path", "tls-cert-file", "tls-private-key-file"} {
		if cmd.Flags().Changed(name) {
			return fmt.Errorf("--%s needs --shared", name)
		}
	}
	return nil
}

func (o *dashboardOptions) share(ctx context.Context, cmd *cobra.Command, connection *connection) error {
	base, errPath := dashboard.ParseBasePath(o.basePath)
	tlsConfig, errTLS := o.tlsConfig()
	if err := errors.Join(errPath, errTLS); err != nil {
		return err
	}
	client, err := connection.client()
	if err != nil {
		return err
	}
	client.Namespace = metav1.NamespaceAll
	source, err := o.source(ctx, cmd, client)
	if err != nil {
		return err
	}
	reviewer, err := access.NewReviewer(ctx, client.Kube)
	if err != nil {
		return err
	}
	// The port opens last, since that is what tells the kubelet that the pod is ready.
	listener, err := net.Listen("tcp", o.address)
	if err != nil {
		return fmt.Errorf("%w; --address chooses another", err)
	}
	scheme := "http"
	if tlsConfig != nil {
		listener, scheme = tls.NewListener(listener, tlsConfig), "https"
	}
	fmt.Fprintf(cmd.OutOrStdout(), "The dashboard is at %s://%s%s/ for those with a token.\n", scheme, listener.Addr(), base)
	return dashboard.Share(ctx, listener, source, reviewer, base)
}

// tlsConfig is nil for plain HTTP. It reads the files for each connection, so that a renewal needs no restart.
func (s *sharing) tlsConfig() (*tls.Config, error) {
	if s.certFile == "" && s.keyFile == "" {
		return nil, nil
	}
	load := func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		certificate, err := tls.LoadX509KeyPair(s.certFile, s.keyFile)
		return &certificate, err
	}
	if _, err := load(nil); err != nil {
		return nil, fmt.Errorf("--tls-cert-file and --tls-private-key-file must name a certificate and its key: %w", err)
	}
	return &tls.Config{GetCertificate: load}, nil
}
