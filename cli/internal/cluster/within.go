package cluster

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kerf-sh/kerf/api"
)

// Within returns what the tenant of a namespace may know: its own objects, the nodes that its pods are on, and its own
// use of them. It is built up from nothing, so a field that Snapshot gains stays out until it is copied here.
func (s *Snapshot) Within(namespace string) *Snapshot {
	own := &Snapshot{
		Name: s.Name, Namespace: namespace, Usage: map[string]api.NodeUsage{}, Gaps: s.gapsWithin(namespace),
		Pods: inNamespace(s.Pods, namespace), Groups: inNamespace(s.Groups, namespace), Reports: inNamespace(s.Reports, namespace),
		Evictions: inNamespace(s.Evictions, namespace),
	}
	hide := newCensor(own, s).hide
	nodes := map[string]bool{}
	for i, pod := range own.Pods {
		pod = new(*pod)
		pod.Status.Message, pod.Status.Conditions = hide(pod.Status.Message), slices.Clone(pod.Status.Conditions)
		for j, condition := range pod.Status.Conditions {
			pod.Status.Conditions[j].Message = hide(condition.Message)
		}
		own.Pods[i], nodes[pod.Spec.NodeName] = pod, true
	}
	for i, group := range own.Groups {
		own.Groups[i] = new(*group)
		own.Groups[i].Status.Message = hide(group.Status.Message)
	}
	for i, event := range own.Evictions {
		own.Evictions[i] = new(*event)
		own.Evictions[i].Message = hide(event.Message)
	}
	for _, name := range slices.Sorted(maps.Keys(nodes)) {
		if node := Find(s.Nodes, "", name); node != nil {
			own.Nodes = append(own.Nodes, node)
		}
		if usage, ok := s.Usage[name]; ok {
			own.Usage[name] = usageWithin(usage, namespace)
		}
	}
	return own
}

func inNamespace[T metav1.Object](objects []T, namespace string) (own []T) {
	for _, object := range objects {
		if object.GetNamespace() == namespace {
			own = append(own, object)
		}
	}
	return own
}

func usageWithin(usage api.NodeUsage, namespace string) api.NodeUsage {
	usage.Cards = slices.Clone(usage.Cards)
	for i, card := range usage.Cards {
		usage.Cards[i].Containers = slices.DeleteFunc(slices.Clone(card.Containers), func(use api.ContainerUsage) bool { return use.Namespace != namespace })
	}
	return usage
}

// gapsWithin rewords the snapshot's own gaps, whose causes can name pods, and adds those that any tenant has.
func (s *Snapshot) gapsWithin(namespace string) (gaps []Gap) {
	for _, gap := range s.Gaps {
		switch gap.Part {
		case Freshness:
			gap.Message = "the dashboard is not hearing from the cluster; this is its last known state"
		case Usage:
			gap.Message = "some real use is not known"
		default:
			gap.Message = "the dashboard cannot read the cluster's " + string(gap.Part)
		}
		gaps = append(gaps, gap)
	}
	message := "only namespace " + namespace + " is shown by name"
	for _, part := range []Part{Pods, Groups} {
		gaps = append(gaps, Gap{Part: part, Forbidden: true, Except: namespace, Message: message})
	}
	for _, part := range []Part{Nodes, Queues, Namespaces} {
		gaps = append(gaps, Gap{Part: part, Forbidden: true, Message: message})
	}
	return gaps
}
