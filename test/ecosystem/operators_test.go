//go:build e2e

package ecosystem

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/testbed/controlplane"
	"github.com/kerf-sh/kerf/internal/testbed/simcluster"
	"github.com/kerf-sh/kerf/internal/testbed/user"
)

var (
	cluster  *simcluster.Cluster
	onlyGets = flag.Bool("obtain", false, "get the programs and end, since the tests have no network")
)

func TestMain(m *testing.M) {
	flag.Parse()
	if err := run(m); err != nil {
		log.Fatal(err)
	}
}

func run(m *testing.M) (err error) {
	if *onlyGets {
		for _, each := range append(controllers(), kueueWith("")) {
			_, failure := each.obtain()
			err = errors.Join(err, failure)
		}
		return err
	}
	// Kubeflow's operator listens on every address, and reads a fixed path under /tmp.
	if os.Getenv("KERF_E2E_ISOLATED") == "" {
		return errors.New("these tests need namespaces of their own: run `make test-ecosystem`")
	}
	if err := coverTmp(); err != nil {
		return err
	}
	if output, err := exec.Command("ip", "link", "set", "lo", "up").CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	ctx := context.Background()
	nodes := append(poolNodes(), simcluster.Node{Name: "n", Cards: "32xA100-40GB"})
	if cluster, err = simcluster.Start(ctx, simcluster.Options{Nodes: nodes, ControllerManager: true, ChartValues: []string{"admission.kueue=true"}}); err != nil {
		return err
	}
	defer cluster.Stop()
	var running []*controlplane.Process
	for _, each := range controllers() {
		process, err := each.start(ctx, cluster.ControlPlane)
		if err != nil {
			return fmt.Errorf("starting %s: %w", each.module, err)
		}
		defer process.Kill()
		running = append(running, process)
	}
	if err := prepareKueue(ctx); err != nil {
		return fmt.Errorf("starting Kueue: %w", err)
	}
	defer func() { kueueProcess.Kill() }()
	if m.Run() != 0 {
		for _, process := range append(running, kueueProcess) {
			text := process.Log()
			fmt.Println(text[max(len(text)-3000, 0):])
		}
	}
	return nil
}

// coverTmp keeps what is written to /tmp in memory. What is there stays in view, as that may be the checkout.
func coverTmp() error {
	const upper, work = "/var/lib/layers/tmp/upper", "/var/lib/layers/tmp/work"
	if err := errors.Join(os.MkdirAll(upper, 0o755), os.MkdirAll(work, 0o755)); err != nil {
		return err
	}
	return syscall.Mount("overlay", "/tmp", "overlay", 0, "lowerdir=/tmp,upperdir="+upper+",workdir="+work)
}

// A team has a queue of its own name, in which every pod takes one card.
type team struct {
	*user.User
	t     *testing.T
	queue *unstructured.Unstructured
}

func newTeam(t *testing.T, cards int) team {
	t.Parallel()
	u := user.New(t, cluster.Config)
	return team{u, t, u.Make(fmt.Sprintf("{apiVersion: kerf.sh/v1alpha1, kind: Queue, metadata: {name: %s}, spec: {limit: {kerf.sh/vgpu-number: %d}}}", u.Namespace, cards))}
}

func (m team) allow(cards int) {
	require.NoError(m.t, m.Change(m.queue, fmt.Sprintf("spec: {limit: {kerf.sh/vgpu-number: %d}}", cards)))
}

// submit makes a gang of all. In the spec, POD stands for a pod template. It waits for the operator's own webhook to answer.
func (m team) submit(apiVersion, kind, container, spec string) {
	pod := "{spec: {containers: [{name: " + container + ", image: none, resources: {limits: {kerf.sh/vgpu-memory: 1Gi}}}]}}"
	manifest := fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: job, labels: {kerf.sh/queue: %s}, annotations: {kerf.sh/min-member: all}}, spec: {%s}}",
		apiVersion, kind, m.Namespace, strings.ReplaceAll(spec, "POD", pod))
	m.Eventually(func(c *assert.CollectT) {
		_, err := m.Submit(manifest)
		assert.NoError(c, err)
	})
}

