package chart

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/kerf-sh/kerf/internal/testbed/manual"
)

func TestTheManualsValuesAreAccepted(t *testing.T) {
	_, examples := manual.Examples(t, "../..")
	for where, values := range examples {
		_, err := run(t, "helm", strings.NewReader(values), "template", "kerf", chartDir, oldestKubernetes, "--values=-")
		assert.NoError(t, err, where)
	}
}

// listedValues returns the names in the first column of the manual's tables, in full.
func listedValues(t *testing.T) map[string]bool {
	page, err := os.ReadFile("../../docs/reference/chart-values.md")
	require.NoError(t, err)
	listed := map[string]bool{}
	for _, cell := range regexp.MustCompile("(?m)^\\| `([^|]*)` \\|").FindAllStringSubmatch(string(page), -1) {
		var parent string
		for name := range strings.SplitSeq(cell[1], "`, `") {
			if strings.HasPrefix(name, ".") {
				name = parent + name
			}
			parent = name[:max(0, strings.LastIndex(name, "."))]
			listed[name] = true
		}
	}
	return listed
}

func TestTheManualListsEveryValueAndNoOther(t *testing.T) {
	text, err := os.ReadFile(chartDir + "/values.yaml")
	require.NoError(t, err)
	var values map[string]any
	require.NoError(t, yaml.Unmarshal(text, &values))
	listed, found := listedValues(t), map[string]bool{}
	part := regexp.MustCompile(`^(scheduler|devicePlugin|monitor|dashboard|cleanup)\.`)
	var walk func(prefix string, values map[string]any)
	walk = func(prefix string, values map[string]any) {
		for key, value := range values {
			name := prefix + key
			general := part.ReplaceAllString(name, "PART.")
			switch below, _ := value.(map[string]any); {
			case listed[name]:
				found[name] = true
			case listed[general]:
				found[general] = true
			case len(below) > 0:
				walk(name+".", below)
			default:
				t.Errorf("the manual lacks %s", name)
			}
		}
	}
	walk("", values)
	assert.Equal(t, found, listed)
}
