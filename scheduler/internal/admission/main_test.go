// Package admission_test tries the webhook through a real API server, with the chart's own configuration and RBAC.
package admission_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"testing"

	"github.com/go-logr/logr"
	"github.com/spf13/pflag"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/kerf-sh/kerf/internal/compat"
	"github.com/kerf-sh/kerf/internal/testbed/controlplane"
	"github.com/kerf-sh/kerf/internal/testbed/user"
	"github.com/kerf-sh/kerf/internal/testbed/webhook"
	"github.com/kerf-sh/kerf/scheduler/internal/admission"
)

// The tests share these, and run one at a time.
var (
	plane   *controlplane.ControlPlane
	cluster *rest.Config
	port    int
	flags   []string
	stop    func()
)

func TestMain(m *testing.M) {
	ctrllog.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	if err := run(m); err != nil {
		log.Fatal(err)
	}
}

func run(m *testing.M) (err error) {
	ctx := context.Background()
	if plane, err = controlplane.Start(ctx, controlplane.Options{ControllerManager: true}); err != nil {
		return err
	}
	defer plane.Stop()
	cluster = plane.Config
	if port, err = controlplane.ReservePort(); err != nil {
		return err
	}
	if flags, err = webhook.Install(ctx, cluster, port); err != nil {
		return err
	}
	if stop, err = startReplica(); err != nil {
		return err
	}
	if err := webhook.Await(ctx, cluster); err != nil {
		return err
	}
	log.SetOutput(io.Discard) // The server logs each handshake that the tests make fail.
	m.Run()
	stop()
	return nil
}

// startReplica runs the webhook with the scheduler's own rights, in a manager that never gets the lease.
func startReplica(more ...string) (stop func(), err error) {
	var options admission.Options
	var dialects compat.Options
	parser := pflag.NewFlagSet("", pflag.ContinueOnError)
	options.AddFlags(parser)
	dialects.AddFlags(parser)
	if err := parser.Parse(append(flags[:len(flags):len(flags)], more...)); err != nil {
		return nil, err
	}
	options.Nodes = cachedNodes
	config := rest.CopyConfig(cluster)
	config.Impersonate.UserName = webhook.SchedulerUser
	mgr, err := manager.New(config, manager.Options{
		Scheme: user.Scheme(), Metrics: metrics.Options{BindAddress: "0"},
		LeaderElection: true, LeaderElectionID: "not-ours", LeaderElectionNamespace: webhook.Namespace,
	})
	if err != nil {
		return nil, err
	}
	if err := admission.Add(mgr, options, dialects); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := mgr.Start(ctx); err != nil {
			fmt.Println("the webhook stopped:", err)
		}
	}()
	return func() { cancel(); <-done }, nil
}
