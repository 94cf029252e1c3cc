package chaos

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kerf-sh/kerf/internal/testbed/controlplane"
	"github.com/kerf-sh/kerf/test/chaos/internal/faultproxy"
)

const (
	noElection  = "--leader-elect=false"
	quickRepair = "--gang-repair-timeout=3s"
	slowRepair  = "--gang-repair-timeout=1h"
	// labelUnseen hides a pod from the replicas that have been told to overlook it.
	labelUnseen = "chaos.kerf.sh/unseen"
)

// A replica is a kerf-scheduler that reaches the API server through a proxy of its own. The proxy outlives its processes.
type replica struct {
	*controlplane.Process
	*faultproxy.Proxy
	site                *site
	dir, metrics, pprof string
	flags               []string
	view                *faultproxy.Injection
	scrapeTimeout       time.Duration
}

// newReplica does not start it, so that faults can be laid first.
func (s *site) newReplica(flags ...string) *replica {
	proxy, err := faultproxy.Start(s.plane.Config)
	require.NoError(s.t, err)
	s.t.Cleanup(proxy.Stop)
	address := func() string {
		port, err := controlplane.ReservePort()
		require.NoError(s.t, err)
		return fmt.Sprint("127.0.0.1:", port)
	}
	r := &replica{Proxy: proxy, site: s, dir: s.t.TempDir(), metrics: address(), pprof: address(), scrapeTimeout: 5 * time.Second}
	r.show(labelSite + "=" + s.name)
	kubeconfig := filepath.Join(r.dir, "kubeconfig")
	require.NoError(s.t, controlplane.WriteKubeconfig(proxy.Config, kubeconfig))
	r.flags = append([]string{
		"--kubeconfig=" + kubeconfig, "--leader-elect-namespace=" + s.name, "--metrics-bind-address=" + r.metrics, "--health-probe-bind-address=0",
		"--pprof-bind-address=" + r.pprof,
	}, flags...)
	s.t.Cleanup(func() {
		if r.Process == nil {
			return
		}
		r.Kill()
		log := r.Log()
		assert.NotRegexp(s.t, `(?m)^(panic|fatal error): |Observed a panic`, log)
		if s.t.Failed() {
			s.t.Logf("the log of the scheduler at %s ends:\n%s", r.metrics, log[max(len(log)-2000, 0):])
		}
	})
	return r
}

func (r *replica) show(labelSelector string) {
	if r.view != nil {
		r.view.Lift()
	}
	r.view = r.Inject(faultproxy.Lists("pods", "nodes"), faultproxy.Select(labelSelector))
}

func (r *replica) start() *replica {
	command := exec.Command(*schedulerPath, r.flags...)
	// Its memory is measured, so it must not inherit a setting that was meant for the control plane.
	command.Env = append(os.Environ(), "GOGC=100")
	process, err := controlplane.StartCommand(filepath.Join(r.dir, "log"), command)
	if assert.NoError(r.site.t, err) {
		r.Process = process
	}
	return r
}

// startPair returns once the first leads and the second stands by.
func (s *site) startPair(flags ...string) (leader, standby *replica) {
	leader = s.newReplica(flags...).start()
	leader.awaitLead()
	return leader, s.startStandby(flags...)
}

func (s *site) startStandby(flags ...string) *replica {
	standby := s.newReplica(flags...)
	asked := standby.count(func(r faultproxy.Request) bool { return r.Resource == "leases" })
	standby.start()
	s.awaitThat("the standby has read the lease", func() bool { return asked.Hits() > 1 })
	return standby
}

// count harms no request.
func (r *replica) count(match faultproxy.Match) *faultproxy.Injection {
	return r.Inject(match, faultproxy.Delay(0))
}

func (r *replica) awaitLead() {
	r.site.t.Helper()
	r.site.awaitThat("the scheduler leads", r.leads)
}

func (r *replica) leads() bool { return r.gauges()["kerf_scheduler_leader"] == 1 }

func (r *replica) ended() bool {
	select {
	case <-r.Done():
		return true
	default:
		return false
	}
}

// gauges sums each gauge over its labels. It returns nil if the replica does not answer.
func (r *replica) gauges() map[string]float64 {
	response, err := (&http.Client{Timeout: r.scrapeTimeout}).Get("http://" + r.metrics + "/metrics")
	if err != nil {
		return nil
	}
	defer response.Body.Close()
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(response.Body)
	if err != nil {
		return nil
	}
	sums := map[string]float64{}
	for name, family := range families {
		for _, metric := range family.Metric {
			sums[name] += metric.GetGauge().GetValue()
		}
	}
	return sums
}

// heapBytes collects the garbage first. The gauge of the live heap may count a scrape that was under way.
func (r *replica) heapBytes() (bytes float64) {
	// What is in a sync.Pool outlasts one collection.
	for range 2 {
		response, err := (&http.Client{Timeout: patience}).Get("http://" + r.pprof + "/debug/pprof/heap?gc=1&debug=1")
		require.NoError(r.site.t, err)
		profile, err := io.ReadAll(response.Body)
		require.NoError(r.site.t, errors.Join(err, response.Body.Close()))
		_, rest, _ := strings.Cut(string(profile), "# HeapAlloc = ")
		_, err = fmt.Sscan(rest, &bytes)
		require.NoError(r.site.t, err)
	}
	return bytes
}

// statusWrites matches the writes to one pod's status, by which the scheduler fences a bind.
func statusWrites(pod string) faultproxy.Match {
	return func(r faultproxy.Request) bool { return r.Resource == "pods/status" && r.Name == pod }
}
