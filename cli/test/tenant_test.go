package test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/kerf-sh/kerf/cli/internal/overview"
	"github.com/kerf-sh/kerf/cli/internal/top"
	"github.com/kerf-sh/kerf/cli/internal/why"
	"github.com/kerf-sh/kerf/internal/testbed/controlplane"
	"github.com/kerf-sh/kerf/internal/testbed/simcluster"
	"github.com/kerf-sh/kerf/internal/testbed/user"
	"github.com/kerf-sh/kerf/internal/testbed/webhook"
)

// The flags of the team's two kinds of user.
const (
	developer = " -n vision-dev --as dev --as-group vision-devs"
	manager   = " -n vision-dev --as lead --as-group vision-leads"
)

// A team is the one that the how-to page onboards. Its pod "first" fills its limit, and "second" waits.
type team struct {
	*simcluster.Cluster
	kerf shell
}

func TestTenantsGetTrueAnswers(t *testing.T) {
	// The controller manager fills the role "edit".
	c := simcluster.ForTest(t, simcluster.Options{Nodes: []simcluster.Node{{Name: "gpu-1", Cards: "1xA100-40GB"}}, ControllerManager: true})
	s := team{c, newShell(t, "KUBECONFIG="+c.Kubeconfig)}
	scheduler, kubeconfig := rest.CopyConfig(c.Config), filepath.Join(t.TempDir(), "kubeconfig")
	scheduler.Impersonate.UserName = webhook.SchedulerUser
	require.NoError(t, controlplane.WriteKubeconfig(scheduler, kubeconfig))
	require.NoError(t, c.RestartScheduler(t.Context(), "--kubeconfig", kubeconfig))

	page, err := os.ReadFile("../../docs/how-to/onboard-a-team.md")
	require.NoError(t, err)
	s.kubectl(t, string(regexp.MustCompile("(?s)```yaml\n(.*?)```").FindSubmatch(page)[1]), "apply -f-")
	s.kubectl(t, podManifest("name: neighbour", "kerf.sh/vgpu-memory: 2Gi", ""), "create -f-")
	s.kubectl(t, podManifest("name: first", "kerf.sh/vgpu-memory: 8Gi, cpu: 2", ""), "create -f-"+developer)
	s.kubectl(t, podManifest("name: second", "kerf.sh/vgpu-memory: 4Gi", ""), "create -f-"+developer)

	t.Run("TheTeamSeesItsQueue", s.seesItsQueue)
	t.Run("WhatItMayNotSeeIsAnError", s.failsOnTheRest)
	t.Run("TheSharedDashboardShowsEachTheirOwn", s.sharesTheDashboard)
	t.Run("ThePlaceInLineCountsPodsThatItCannotSee", s.learnsItsPlace)
	t.Run("AMisspeltQueueIsMissing", s.seesAMissingQueue)
	t.Run("NodesAndPodsAloneGiveNoFalseAnswer", s.withNodesAndPods)
	t.Run("TheClusterReaderSeesWhatAnAdministratorDoes", s.asClusterReader)
	t.Run("AReportGoesWithTheLastUse", s.reportGoes)
}

// kubectl tries until it succeeds, since new rights and service accounts take a moment.
func (s team) kubectl(t *testing.T, stdin, line string) (printed string) {
	t.Helper()
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		var err error
		printed, err = s.Kubectl(t.Context(), stdin, strings.Fields(line)...)
		require.NoError(c, err)
	}, patience, pause)
	return printed
}

func (s team) shows(t *testing.T, line string, patterns ...string) (got result) {
	t.Helper()
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		got = s.kerf.run(c, line)
		require.Zero(c, got.status, got.stderr)
		for _, pattern := range patterns {
			assert.Regexp(c, pattern, got.stdout)
		}
	}, patience, 5*pause)
	return got
}

