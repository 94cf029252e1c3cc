package cluster

import (
	"regexp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kerf-sh/kerf/api"
)

const namePattern = `[[:alnum:]](?:[\w.-]*[[:alnum:]])?`

var (
	// A message names a pod, and some groups, as NAMESPACE/NAME, which is also the shape of a label's key.
	podMention = regexp.MustCompile(`(\bpod |\bgroup |\breplacement of )?(` + namePattern + `)/` + namePattern)
	// A message names queues, and other groups, with no namespace. The word after "queue" or "group" is not
	// such a name in a phrase like "its queue may", or where they end a label's key, as in "kerf.sh/queue on".
	otherMention = regexp.MustCompile(`(\b(?:its|task|the|a|another|own) |[/-])?\b(group|queue) ((?:` + api.ImplicitQueuePrefix + `)?` + namePattern + `)`)
)

// A censor takes other tenants' names out of messages, which say whom room is held for, or whom a pod was evicted for.
type censor struct {
	namespace string
	whole     *Snapshot
	// known has "group NAME" and "queue NAME" for each of the tenant's own.
	known map[string]bool
}

func newCensor(own, whole *Snapshot) censor {
	known := map[string]bool{"queue " + api.ImplicitQueuePrefix + own.Namespace: true, "group " + own.Namespace: true}
	for _, pod := range own.Pods {
		known["group "+pod.Labels[api.LabelPodGroup]], known["queue "+pod.Labels[api.LabelQueue]] = true, true
		if owner := metav1.GetControllerOfNoCopy(pod); owner != nil {
			known["group "+owner.Name] = true
		}
	}
	for _, group := range own.Groups {
		known["group "+group.Name], known["queue "+group.Spec.Queue] = true, true
	}
	if report := own.Report(own.Namespace); report != nil {
		for _, queue := range report.Queues {
			known["queue "+queue.Name] = true
		}
	}
	return censor{own.Namespace, whole, known}
}

func (c censor) hide(message string) string {
	message = podMention.ReplaceAllStringFunc(message, func(mention string) string {
		match := podMention.FindStringSubmatch(mention)
		lead, namespace := match[1], match[2]
		if namespace == c.namespace || lead == "" && Find(c.whole.Namespaces, "", namespace) == nil {
			return mention
		}
		if lead == "group " {
			return "another group"
		}
		return strings.TrimPrefix(lead, "pod ") + "another namespace's pod"
	})
	return otherMention.ReplaceAllStringFunc(message, func(mention string) string {
		match := otherMention.FindStringSubmatch(mention)
		if match[1] != "" || c.known[mention] {
			return mention
		}
		return "another " + match[2]
	})
}
