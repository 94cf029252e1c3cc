package api

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kerf-sh/kerf/internal/commalist"
	"github.com/kerf-sh/kerf/internal/spelling"
)

// MaxGroupMembers is the largest minimum that a gang may have.
const MaxGroupMembers = 10000

// maxListEntries bounds a list of models or UUIDs, which is matched against every card of the cluster.
const maxListEntries = 1024

// Options are the choices that a user makes in a pod's annotations.
type Options struct {
	// Policy is empty for the cluster's default.
	Policy              string
	Models, AvoidModels []string
	UUIDs, AvoidUUIDs   []string
	// MinMember is 0 unless the annotations make a gang.
	MinMember   int
	StrictCores bool
	// TopologyRequired and TopologyPreferred are node labels, or empty.
	TopologyRequired, TopologyPreferred string
}

// ParseOptions reads a pod's annotations.
func ParseOptions(annotations map[string]string) (Options, error) {
	options := Options{Policy: strings.TrimSpace(annotations[AnnotationPolicy])}
	var faults []error
	list := func(key string) []string {
		entries := commalist.Split(annotations[key])
		if len(entries) > maxListEntries {
			faults = append(faults, fmt.Errorf("annotation %s has %d entries; the limit is %d", key, len(entries), maxListEntries))
		}
		return entries
	}
	options.Models, options.AvoidModels = list(AnnotationCardModels), list(AnnotationAvoidCardModels)
	options.UUIDs, options.AvoidUUIDs = list(AnnotationCardUUIDs), list(AnnotationAvoidCardUUIDs)
	nodeLabel := func(key string) string {
		text, ok := annotations[key]
		if text = strings.TrimSpace(text); ok && len(validation.IsQualifiedName(text)) > 0 {
			faults = append(faults, fmt.Errorf("annotation %s is %.80q: write the key of a node label, such as topology.kubernetes.io/zone", key, text))
		}
		return text
	}
	options.TopologyRequired, options.TopologyPreferred = nodeLabel(AnnotationTopologyRequired), nodeLabel(AnnotationTopologyPreferred)
	strict, badStrict := parseBool(annotations, AnnotationStrictCores)
	options.StrictCores = strict != nil && *strict
	_, badMovable := ParseMovable(annotations)
	_, badPreemptible := Preemptible(annotations)
	if err := errors.Join(append(faults, badStrict, badMovable, badPreemptible)...); err != nil {
		return Options{}, err
	}
	if options.Policy != "" && !slices.Contains(Policies(), options.Policy) {
		return Options{}, fmt.Errorf("annotation %s: %w", AnnotationPolicy, spelling.Unknown("policy", options.Policy, Policies()))
	}
	if text, ok := annotations[AnnotationMinMember]; ok {
		if strings.TrimSpace(text) == AllMembers {
			return Options{}, fmt.Errorf("annotation %s can be %q only on a workload that Kerf's webhook reads: write a number", AnnotationMinMember, AllMembers)
		}
		members, err := strconv.Atoi(strings.TrimSpace(text))
		if err != nil || members < 1 || members > MaxGroupMembers {
			return Options{}, fmt.Errorf("annotation %s is %q: write a whole number from 1 to %d", AnnotationMinMember, text, MaxGroupMembers)
		}
		options.MinMember = members
	}
	return options, nil
}

// parseBool returns nil for an annotation that is absent.
func parseBool(annotations map[string]string, key string) (*bool, error) {
	text, ok := annotations[key]
	if !ok {
		return nil, nil
	}
	value, err := strconv.ParseBool(strings.TrimSpace(text))
	if err != nil {
		return nil, fmt.Errorf(`annotation %s is %.80q: write "true" or "false"`, key, text)
	}
	return &value, nil
}