func (s team) fails(t *testing.T, line, cause string) {
	t.Helper()
	got := s.kerf.run(t, line)
	assert.Equal(t, result{"", got.stderr, 1}, got, line)
	assert.Regexp(t, "kerf: .*cannot be known: .*"+cause, got.stderr)
}

func (s team) seesItsQueue(t *testing.T) {
	for _, who := range []string{developer, manager, ""} {
		got := s.shows(t, "top queues"+who, `vision +3 .* 8Gi +4Gi +8Gi,cpu=64,pods=100,A100=1 .* 1 +1\n`,
			`vision +kerf.sh/vgpu-memory +8Gi +4Gi +8Gi\nvision +cpu +2 +none +64\nvision +pods +1 +none +100\nvision +A100 cards +0.2 +none +1\n`)
		assert.NotContains(t, got.stdout, "namespace:vision-dev")
		s.shows(t, "why second -n vision-dev"+who, `in queue vision\.`, "limited to 8 GiB", "place 1 of 1 waiting pod\n")
		s.shows(t, "top pods -n vision-dev"+who, `first .* 8Gi .* vision\n`)
	}
	s.shows(t, "why first"+developer, `GPU-\S+: holds 8 GiB`)
	s.shows(t, "top queues -o yaml"+developer, "granted: \"1\"\n +limit: \"100\"\n +resource: pods")
	assert.Equal(t, "8Gi/8Gi 1/100", s.kubectl(t, "",
		`get queue.kerf.sh vision -o=jsonpath={.status.quotas[1].granted}/{.status.quotas[1].limit}{"\x20"}{.status.quotas[2].granted}/{.status.quotas[2].limit}`))
	view := s.dashboard(t, developer)
	assert.Equal(t, []any{nil, nil, "vision-dev"}, []any{view["totals"], view["nodes"], view["namespace"]})
	assert.Equal(t, "vision", view["waiting"].([]any)[0].(map[string]any)["queue"])
}

func (s team) dashboard(t *testing.T, who string, notes ...string) (view map[string]any) {
	process, err := controlplane.StartCommand(filepath.Join(t.TempDir(), "log"), s.kerf.command("dashboard --address 127.0.0.1:0"+who))
	require.NoError(t, err)
	defer process.Stop()
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		url := regexp.MustCompile(`is at (\S+) `).FindStringSubmatch(process.Log())
		require.NotNil(c, url, process.Log())
		response, err := http.Get(url[1] + "overview.json")
		require.NoError(c, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		require.NoError(c, err)
		require.NoError(c, json.Unmarshal(body, &view))
		for _, note := range notes {
			assert.Contains(c, view["notes"], note)
		}
	}, patience, pause)
	return view
}

func (s team) fit(t *testing.T) string {
	file := filepath.Join(t.TempDir(), "pod.yaml")
	require.NoError(t, os.WriteFile(file, []byte(podManifest("name: more", "kerf.sh/vgpu-memory: 4Gi", "")), 0o600))
	return "simulate fit -n vision-dev -f " + file
}

func (s team) failsOnTheRest(t *testing.T) {
	for _, line := range []string{"top", "top cards gpu-1", "top by zone", s.fit(t)} {
		s.fails(t, line+developer, "you may not list nodes")
	}
	s.fails(t, "top pods -A"+developer, "only in namespace vision-dev")
	for _, line := range []string{"top pods", "top queues", "why neighbour"} {
		s.fails(t, line+developer+" -n default", "you may not list pods in namespace default")
	}
	assert.Equal(t, 2, s.kerf.run(t, "doctor"+developer).status)
	_, err := s.Kubectl(t.Context(), "", strings.Fields("delete queuereport queues"+developer)...)
	assert.ErrorContains(t, err, "forbidden")
}

