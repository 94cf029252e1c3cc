package v1alpha1

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/spelling"
)

// The parameters of the scheduling policies.
const (
	ParameterMaxRetries     = "maxRetries"
	ParameterRetrySeconds   = "retrySeconds"
	ParameterTimeoutSeconds = "timeoutSeconds"
)

// MaxQueueDepth is the most levels that a tree of queues may have.
const MaxQueueDepth = 16

// SmallestMemoryTotal is the least total of GPU memory, in bytes, that is not taken to lack a unit.
const SmallestMemoryTotal = 64 * api.MiB

// maxResources is the most that a limit or minResources may name. With more, the API server finds the CRD's rules too costly.
const maxResources = 12

// Values returns the policy's parameters as numbers, with defaults filled in.
func (p SchedulingPolicy) Values() (map[string]int, error) {
	defaults := map[string]map[string]int{
		TryOnce:    {},
		MaxRetry:   {ParameterMaxRetries: 3, ParameterRetrySeconds: 30},
		TryReserve: {ParameterTimeoutSeconds: 600},
		TryPreempt: {ParameterTimeoutSeconds: 600},
	}
	values, ok := defaults[p.Name]
	if !ok {
		return nil, spelling.Unknown("scheduling policy", p.Name, slices.Sorted(maps.Keys(defaults)))
	}
	for _, name := range slices.Sorted(maps.Keys(p.Parameters)) {
		if _, ok := values[name]; !ok {
			return nil, spelling.Unknown(p.Name+" parameter", name, slices.Sorted(maps.Keys(values)))
		}
		value, err := strconv.ParseInt(string(p.Parameters[name]), 10, 32)
		if err != nil || value < 1 {
			return nil, fmt.Errorf("%s parameter %s is %q: write a positive whole number", p.Name, name, p.Parameters[name])
		}
		values[name] = int(value)
	}
	return values, nil
}

// Minimum returns MinMember with its default filled in.
func (s PodGroupSpec) Minimum() int {
	if s.MinMember > 0 {
		return int(s.MinMember)
	}
	return max(s.roleMinimums(), 1)
}

func (s PodGroupSpec) roleMinimums() int {
	sum := 0
	for _, role := range s.TaskGroups {
		sum += int(role.MinMember)
	}
	return sum
}

// Validate repeats the CRD's checks, and adds those that a schema cannot express.
func (s PodGroupSpec) Validate() error {
	if sum := s.roleMinimums(); sum > s.Minimum() {
		return fmt.Errorf("the task groups' minimums add up to %d, more than minMember (%d)", sum, s.MinMember)
	}
	if s.Minimum() > api.MaxGroupMembers {
		return fmt.Errorf("the minimum is %d members; the limit is %d", s.Minimum(), api.MaxGroupMembers)
	}
	if err := s.checkMinResources(); err != nil {
		return err
	}
	if err := s.Topology.check(); err != nil {
		return err
	}
	near := map[string]string{}
	for _, role := range s.TaskGroups {
		if err := role.Topology.check(); err != nil {
			return fmt.Errorf("task group %q: %w", role.GroupName, err)
		}
		near[role.GroupName] = ""
		if role.Placement != nil {
			near[role.GroupName] = role.Placement.Near
		}
	}
	for _, role := range s.TaskGroups {
		if _, ok := near[near[role.GroupName]]; !ok && near[role.GroupName] != "" {
			return fmt.Errorf("task group %q: near: %w", role.GroupName,
				spelling.Unknown("task group", near[role.GroupName], slices.Sorted(maps.Keys(near))))
		}
	}
	if s.SchedulingPolicy != nil {
		_, err := s.SchedulingPolicy.Values()
		return err
	}
	return nil
}

func (t *Topology) check() error {
	if t == nil {
		return nil
	}
	for _, label := range []string{t.Required, t.Preferred} {
		if label != "" && len(validation.IsQualifiedName(label)) > 0 {
			return fmt.Errorf("topology has %q: write the key of a node label, such as %s", label, corev1.LabelTopologyZone)
		}
	}
	return nil
}

func (s PodGroupSpec) checkMinResources() error {
	if _, ok := s.MinResources[corev1.ResourcePods]; ok {
		return errors.New("minResources: pods are counted by minMember")
	}
	if shares := s.MinResources[api.ResourceNumber]; shares.CmpInt64(api.MaxGroupMembers) > 0 {
		return fmt.Errorf("minResources: %s is %s; the limit is %d", api.ResourceNumber, shares.String(), api.MaxGroupMembers)
	}
	return checkTotals("minResources", s.MinResources, isOtherResource)
}

