// Package admission is Kerf's webhook. It rewrites pods to the plain form, carries a workload's scheduling
// down to its pods, and refuses mistakes while their author is still there to read why.
package admission

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	resourceapi "k8s.io/api/resource/v1"
	"k8s.io/kubernetes/pkg/util/taints"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/api/v1alpha1"
	"github.com/kerf-sh/kerf/internal/compat"
	"github.com/kerf-sh/kerf/internal/workloads"
	"github.com/kerf-sh/kerf/scheduler/internal/certificate"
	"github.com/kerf-sh/kerf/scheduler/internal/review"
	"github.com/kerf-sh/kerf/scheduler/internal/surroundings"
)

// Certificates have times in whole seconds, and a renewal needs several of them.
const shortestLifetime = 10 * time.Second

// Options configure the webhook.
type Options struct {
	// BindAddress is empty or "0" for no webhook.
	BindAddress string
	// Name is that of both webhook configurations, and of the Secret in Namespace that holds the certificate.
	Name, Namespace     string
	CertificateLifetime time.Duration
	// RuntimeClassName is given to pods that ask for a card and name none.
	RuntimeClassName string
	// ToleratedTaints are written as for kubectl taint. Pods that ask for a card get their tolerations.
	ToleratedTaints []string
	// MoreKinds adds to the built-in kinds of operators' workloads.
	MoreKinds workloads.Table
	// Kueue has the cards of Kueue's Workloads counted, and their pods made gangs. It needs Nodes, which lists them from a cache.
	Kueue bool
	Nodes func() []*corev1.Node
	// CheckDevices and WarnOfQueue ask the scheduler's caches about a claim and a Queue; see review.Reviewer.
	CheckDevices func(*resourceapi.ResourceClaim) error
	WarnOfQueue  func(string, []v1alpha1.Queue) string
}

// AddFlags registers the options.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.BindAddress, "webhook-bind-address", "", "serve the admission webhook here, such as :9443; it is off by default")
	flags.StringVar(&o.Name, "webhook-name", "kerf-webhook", "name of the two webhook configurations, and of the Secret for their certificate")
	flags.StringVar(&o.Namespace, "webhook-namespace", "kerf-system", "namespace of the webhook's Secret")
	flags.DurationVar(&o.CertificateLifetime, "webhook-certificate-lifetime", 365*24*time.Hour, "how long each certificate lasts; it is renewed after two thirds of that")
	flags.StringVar(&o.RuntimeClassName, "webhook-runtime-class-name", "", "RuntimeClass for pods that ask for a card and name none")
	flags.StringSliceVar(&o.ToleratedTaints, "webhook-tolerated-taints", []string{new(api.GPUTaint()).ToString()},
		"taints that pods which ask for a card may tolerate, as KEY:EFFECT for any value or KEY=VALUE:EFFECT; empty for none")
	flags.BoolVar(&o.Kueue, "webhook-kueue", false, "make Kueue's quota count cards times size, and a gang of each Workload that it admits")
	flags.Func("webhook-workload-kinds", "a `list`, in JSON or YAML, of more operators' kinds whose kerf.sh/ labels and annotations are to reach their pods",
		func(text string) error { return o.MoreKinds.Add([]byte(text)) })
}

// Add serves the webhook from every replica, leader or not. It does nothing if the webhook is off.
func Add(mgr manager.Manager, options Options, dialects compat.Options) error {
	if options.BindAddress == "" || options.BindAddress == "0" {
		return nil
	}
	host, port, err := splitAddress(options.BindAddress)
	if err != nil {
		return err
	}
	if options.CertificateLifetime < shortestLifetime {
		return fmt.Errorf("--webhook-certificate-lifetime is %s; the least is %s", options.CertificateLifetime, shortestLifetime)
	}
	tolerated, err := parseTaints(options.ToleratedTaints)
	if err != nil {
		return err
	}
	if err := v1alpha1.AddToScheme(mgr.GetScheme()); err != nil {
		return err
	}
	keeper := &certificate.Keeper{
		Reader: mgr.GetAPIReader(), Writer: mgr.GetClient(), Log: mgr.GetLogger().WithName("certificate"),
		Name: options.Name, Namespace: options.Namespace, Lifetime: options.CertificateLifetime,
	}
	server := webhook.NewServer(webhook.Options{Host: host, Port: port, TLSOpts: []func(*tls.Config){
		func(config *tls.Config) { config.GetCertificate = keeper.GetCertificate },
	}})
	reviewer := review.Reviewer{
		Reader:           surroundings.Reader{Dialects: dialects, Kinds: append(workloads.BuiltIn(), options.MoreKinds...), Cached: mgr.GetCache(), Live: mgr.GetAPIReader()},
		RuntimeClassName: options.RuntimeClassName, ToleratedTaints: tolerated, CheckDevices: options.CheckDevices, WarnOfQueue: options.WarnOfQueue,
	}
	if reviewer.Kueue = options.Kueue; options.Kueue {
		reviewer.Inventories = &surroundings.Inventories{Nodes: options.Nodes}
		server.Register("/kueue-workloads", review.Webhook(reviewer.KueueWorkload))
	}
	server.Register("/pods", review.Webhook(reviewer.Pod))
	server.Register("/pod-updates", review.Webhook(reviewer.PodUpdate))
	server.Register("/workloads", review.Webhook(reviewer.Workload))
	server.Register("/claims", review.Webhook(reviewer.Claim))
	server.Register("/objects", review.Webhook(reviewer.Object))

	cachesFilled, err := cacheSurroundings(mgr, dialects)
	if err != nil {
		return err
	}
	return errors.Join(
		mgr.Add(keeper), mgr.Add(server),
		mgr.AddReadyzCheck("webhook-certificate", keeper.Ready),
		mgr.AddReadyzCheck("webhook", server.StartedChecker()),
		mgr.AddReadyzCheck("webhook-caches", cachesFilled),
	)
}

func splitAddress(address string) (host string, port int, err error) {
	host, text, _ := net.SplitHostPort(address)
	if port, err = strconv.Atoi(text); err != nil || port < 1 || port > 65535 {
		return "", 0, fmt.Errorf("--webhook-bind-address is %q: write it like :9443 or 127.0.0.1:9443", address)
	}
	return host, port, nil
}

// parseTaints reads them one by one: a node cannot have two values for one key, but a cluster can.
func parseTaints(texts []string) (parsed []corev1.Taint, err error) {
	for _, text := range texts {
		taint, _, err := taints.ParseTaints([]string{text})
		if err != nil || len(taint) != 1 {
			return nil, fmt.Errorf("--webhook-tolerated-taints has %q: write KEY:EFFECT or KEY=VALUE:EFFECT, with the effect NoSchedule, PreferNoSchedule or NoExecute", text)
		}
		parsed = append(parsed, taint...)
	}
	return parsed, nil
}

// cacheSurroundings fills the caches at start, so that no pod has to wait for them.
func cacheSurroundings(mgr manager.Manager, dialects compat.Options) (healthz.Checker, error) {
	var synced []func() bool
	if dialects.Enabled(compat.Volcano) || dialects.Enabled(compat.HAMi) {
		for _, kind := range []client.Object{&corev1.Namespace{}, &corev1.ResourceQuota{}} {
			informer, err := mgr.GetCache().GetInformer(context.Background(), kind)
			if err != nil {
				return nil, err
			}
			synced = append(synced, informer.HasSynced)
		}
	}
	return func(*http.Request) error {
		for _, done := range synced {
			if !done() {
				return errors.New("still listing namespaces and quotas")
			}
		}
		return nil
	}, nil
}