func (s team) learnsItsPlace(t *testing.T) {
	s.kubectl(t, "", `patch queue.kerf.sh vision --type=merge -p={"spec":{"namespaces":["vision-dev","default"]}}`)
	s.kubectl(t, "", "create priorityclass high --value=10 --preemption-policy=Never")
	for i := range 2 {
		s.kubectl(t, podManifest(fmt.Sprintf("name: neighbour-%d, labels: {kerf.sh/queue: vision}", i), "kerf.sh/vgpu-memory: 1Gi", "priorityClassName: high"), "create -f-")
	}
	s.shows(t, "why second"+developer, "place 3 of 3 waiting pods")
	assert.Equal(t, &why.Place{First: 3, Last: 3, Of: 3}, decode[why.Answer](t, s.kerf, "why second"+developer).Place)
	assert.NotRegexp(t, `neighbour|\bdefault\b`, s.kubectl(t, "", "get queuereport queues -o yaml"+developer))
}

func (s team) seesAMissingQueue(t *testing.T) {
	s.kubectl(t, podManifest("name: typo, labels: {kerf.sh/queue: visoin}", "kerf.sh/vgpu-memory: 1Gi", ""), "create -f-"+developer)
	for _, who := range []string{developer, ""} {
		s.shows(t, "top queues"+who, `visoin \(missing\) +- .* 0 +1\n`, `visoin: there is no such Queue: did you mean vision\?`)
	}
	s.shows(t, "why typo"+developer, "If you meant the queue vision")
}

func (s team) withNodesAndPods(t *testing.T) {
	const who = " -n vision-dev --as lister"
	s.kubectl(t, "", "create clusterrole lister --verb=list --resource=nodes,pods")
	s.kubectl(t, "", "create clusterrolebinding lister --clusterrole=lister --user=lister")
	s.shows(t, "top"+who, "10Gi +40Gi")
	s.shows(t, "why second"+who, "in an unknown queue", "limited to 8 GiB")
	s.fails(t, s.fit(t)+who, "you may not list queues")
	s.fails(t, "top queues"+who, "you may not list queues")
	s.fails(t, "why group/any"+who, "you may not list podgroups")
	assert.Nil(t, s.dashboard(t, who, "you may not watch pods, so they may be out of date")["queues"])
}

func (s team) asClusterReader(t *testing.T) {
	const who = " --as reader"
	s.kubectl(t, "", "create clusterrolebinding reader --clusterrole=kerf-cluster-reader --user=reader")
	s.kubectl(t, "", "create rolebinding reader --role=kerf-cluster-reader --user=reader -n "+webhook.Namespace)
	s.kubectl(t, "", "auth can-i get pods --subresource=proxy -n "+webhook.Namespace+who)
	s.shows(t, "top"+who, "10Gi +40Gi")
	for _, line := range []string{"top", "top pods -A", s.fit(t)} {
		assert.Equal(t, s.kerf.run(t, line), s.kerf.run(t, line+who), line)
	}
	assert.Contains(t, s.kerf.run(t, s.fit(t)+who).stdout, "queue vision is limited")
	assert.Equal(t, decode[top.List[overview.Queue]](t, s.kerf, "top queues").Notes, decode[top.List[overview.Queue]](t, s.kerf, "top queues"+who).Notes)
	got, want := s.kerf.diagnoses(t, who), s.kerf.diagnoses(t, "")
	// These two need a trial pod, which a reader may not make.
	got["webhook"], got["runtime-class"] = want["webhook"], want["runtime-class"]
	assert.Equal(t, want, got)
}

func (s team) reportGoes(t *testing.T) {
	s.kubectl(t, "", "get queuereport queues")
	s.kubectl(t, "", "delete pods --all --force")
	s.kubectl(t, "", `patch queue.kerf.sh vision --type=merge -p={"spec":{"namespaces":["vision-dev"]}}`)
	s.kubectl(t, "", "wait --for=delete queuereport/queues")
}

// podManifest starts with a separator, without which kubectl takes the braces for JSON.
func podManifest(metadata, limits, spec string) string {
	return "---\n" + user.Pod(metadata, limits, spec)
}
