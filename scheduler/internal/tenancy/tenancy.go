// Package tenancy takes from a namespace's pods and groups what their authors could use to escape eviction, or to
// outrank others. The scheduler applies it, and not admission, so that it holds for every dialect and for pods that already run.
package tenancy

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kerf-sh/kerf/allocator"
	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/commalist"
)

// Options are the operator's settings.
type Options struct {
	Restrict    bool
	GracePeriod time.Duration
}

// AddFlags registers the options.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	flags.BoolVar(&o.Restrict, "restrict-tenants", false, "outside kube-system and namespaces annotated "+api.AnnotationTrusted+
		", let no disruption budget, DaemonSet or long grace period protect a pod, and allow only the PriorityClasses in "+api.AnnotationPriorityClasses)
	flags.DurationVar(&o.GracePeriod, "tenant-grace-period", 10*time.Minute, "with --restrict-tenants, the longest that such a pod may take to end")
}

// Validate names the flag that is wrong.
func (o Options) Validate() error {
	if o.GracePeriod < time.Second {
		return errors.New("--tenant-grace-period must be at least 1s")
	}
	return nil
}

// Rights are what an administrator has allowed one namespace. The zero value allows nothing.
type Rights struct {
	Trusted bool
	Classes []string
}

// RightsOf reads a namespace's annotations. With an error, what could not be read allows nothing.
func RightsOf(namespace *corev1.Namespace) (rights Rights, err error) {
	trusted := namespace.Annotations[api.AnnotationTrusted]
	if !slices.Contains([]string{"", "true", "false"}, trusted) {
		err = fmt.Errorf(`annotation %s is %.40q: write "true" or "false"`, api.AnnotationTrusted, trusted)
	}
	rights.Trusted = trusted == "true" || trusted == "" && namespace.Name == metav1.NamespaceSystem
	for _, class := range commalist.Split(namespace.Annotations[api.AnnotationPriorityClasses]) {
		if len(validation.IsDNS1123Subdomain(class)) > 0 {
			err = errors.Join(err, fmt.Errorf("annotation %s has %.40q: write names of PriorityClasses, with commas between", api.AnnotationPriorityClasses, class))
		} else {
			rights.Classes = append(rights.Classes, class)
		}
	}
	return rights, err
}

// A Policy holds every namespace's rights. One goroutine must own it.
type Policy struct {
	Options
	rights map[string]Rights
	// usual is the priority of a pod that names no class. Anyone may have it, or a lower one.
	usual int32
}

// New returns a policy under which no namespace has any right yet.
func New(options Options) *Policy { return &Policy{Options: options, rights: map[string]Rights{}} }

// SetRights reports whether they have changed.
func (p *Policy) SetRights(namespace string, rights Rights) bool {
	old := p.rights[namespace]
	if p.rights[namespace] = rights; !rights.Trusted && len(rights.Classes) == 0 {
		delete(p.rights, namespace)
	}
	return old.Trusted != rights.Trusted || !slices.Equal(old.Classes, rights.Classes)
}

// SetClasses takes all of the cluster's, and reports whether the default priority has changed.
func (p *Policy) SetClasses(classes []*schedulingv1.PriorityClass) bool {
	var defaults []int32
	for _, class := range classes {
		if class.GlobalDefault {
			defaults = append(defaults, class.Value)
		}
	}
	old := p.usual
	if p.usual = 0; len(defaults) > 0 {
		p.usual = slices.Min(defaults)
	}
	return p.usual != old
}

// Restricted reports whether the namespace is a tenant's.
func (p *Policy) Restricted(namespace string) bool { return p.Restrict && !p.rights[namespace].Trusted }

func (p *Policy) checkClass(namespace, class string, priority int32) error {
	allowed := p.rights[namespace].Classes
	if class == "" || priority <= p.usual || slices.Contains(allowed, class) {
		return nil
	}
	return fmt.Errorf("PriorityClass %s is not allowed in namespace %s, whose annotation %s lists %s",
		class, namespace, api.AnnotationPriorityClasses, cmp.Or(strings.Join(allowed, ", "), "none"))
}

// Pod restricts a pod that is charged to a queue. If it returns an error, one that waits must not be scheduled.
// One that has a node goes on, at the default priority.
func (p *Policy) Pod(spec *allocator.Pod, class string) error {
	if !p.Restricted(spec.Namespace) {
		return nil
	}
	spec.Permanent, spec.GracePeriod = false, min(spec.GracePeriod, p.GracePeriod)
	err := p.checkClass(spec.Namespace, class, spec.Priority)
	if err != nil {
		spec.Priority = p.usual
	}
	return err
}

// Group restricts a PodGroup. The class is the one that it names, or nil.
func (p *Policy) Group(group *allocator.Group, namespace string, class *schedulingv1.PriorityClass) {
	if !p.Restricted(namespace) {
		return
	}
	// TryPreempt must not lend a class the right that it was made without.
	preempts := group.Eviction != nil && *group.Eviction == allocator.MayPreempt
	if class == nil {
		if preempts {
			group.Eviction = nil
		}
		return
	}
	if preempts && class.PreemptionPolicy != nil && *class.PreemptionPolicy == corev1.PreemptNever {
		group.Eviction = new(allocator.MayNotEvict)
	}
	if err := p.checkClass(namespace, class.Name, class.Value); err != nil {
		group.Problem, group.Priority, group.Eviction = cmp.Or(group.Problem, err.Error()), nil, nil
	}
}
