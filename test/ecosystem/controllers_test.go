//go:build e2e

package ecosystem

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/kerf-sh/kerf/internal/testbed/binaries"
	"github.com/kerf-sh/kerf/internal/testbed/controlplane"
)

// A controller is another project's, built from its Go module. The paths are within that.
type controller struct {
	module, version, program string
	crds, webhooks           string
	// config is the apiVersion of its configuration file, if it takes one. More lines of the file may follow.
	config string
	flags  []string
}

func controllers() []controller {
	quiet := []string{"--metrics-bind-address=0", "--health-probe-bind-address=0"}
	return []controller{
		{"sigs.k8s.io/lws", "v0.10.0", "cmd", "config/crd/bases", "config/webhook/manifests.yaml", "config.lws.x-k8s.io/v1alpha1", quiet},
		{"sigs.k8s.io/jobset", "v0.12.0", "", "config/components/crd/bases", "config/components/webhook/manifests.yaml", "config.jobset.x-k8s.io/v1alpha1", quiet},
		{"github.com/ray-project/kuberay/ray-operator", "v1.5.0", "", "config/crd/bases", "", "",
			[]string{"--metrics-addr=0", "--health-probe-bind-address=0", "--enable-leader-election=false"}},
		{"github.com/kubeflow/training-operator", "v1.9.3", "cmd/training-operator.v1", "manifests/base/crds", "", "", quiet},
	}
}

// obtain returns a folder that holds the program, and the module's source under src.
func (c controller) obtain() (string, error) {
	return binaries.Cached(filepath.Base(c.module)+"-"+c.version, func(dir string) error {
		fmt.Fprintf(os.Stderr, "Building %s, which takes minutes the first time...\n", c.module)
		install := exec.Command("go", "install", "-ldflags=-s", filepath.Join(c.module, c.program)+"@"+c.version)
		install.Env = append(os.Environ(), "GOBIN="+filepath.Join(dir, "bin"))
		if output, err := install.CombinedOutput(); err != nil {
			return fmt.Errorf("%w\n%s", err, output)
		}
		var module struct{ Dir string }
		text, err := exec.Command("go", "mod", "download", "-json", c.module+"@"+c.version).Output()
		if err = errors.Join(err, json.Unmarshal(text, &module)); err != nil {
			return err
		}
		for _, part := range []string{c.crds, filepath.Dir(c.webhooks)} {
			if part != "." {
				err = errors.Join(err, os.CopyFS(filepath.Join(dir, "src", part), os.DirFS(filepath.Join(module.Dir, part))))
			}
		}
		return err
	})
}

func (c controller) start(ctx context.Context, plane *controlplane.ControlPlane) (*controlplane.Process, error) {
	dir, err := c.obtain()
	if err != nil {
		return nil, err
	}
	crds, _ := filepath.Glob(filepath.Join(dir, "src", c.crds, "*_*.yaml")) // The pattern is sound.
	programs, _ := filepath.Glob(filepath.Join(dir, "bin", "*"))
	if err := plane.InstallCRDs(crds...); err != nil {
		return nil, err
	}
	flags := append([]string{"--kubeconfig=" + plane.Kubeconfig}, c.flags...)
	port, err := controlplane.ReservePort()
	if err != nil {
		return nil, err
	}
	if c.webhooks != "" {
		config, err := c.installWebhooks(plane, dir, port)
		if err != nil {
			return nil, err
		}
		flags = append(flags, "--config="+config)
	} else if strings.Contains(c.module, "kubeflow") {
		if err := prepareKubeflow(ctx, plane); err != nil {
			return nil, err
		}
	}
	process, err := controlplane.StartProcess(filepath.Join(plane.Dir, filepath.Base(c.module)+".log"), programs[0], flags...)
	if err != nil || c.webhooks == "" {
		return process, err
	}
	return process, process.Await(ctx, func(context.Context) error {
		connection, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", port))
		if err != nil {
			return err
		}
		return connection.Close()
	})
}

// installWebhooks returns the configuration file with which the controller serves them.
func (c controller) installWebhooks(plane *controlplane.ControlPlane, dir string, port int) (path string, err error) {
	options := envtest.WebhookInstallOptions{Paths: []string{filepath.Join(dir, "src", c.webhooks)}, LocalServingHost: "127.0.0.1", LocalServingPort: port}
	if err := options.PrepWithoutInstalling(); err != nil {
		return "", err
	}
	// Each project leaves the prefix to kustomize. With this one they come after Kerf's webhook, which must then be called again.
	prefix := "z-" + filepath.Base(c.module) + "-"
	for _, each := range options.MutatingWebhooks {
		each.Name = prefix + each.Name
	}
	for _, each := range options.ValidatingWebhooks {
		each.Name = prefix + each.Name
	}
	if err := options.Install(plane.Config); err != nil {
		return "", err
	}
	path = filepath.Join(plane.Dir, filepath.Base(c.module)+".yaml")
	return path, os.WriteFile(path, fmt.Appendf(nil, `apiVersion: %s
kind: Configuration
leaderElection: {leaderElect: false}
internalCertManagement: {enable: false}
webhook: {host: 127.0.0.1, port: %d, certDir: %s}`, c.config, options.LocalServingPort, options.LocalServingCertDir), 0o600)
}

// prepareKubeflow makes what its operator waits for before it starts: a certificate at a fixed path, and objects to keep it in.
func prepareKubeflow(ctx context.Context, plane *controlplane.ControlPlane) error {
	var certificate envtest.WebhookInstallOptions
	if err := certificate.PrepWithoutInstalling(); err != nil {
		return err
	}
	// It looks under /tmp, and serves from under TMPDIR.
	for _, root := range []string{"/tmp", os.TempDir()} {
		if err := os.CopyFS(root+"/k8s-webhook-server/serving-certs", os.DirFS(certificate.LocalServingCertDir)); err != nil && !errors.Is(err, os.ErrExist) {
			return err
		}
	}
	_, err := plane.Kubectl(ctx, `---
{apiVersion: v1, kind: Namespace, metadata: {name: kubeflow}}
---
{apiVersion: v1, kind: Secret, metadata: {namespace: kubeflow, name: training-operator-webhook-cert}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: validator.training-operator.kubeflow.org},
 webhooks: [{name: none.kubeflow.org, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {url: "https://127.0.0.1"}}]}`, "apply", "--filename=-")
	return err
}
