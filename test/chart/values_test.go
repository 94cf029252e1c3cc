package chart

import (
	"errors"
	"io"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-sh/kerf/internal/testbed/controlplane"
)

const (
	chartDir         = "../../charts/kerf"
	oldestKubernetes = "--kube-version=1.30.0"
)

// run returns the output of helm or kubectl.
func run(t *testing.T, name string, stdin io.Reader, args ...string) (string, error) {
	t.Helper()
	path, err := controlplane.Binary(name)
	require.NoError(t, err)
	var complaints strings.Builder
	command := exec.CommandContext(t.Context(), path, args...)
	command.Stdin, command.Stderr = stdin, &complaints
	output, err := command.Output()
	if err != nil {
		return "", errors.Join(err, errors.New(complaints.String()))
	}
	return string(output), nil
}

func render(t *testing.T, args ...string) (string, error) {
	return run(t, "helm", nil, append([]string{"template", "kerf", chartDir, oldestKubernetes}, args...)...)
}

func TestBadValuesAreRefusedByName(t *testing.T) {
	for setting, name := range map[string]string{
		"simulatedcards=4xT4":                        "simulatedcards",
		"simulatedCards=four":                        "simulatedCards",
		"scheduler.replicas=0":                       "replicas",
		"scheduler.defaultPolicy=bestfit":            "best-fit",
		"nodes.driverRoot=run/nvidia":                "driverRoot",
		"devicePlugin.defaults.mig=dynamic":          "onDemand",
		"devicePlugin.defaults.enableMIG=true":       "enableMIG needs mig: onDemand",
		"devicePlugin.defaults.handOver=mounts":      "volume-mounts",
		"devicePlugin.defaults.memoryOvercommit=0":   "memoryOvercommit",
		"devicePlugin.pools[0].name=without-a-match": "nodeSelector",
		"compat.slurm.enabled=true":                  "slurm",
		// The device plugin would refuse these too, but only once an upgrade had stopped the one that worked.
		"devicePlugin.defaults.slotsPerCard=1001":      "slotsPerCard",
		"devicePlugin.defaults.memoryOvercommit=150":   "memoryOvercommit",
		"devicePlugin.defaults.coresOvercommit=11":     "coresOvercommit",
		"devicePlugin.defaults.cdiKind=gpu":            "cdiKind",
		"devicePlugin.defaults.excludeCards={-1}":      "excludeCards",
		"devicePlugin.defaults.excludeCards={nvidia0}": "excludeCards",
		"devicePlugin.pools[0].name=a,devicePlugin.pools[0].nodeSelector.a=b,devicePlugin.pools[0].slotsPerCard=1001": "slotsPerCard",
		// These would match no namespace, and so do nothing.
		"limiter.offNamespaces={Trusted}":        "offNamespaces",
		"compat.hami.namespaces={team-a team-b}": "namespaces",
	} {
		_, err := render(t, "--set", setting)
		require.ErrorContains(t, err, name, setting)
	}
}

func TestValuesThatCannotWorkAreRefused(t *testing.T) {
	const pool = "devicePlugin.pools[N].name=a,devicePlugin.pools[N].nodeSelector.a=b"
	for _, c := range [][2]string{
		{strings.ReplaceAll(pool, "N]", "0]") + "," + strings.ReplaceAll(pool, "N]", "1]"), `two pools named "a"`},
		{"devicePlugin.updateStrategy.rollingUpdate.maxSurge=1", "maxSurge"},
		{"devicePlugin.updateStrategy.rollingUpdate.maxSurge=10%", "maxSurge"},
		{"monitor.updateStrategy.type=Recreate", "OnDelete"},
		{"monitor.updateStrategy.type=OnDelete,monitor.updateStrategy.rollingUpdate.maxUnavailable=1", "rollingUpdate"},
		{"devicePlugin.serviceAccount.name=kerf-scheduler", "an account of its own"},
		{"scheduler.serviceAccount.create=false,scheduler.serviceAccount.annotations.a=b", "annotations"},
		{"admission.port=8080", "must differ"},
		{"dashboard.path=gpus", "path"},
		{"dashboard.ingress.enabled=true", "needs dashboard.enabled"},
		{"dashboard.enabled=true,dashboard.ingress.enabled=true", "needs dashboard.ingress.host"},
		{"admission.port=443", "port"},
		{"admission.namespaceSelector.team=ml", "team"},
		{"image.digest=0123", "digest"},
		{"fullnameOverride=GPU", "fullnameOverride"},
		{"commonLabels.tier=1", "tier"},
		{"monitor.extraEnv[0].value=x", "name"},
	} {
		_, err := render(t, "--set", c[0])
		require.ErrorContains(t, err, c[1], c[0])
	}
}

func TestTheManualsSimulatedCardsAreAccepted(t *testing.T) {
	plugin := podsOf(t, "--set-literal=simulatedCards=2xH200,1xT4:faulty")["device-plugin"]
	require.Contains(t, plugin.Containers[0].Args, "--simulated-cards=2xH200,1xT4:faulty")
}

func TestOlderKubernetesIsRefused(t *testing.T) {
	_, err := render(t, "--kube-version=1.29.9")
	require.ErrorContains(t, err, "1.30")
}

func TestTheProgramsKnowEveryFlagThatTheChartPasses(t *testing.T) {
	for _, values := range []string{"--values=testdata/everything.yaml", usualValues, "--set=simulatedCards=2xT4"} {
		pods := podsOf(t, values)
		require.GreaterOrEqual(t, len(pods), 4)
		for _, pod := range pods {
			container := pod.Containers[0]
			program, err := controlplane.Program(container.Command[0])
			require.NoError(t, err)
			// The flags before --help are parsed first.
			args := append(append(container.Command[1:], container.Args...), "--help")
			output, err := exec.CommandContext(t.Context(), program, args...).CombinedOutput()
			require.NoError(t, err, "%s %v: %s", program, args, output)
		}
	}
}

func TestSimulatedCardsNeedNoPrivilege(t *testing.T) {
	for component, pod := range podsOf(t, "--set=simulatedCards=2xT4") {
		require.False(t, pod.HostPID, component)
		require.Nil(t, pod.Containers[0].SecurityContext.Privileged, component)
	}
}
