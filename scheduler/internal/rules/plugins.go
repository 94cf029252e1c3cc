package rules

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/runtime"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/feature"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/interpodaffinity"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/nodeaffinity"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/nodeports"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/nodeunschedulable"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/nodevolumelimits"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/podtopologyspread"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/tainttoleration"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/volumebinding"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/volumerestrictions"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/volumezone"
)

// volumeBindTimeoutSeconds is kube-scheduler's default.
const volumeBindTimeoutSeconds = 600

type plugins struct {
	// nodeOnly look at nothing but the pod and the node; relational at other pods and objects too.
	nodeOnly, relational []filter
	scorers              []scorer
	volumes              filter
}

// A filter is a plugin with the words for its refusals, which follow "1 node".
type filter struct {
	fwk.FilterPlugin
	refusal string
	// detailed filters have several reasons worth telling apart.
	detailed bool
}

type scorer struct {
	fwk.ScorePlugin
	weight int64
}

func newPlugins(ctx context.Context, h fwk.Handle) (*plugins, error) {
	// The API server drops the fields of features that a cluster has off, so honouring them all is safe.
	features := feature.Features{
		EnableNodeInclusionPolicyInPodTopologySpread: true,
		EnableMatchLabelKeysInPodTopologySpread:      true,
		EnableTaintTolerationComparisonOperators:     true,
		EnableVolumeAttributesClass:                  true,
		EnableVolumeLimitScaling:                     true,
	}
	type factory func(context.Context, runtime.Object, fwk.Handle, feature.Features) (fwk.Plugin, error)
	var failures error
	build := func(create factory, args runtime.Object, refusal string, detailed bool) filter {
		plugin, err := create(ctx, args, h, features)
		failures = errors.Join(failures, err)
		filtering, _ := plugin.(fwk.FilterPlugin)
		return filter{filtering, refusal, detailed}
	}
	taints := build(tainttoleration.New, nil, "has a taint that it does not tolerate", false)
	nodeAffinity := build(nodeaffinity.New, &config.NodeAffinityArgs{}, "is outside its node selector or affinity", false)
	podAffinity := build(interpodaffinity.New, &config.InterPodAffinityArgs{HardPodAffinityWeight: 1, IgnorePreferredTermsOfExistingPods: true},
		"is ruled out by pod affinity", true)
	// Without default constraints, which would outrank the card policy for every pod of a Deployment.
	spread := build(podtopologyspread.New, &config.PodTopologySpreadArgs{DefaultingType: config.ListDefaulting},
		"is ruled out by its topology spread", false)
	volumes := build(volumebinding.New, &config.VolumeBindingArgs{BindTimeoutSeconds: volumeBindTimeoutSeconds}, "is ruled out by its volumes", true)
	p := &plugins{
		volumes:  volumes,
		nodeOnly: []filter{build(nodeunschedulable.New, nil, "is cordoned", false), taints, nodeAffinity},
		relational: []filter{
			build(nodeports.New, nil, "has one of its host ports in use", false),
			build(volumerestrictions.New, nil, "is ruled out by its volumes", true),
			build(nodevolumelimits.NewCSI, nil, "is at the limit of attached volumes", false),
			volumes,
			build(volumezone.New, nil, "is outside its volume's zone", false),
			spread, podAffinity,
		},
	}
	if failures != nil {
		return nil, failures
	}
	// The weights are kube-scheduler's.
	for plugin, weight := range map[filter]int64{taints: 3, nodeAffinity: 2, spread: 2, podAffinity: 2} {
		p.scorers = append(p.scorers, scorer{plugin.FilterPlugin.(fwk.ScorePlugin), weight})
	}
	return p, nil
}