// await waits until so many pods run in each of so many groups, and so many others wait for the queue's limit.
func (m team) await(groups, each, waiting int) {
	m.t.Helper()
	m.Eventually(func(c *assert.CollectT) {
		var pods corev1.PodList
		require.NoError(c, m.List(m.t.Context(), &pods, client.InNamespace(m.Namespace)))
		running, limited := map[string]int{}, 0
		for _, pod := range pods.Items {
			if grant, err := api.GrantOf(&pod); err == nil {
				assert.Equal(c, m.Namespace, grant.Queue)
				running[grant.Group]++
			} else if pod.Spec.SchedulerName == api.SchedulerName && assert.NotEmpty(c, pod.Status.Conditions) &&
				assert.Equal(c, api.ReasonQueueLimit, pod.Status.Conditions[0].Reason, pod.Status.Conditions[0].Message) {
				limited++
			}
		}
		assert.Len(c, running, groups)
		for group, members := range running {
			assert.Equal(c, each, members, group)
		}
		assert.Equal(c, waiting, limited)
	})
}

func TestEachReplicaOfALeaderWorkerSetIsAGang(t *testing.T) {
	m := newTeam(t, 5)
	m.submit("leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet", "main", "replicas: 2, leaderWorkerTemplate: {size: 3, workerTemplate: POD}")
	m.await(1, 3, 3)
	m.allow(6)
	m.await(2, 3, 0)
}

func TestALeaderThatMustBeReadyFirstStartsOnlyWithRoomForItsWorkers(t *testing.T) {
	m := newTeam(t, 4)
	m.submit("leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet", "main",
		"replicas: 3, startupPolicy: LeaderReady, leaderWorkerTemplate: {size: 3, leaderTemplate: POD, workerTemplate: POD}")
	m.await(1, 3, 2)
	m.allow(9)
	m.await(3, 3, 0)
}

func TestAJobSetsJobsAreOneGang(t *testing.T) {
	m := newTeam(t, 4)
	m.submit("jobset.x-k8s.io/v1alpha2", "JobSet", "main", `replicatedJobs: [{name: driver, template: {spec: {template: POD}}},
		{name: workers, replicas: 2, template: {spec: {parallelism: 2, completions: 2, template: POD}}}]`)
	m.await(0, 0, 5)
	m.allow(5)
	m.await(1, 5, 0)
}

func TestAJobThatDependsOnAnotherIsAGangOfItsOwn(t *testing.T) {
	m := newTeam(t, 3)
	m.submit("jobset.x-k8s.io/v1alpha2", "JobSet", "main", `replicatedJobs: [{name: servers, template: {spec: {parallelism: 2, completions: 2, template: POD}}},
		{name: clients, dependsOn: [{name: servers, status: Ready}], template: {spec: {parallelism: 2, completions: 2, template: POD}}}]`)
	m.await(1, 2, 2)
	m.allow(4)
	m.await(2, 2, 0)
}

const rayCluster = "headGroupSpec: {template: POD}, workerGroupSpecs: [{groupName: w, replicas: 2, minReplicas: 0, maxReplicas: 4, template: POD}]"

func TestARayClusterIsAGang(t *testing.T) {
	m := newTeam(t, 2)
	m.submit("ray.io/v1", "RayCluster", "ray", rayCluster)
	m.await(0, 0, 3)
	m.allow(3)
	m.await(1, 3, 0)
}

func TestARayJobStartsOnlyWithRoomForItsSubmitter(t *testing.T) {
	m := newTeam(t, 3)
	m.submit("ray.io/v1", "RayJob", "ray", "entrypoint: 'true', rayClusterSpec: {"+rayCluster+"}, submitterPodTemplate: "+
		"{spec: {restartPolicy: Never, containers: [{name: submit, image: none, resources: {limits: {kerf.sh/vgpu-memory: 1Gi}}}]}}")
	m.await(0, 0, 3)
	m.allow(4)
	m.await(1, 4, 0)
}

func TestAPyTorchJobIsAGang(t *testing.T) {
	m := newTeam(t, 2)
	m.submit("kubeflow.org/v1", "PyTorchJob", "pytorch", "pytorchReplicaSpecs: {Master: {template: POD}, Worker: {replicas: 2, template: POD}}")
	m.await(0, 0, 3)
	m.allow(3)
	m.await(1, 3, 0)
}
