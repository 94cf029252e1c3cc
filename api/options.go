package api

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kerf-sh/kerf/internal/spelling"
)

// MaxGroupMembers is the largest minimum that a gang may have.
const MaxGroupMembers = 10000

// Options are the choices that a user makes in a pod's annotations.
type Options struct {
	// Policy is empty for the cluster's default.
	Policy              string
	Models, AvoidModels []string
	UUIDs, AvoidUUIDs   []string
	// MinMember is 0 unless the annotations make a gang.
	MinMember   int
	StrictCores bool
}

// ParseOptions reads a pod's annotations.
func ParseOptions(annotations map[string]string) (Options, error) {
	options := Options{
		Policy:      strings.TrimSpace(annotations[AnnotationPolicy]),
		Models:      commaList(annotations[AnnotationCardModels]),
		AvoidModels: commaList(annotations[AnnotationAvoidCardModels]),
		UUIDs:       commaList(annotations[AnnotationCardUUIDs]),
		AvoidUUIDs:  commaList(annotations[AnnotationAvoidCardUUIDs]),
	}
	if options.Policy != "" && !slices.Contains(Policies(), options.Policy) {
		return Options{}, fmt.Errorf("annotation %s: %w", AnnotationPolicy, spelling.Unknown("policy", options.Policy, Policies()))
	}
	if text, ok := annotations[AnnotationMinMember]; ok {
		members, err := strconv.Atoi(strings.TrimSpace(text))
		if err != nil || members < 1 || members > MaxGroupMembers {
			return Options{}, fmt.Errorf("annotation %s is %q: write a whole number from 1 to %d", AnnotationMinMember, text, MaxGroupMembers)
		}
		options.MinMember = members
	}
	if text, ok := annotations[AnnotationStrictCores]; ok {
		strict, err := strconv.ParseBool(strings.TrimSpace(text))
		if err != nil {
			return Options{}, fmt.Errorf(`annotation %s is %q: write "true" or "false"`, AnnotationStrictCores, text)
		}
		options.StrictCores = strict
	}
	return options, nil
}

func commaList(text string) []string {
	var entries []string
	for entry := range strings.SplitSeq(text, ",") {
		if entry = strings.TrimSpace(entry); entry != "" {
			entries = append(entries, entry)
		}
	}
	return entries
}
