package observability

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/inspection"
)

func TestWhatThePluginFoundIsReportedByContainer(t *testing.T) {
	t.Parallel()
	n := newNode(t, sharedPlane(t), 2)
	store, limited := inspection.Store{Dir: t.TempDir()}, []string{n.cards[0].UUID}
	for name, finding := range map[string]inspection.Finding{
		"both":       {LimiterLoaded: true, DriverLimited: limited},
		"static":     {DriverLimited: limited},
		"other-card": {LimiterLoaded: true, DriverLimited: []string{n.cards[1].UUID}},
		"off":        {LimiterOff: true},
		"noexec":     {LimiterFault: "noexec"},
		"restarted":  {LimiterLoaded: true, DriverLimited: limited, CardFault: "no device node", ContainerID: "earlier"},
		"damaged":    {},
	} {
		pod := n.pod(name, holding("main", n.share(0, 1024, 0)))
		if finding.ContainerID == "" {
			finding.ContainerID = containerID(pod, "main")
		}
		require.NoError(t, store.Put(pod.UID, "main", finding))
		switch name {
		case "static":
			n.process(cgroupOf(pod, "main"), 0, 512, 0)
		case "damaged":
			require.NoError(t, os.WriteFile(filepath.Join(store.Dir, string(pod.UID), "main.json"), []byte("{"), 0o600))
		}
	}
	n.tellDriver()

	monitor := n.monitor("--findings-dir=" + store.Dir)
	monitor.eventually(t, func(t *assert.CollectT, p page) {
		assert.Equal(t, figures{"both/both": 1, "static/driver": 1, "other-card/limiter": 1, "off/none": 1, "noexec/none": 1},
			p.by("kerf_container_enforcement", "pod", "enforcement"))
		for metric, faulty := range map[string]string{"kerf_container_card_missing": "restarted", "kerf_container_limiter_failed": "noexec"} {
			assert.Equal(t, figures{"": 1}, p.by(metric), metric)
			assert.EqualValues(t, 1, p.by(metric, "pod")[faulty], metric)
		}
		assert.Contains(t, monitor.Log(), "main.json is damaged")
	})
	require.Subset(t, usageOf(t, monitor)[0].Cards[0].Containers, []api.ContainerUsage{
		{Namespace: n.name, Pod: "noexec", Container: "main", Enforcement: api.EnforcementNone, LimiterFault: "noexec"},
		{Namespace: n.name, Pod: "restarted", Container: "main", CardFault: "no device node"},
	})
}
