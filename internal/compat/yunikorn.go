package compat

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/spelling"
)

const (
	yunikornPrefix     = "yunikorn.apache.org/"
	yunikornApp        = yunikornPrefix + "app-id"
	yunikornQueue      = yunikornPrefix + "queue"
	yunikornRole       = yunikornPrefix + "task-group-name"
	yunikornRoles      = yunikornPrefix + "task-groups"
	yunikornParameters = yunikornPrefix + "schedulingPolicyParameters"
)

func (o Options) yunikorn() translator {
	return translator{
		schedulers: []string{"yunikorn"},
		// The bare labels applicationId and queue are too common to make a pod YuniKorn's by themselves.
		marks: func(pod *corev1.Pod) bool { return hasKeyWithPrefix(pod, yunikornPrefix) },
		place: func(pod *corev1.Pod) place {
			queue := yunikornQueueName(firstOf(pod.Labels[yunikornQueue], pod.Annotations[yunikornQueue], pod.Labels["queue"]))
			if role := yunikornMemberRole(&pod.ObjectMeta); role != "" {
				return place{group: yunikornAppID(&pod.ObjectMeta), role: role, queue: queue}
			}
			return place{queue: queue}
		},
		translate: o.translateYuniKorn,
	}
}

func (o Options) translateYuniKorn(t *translation) {
	app := t.ranked("application id", yunikornApp, "applicationId")
	t.setLabel(api.LabelQueue, yunikornQueueName(t.ranked("queue", yunikornQueue, "queue")), yunikornQueue)
	t.preemptible(yunikornAllowPreemption)

	defined, named := t.annotation(yunikornRoles) != "", t.annotation(yunikornRole) != ""
	if t.annotation(yunikornParameters) != "" && !defined && !named {
		t.warn("%s has no effect without %s", yunikornParameters, yunikornRoles)
	}
	if app = firstOf(app, yunikornAppID(&t.pod.ObjectMeta)); app == "" && (defined || named) {
		t.refuse("a gang needs an application id: add the label %s", yunikornApp)
	}
	t.unread(yunikornPrefix)
	role := yunikornMemberRole(&t.pod.ObjectMeta)
	if defined {
		o.checkYuniKornGang(t, role)
	}
	if role != "" {
		t.setLabel(api.LabelPodGroup, Name(app), yunikornApp)
		t.setLabel(api.LabelTaskGroup, roleName(role), yunikornRole)
	}
}

func (o Options) checkYuniKornGang(t *translation, role string) {
	gang, err := o.YuniKornGang(&t.pod.ObjectMeta)
	if err != nil {
		t.refuse("%w", err)
		return
	}
	for _, warning := range gang.Warnings {
		t.warn("%s", warning)
	}
	var roles []string
	for _, each := range gang.Spec.TaskGroups {
		roles = append(roles, each.GroupName)
	}
	if role != "" && !slices.Contains(roles, roleName(role)) {
		t.refuse("annotation %s: %w", yunikornRole, spelling.Unknown("task group", role, roles))
	}
}

// ranked reads a setting from its label, then its annotation, then its older label, as YuniKorn does.
func (t *translation) ranked(setting, key, olderLabel string) string {
	values := []string{t.label(key), t.annotation(key), t.pod.Labels[olderLabel]}
	chosen := firstOf(values...)
	for i, place := range []string{"label " + key, "annotation " + key, "label " + olderLabel} {
		if values[i] != "" && values[i] != chosen {
			t.warn("%s (%q) conflicts with another spelling of the %s, and %q wins, as under YuniKorn", place, values[i], setting, chosen)
		}
	}
	return chosen
}

func yunikornAppID(pod *metav1.ObjectMeta) string {
	return firstOf(pod.Labels[yunikornApp], pod.Annotations[yunikornApp], pod.Labels["applicationId"], pod.Labels["spark-app-selector"])
}

// yunikornMemberRole is empty for a pod that is no member of its application's gang.
func yunikornMemberRole(pod *metav1.ObjectMeta) string {
	return strings.TrimSpace(pod.Annotations[yunikornRole])
}

// IsSparkDriver finds the pod that makes the other members once it runs, and so cannot wait for them.
func IsSparkDriver(pod *metav1.ObjectMeta) bool {
	return pod.Labels["spark-role"] == "driver"
}

// YuniKornGroupOf returns the name of the PodGroup that the pod defines or belongs to, or "".
func YuniKornGroupOf(pod *metav1.ObjectMeta) string {
	if firstOf(pod.Annotations[yunikornRoles], yunikornMemberRole(pod)) == "" {
		return ""
	}
	return Name(yunikornAppID(pod))
}

// DefinesYuniKornGang reports whether the pod carries its application's task groups.
func DefinesYuniKornGang(pod *metav1.ObjectMeta) bool {
	return strings.TrimSpace(pod.Annotations[yunikornRoles]) != ""
}

// yunikornQueueName turns root.research.vision into research.vision. The root and its default queue
// have no counterpart: their pods go to the namespace's queue.
func yunikornQueueName(path string) string {
	name := strings.TrimPrefix(strings.ToLower(path), "root.")
	if name == "root" || name == "default" {
		return ""
	}
	return Name(name)
}
