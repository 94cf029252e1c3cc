package compat

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/api/v1alpha1"
)

const yunikornDefaultTimeout = 15 * 60

// YuniKornGang returns the group that a pod's task-groups annotation defines.
func YuniKornGang(pod *metav1.ObjectMeta) (Group, error) {
	var group Group
	if err := group.readTaskGroups(pod); err != nil {
		return Group{}, fmt.Errorf("annotation %s: %w", yunikornRoles, err)
	}
	seconds, hard := group.readParameters(pod.Annotations[yunikornParameters])
	group.reserveFor(seconds)
	if hard {
		group.Spec.MaxPendingSeconds = seconds
	} else {
		group.DisbandAfter = time.Duration(seconds) * time.Second
	}
	return group, nil
}

func (g *Group) readTaskGroups(pod *metav1.ObjectMeta) error {
	text := []byte(pod.Annotations[yunikornRoles])
	var roles []struct {
		Name        string
		MinMember   int32
		MinResource map[string]json.RawMessage
	}
	var fields []map[string]json.RawMessage
	for _, into := range []any{&fields, &roles} {
		if err := json.Unmarshal(text, into); err != nil {
			return fmt.Errorf(`%w; it must look like [{"name":"worker","minMember":4,"minResource":{"cpu":"1"}}]`, inPlainWords(err))
		}
	}
	if len(roles) == 0 || len(roles) > maxRoles {
		return fmt.Errorf("it has %d task groups; give 1 to %d", len(roles), maxRoles)
	}
	var seen []string
	for i, role := range roles {
		name := strings.TrimSpace(role.Name)
		if name == "" || slices.Contains(seen, name) {
			return fmt.Errorf("task group %d needs a name of its own", i+1)
		}
		seen = append(seen, name)
		if role.MinMember < 1 || role.MinMember > api.MaxGroupMembers {
			return fmt.Errorf("task group %q needs a minMember from 1 to %d", name, api.MaxGroupMembers)
		}
		for _, field := range slices.Sorted(maps.Keys(fields[i])) {
			if !slices.Contains([]string{"name", "minmember", "minresource"}, strings.ToLower(field)) {
				g.warn("%s: %s of task group %q is not honoured: there are no placeholders, and each pod's own spec counts", yunikornRoles, field, name)
			}
		}
		if isSparkDriver(pod) && name == strings.TrimSpace(pod.Annotations[yunikornRole]) {
			g.warn("%s: the Spark driver starts alone, and no room is held for its executors until they exist", yunikornRoles)
			continue
		}
		g.Spec.TaskGroups = append(g.Spec.TaskGroups, v1alpha1.TaskGroup{GroupName: roleName(name), MinMember: role.MinMember})
	}
	g.Spec.MinMember = int32(g.Spec.Minimum())
	return g.Spec.Validate()
}

// readParameters skips what YuniKorn skips, and says so.
func (g *Group) readParameters(text string) (timeoutSeconds int32, hard bool) {
	timeoutSeconds = yunikornDefaultTimeout
	for pair := range strings.FieldsSeq(text) {
		key, value, _ := strings.Cut(pair, "=")
		seconds, err := strconv.ParseInt(value, 10, 32)
		switch {
		case key == "placeholderTimeoutInSeconds" && err == nil:
			if seconds > 0 {
				timeoutSeconds = int32(seconds)
			}
		case key == "gangSchedulingStyle" && (value == "Soft" || value == "Hard"):
			hard = value == "Hard"
		default:
			g.warn("%s: %q is skipped: write placeholderTimeoutInSeconds=N and gangSchedulingStyle=Soft or Hard, parted by a space", yunikornParameters, pair)
		}
	}
	return timeoutSeconds, hard
}