// isOtherResource reports whether pods can request the resource, and it is none of the QueueResources.
func isOtherResource(name corev1.ResourceName) bool {
	has := func(prefix string) bool { return strings.HasPrefix(string(name), prefix) }
	extended := strings.Contains(string(name), "/") && !slices.ContainsFunc([]string{"kerf.", "requests.", "limits.", "count/"}, has)
	return (name == corev1.ResourcePods || name == corev1.ResourceEphemeralStorage || has(corev1.ResourceHugePagesPrefix) || extended) &&
		len(validation.IsQualifiedName(string(name))) == 0
}

// QueueResources lists what a guarantee may name. A limit may name any other resource of a pod too.
func QueueResources() []corev1.ResourceName {
	return []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory, api.ResourceMemory, api.ResourceCores, api.ResourceNumber}
}

// Validate checks all that can be judged without the other queues.
func (s QueueSpec) Validate() error {
	if err := errors.Join(checkTotals("guarantee", s.Guarantee, func(corev1.ResourceName) bool { return false }),
		checkTotals("limit", s.Limit, isOtherResource), s.checkNodes(), s.checkCards(), s.Idle.check()); err != nil {
		return err
	}
	if s.MinRunSeconds != nil && *s.MinRunSeconds < 0 {
		return errors.New("minRunSeconds is negative")
	}
	for _, name := range QueueResources() {
		guarantee := s.Guarantee[name]
		if limit, ok := s.Limit[name]; ok && guarantee.Cmp(limit) > 0 {
			return fmt.Errorf("the guarantee of %s (%s) is above the limit (%s)", name, guarantee.String(), limit.String())
		}
	}
	return nil
}

// Nodes returns NodeSelector and NodeRequirements as one list.
func (s QueueSpec) Nodes() []NodeRequirement {
	all := slices.Clone(s.NodeRequirements)
	for _, key := range slices.Sorted(maps.Keys(s.NodeSelector)) {
		all = append(all, NodeRequirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{s.NodeSelector[key]}})
	}
	return all
}

func (s QueueSpec) checkNodes() error {
	for _, requirement := range s.Nodes() {
		if len(validation.IsQualifiedName(requirement.Key)) > 0 {
			return fmt.Errorf("%.80q cannot be the key of a node label", requirement.Key)
		}
		for _, value := range requirement.Values {
			if len(validation.IsValidLabelValue(value)) > 0 {
				return fmt.Errorf("%.80q cannot be a value of the node label %s", value, requirement.Key)
			}
		}
	}
	return nil
}

func checkTotals(field string, totals corev1.ResourceList, alsoKnown func(corev1.ResourceName) bool) error {
	if len(totals) > maxResources {
		return fmt.Errorf("%s names %d resources; the limit is %d", field, len(totals), maxResources)
	}
	for _, name := range slices.Sorted(maps.Keys(totals)) {
		total := totals[name]
		switch {
		case !slices.Contains(QueueResources(), name) && !alsoKnown(name):
			return fmt.Errorf("%s: %w", field, spelling.Unknown("resource", name, QueueResources()))
		case total.Sign() < 0:
			return fmt.Errorf("%s: %s is negative", field, name)
		case name == api.ResourceMemory && total.Sign() > 0 && total.CmpInt64(SmallestMemoryTotal) < 0:
			return fmt.Errorf("%s: %s is in bytes here, and %s seems to lack a unit: write it like 160Gi", field, name, total.String())
		}
	}
	return nil
}

// CheckAncestry follows a queue's parents and refuses a cycle or a tree that is too deep.
// parentOf returns "" for a queue at the top, and for one that does not exist.
func CheckAncestry(queue string, parentOf func(queue string) string) error {
	path := []string{queue}
	for parent := parentOf(queue); parent != ""; parent = parentOf(parent) {
		if slices.Contains(path, parent) {
			return fmt.Errorf("its parents form a cycle: %v", append(path, parent))
		}
		if path = append(path, parent); len(path) > MaxQueueDepth {
			return fmt.Errorf("it is more than %d levels deep", MaxQueueDepth)
		}
	}
	return nil
}
