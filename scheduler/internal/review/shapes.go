package review

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/compat"
	"github.com/kerf-sh/kerf/internal/kueue"
)

const deploymentGroupPrefix = "kerf-deployment-"

func isDeploymentGroup(group string) bool {
	return strings.HasPrefix(group, deploymentGroupPrefix)
}

// ownGang returns the minimum of a gang that the template's pods must fill by themselves, or 0.
// A group that the user named may get its other members from other workloads.
func ownGang(template *corev1.PodTemplateSpec) int {
	members, group := minimum(&template.ObjectMeta), template.Labels[api.LabelPodGroup]
	if members < 2 || group != "" && !isDeploymentGroup(group) {
		return 0
	}
	return members
}

// checkCount allows zero, which is a pause and not a deadlock.
func checkCount(field string, count *int32, members int) error {
	if count != nil && *count > 0 && int(*count) < members {
		return fmt.Errorf("spec.%s is %d, so the gang would never reach its %s of %d: raise the one or lower the other",
			field, *count, api.AnnotationMinMember, members)
	}
	return nil
}

func (r Reviewer) shapeJob(job, old *batchv1.Job) error {
	if r.Kueue && old != nil && job.Annotations[kueue.AnnotationMinParallelism] != "" {
		return nil // Kueue may admit part of it, and its pods' minimum is then lowered to match.
	}
	members := ownGang(&job.Spec.Template)
	return cmp.Or(checkCount("parallelism", job.Spec.Parallelism, members), checkCount("completions", job.Spec.Completions, members))
}

func shapeStatefulSet(set, old *appsv1.StatefulSet) error {
	members := ownGang(&set.Spec.Template)
	if members == 0 {
		return nil
	}
	if set.Spec.PodManagementPolicy != appsv1.ParallelPodManagement {
		return fmt.Errorf("an OrderedReady StatefulSet makes each pod only when the last is ready, so the gang would never reach its %s of %d: set spec.podManagementPolicy: Parallel",
			api.AnnotationMinMember, members)
	}
	rolls := set.Spec.UpdateStrategy.Type != appsv1.OnDeleteStatefulSetStrategyType
	if old != nil && rolls && ptr.Deref(old.Spec.Replicas, 1) > 0 && (minimum(&old.Spec.Template.ObjectMeta) == 0 || regroups(&set.Spec.Template, &old.Spec.Template)) {
		return fmt.Errorf("a rolling update replaces one pod at a time, and the first would wait for ever for a new gang of %d: scale to 0 first, or set spec.updateStrategy.type: OnDelete", members)
	}
	return checkCount("replicas", set.Spec.Replicas, members)
}

func regroups(template, old *corev1.PodTemplateSpec) bool {
	return template.Labels[api.LabelPodGroup] != old.Labels[api.LabelPodGroup]
}

// shapeDeployment makes all of a Deployment's ReplicaSets one group. Were each its own, a rollout would make
// a few new pods and wait for them to be ready, while they waited for the rest of their gang.
func shapeDeployment(deployment, old *appsv1.Deployment) error {
	template := &deployment.Spec.Template
	members := ownGang(template)
	if members == 0 {
		if isDeploymentGroup(template.Labels[api.LabelPodGroup]) {
			delete(template.Labels, api.LabelPodGroup)
		}
		return nil
	}
	if old == nil || members != minimum(&old.Spec.Template.ObjectMeta) || !isDeploymentGroup(old.Spec.Template.Labels[api.LabelPodGroup]) {
		// The minimum is in the name, so that the members of a group never disagree on it.
		name := cmp.Or(deployment.Name, deployment.GenerateName+rand.Text())
		metav1.SetMetaDataLabel(&template.ObjectMeta, api.LabelPodGroup, compat.Name(fmt.Sprintf("%s%s-%d", deploymentGroupPrefix, name, members)))
	} else {
		metav1.SetMetaDataLabel(&template.ObjectMeta, api.LabelPodGroup, old.Spec.Template.Labels[api.LabelPodGroup])
	}
	if err := checkCount("replicas", deployment.Spec.Replicas, members); err != nil {
		return err
	}
	if old == nil || ptr.Deref(old.Spec.Replicas, 1) == 0 || !regroups(template, &old.Spec.Template) {
		return nil
	}
	if window, rolls := rolloutWindow(deployment); rolls && window < members {
		return fmt.Errorf("this change starts a new gang of %d, but the rolling update makes only %d pods before it waits for them: set spec.strategy.type: Recreate, or raise maxSurge and maxUnavailable",
			members, window)
	}
	return nil
}

// rolloutWindow returns how many new pods a rolling update makes while none of them is ready.
func rolloutWindow(deployment *appsv1.Deployment) (pods int, rolls bool) {
	update, replicas := deployment.Spec.Strategy.RollingUpdate, int(ptr.Deref(deployment.Spec.Replicas, 1))
	if deployment.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType || update == nil || replicas == 0 {
		return 0, false
	}
	// The API server refuses a malformed value by itself.
	surge, _ := intstr.GetScaledValueFromIntOrPercent(update.MaxSurge, replicas, true)
	unavailable, _ := intstr.GetScaledValueFromIntOrPercent(update.MaxUnavailable, replicas, false)
	return max(surge+unavailable, 1), true
}
