package compat

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kerf-sh/kerf/api"
)

// LabelMirrorOf marks a PodGroup or Queue that Kerf keeps in step with a foreign object, and names that object's source.
const LabelMirrorOf = api.Prefix + "mirror-of"

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// Name returns a form of a foreign name that can both name an object and be a label's value.
// A name that already can is unchanged; any other gains a hash, so that different names stay different.
func Name(foreign string) string {
	if foreign == "" || len(foreign) <= validation.LabelValueMaxLength && len(validation.IsDNS1123Subdomain(foreign)) == 0 {
		return foreign
	}
	sum := sha256.Sum256([]byte(foreign))
	suffix := fmt.Sprintf("-%x", sum[:5])
	stem := notInName.ReplaceAllString(strings.ToLower(foreign), "-")
	stem = strings.TrimRight(stem[:min(len(stem), validation.LabelValueMaxLength-len(suffix))], "-")
	return strings.TrimLeft(stem+suffix, "-")
}

// roleName is Name for task groups, which need only be a label's value.
func roleName(foreign string) string {
	if len(validation.IsValidLabelValue(foreign)) == 0 {
		return foreign
	}
	return Name(foreign)
}
