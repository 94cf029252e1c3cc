package manual

import (
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/kerf-sh/kerf/internal/testbed/manual"
)

const root = "../.."

var (
	link        = regexp.MustCompile(`\]\(([^)]*)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
	docsPath    = regexp.MustCompile(`(?:^|[^\w/]|\.\./|/blob/main/)(docs/[\w./#-]*[\w/])`)
)

// find returns the first group of each match outside the page's blocks of code.
func find(pattern *regexp.Regexp, page string) (found []string) {
	for _, match := range pattern.FindAllStringSubmatch(manual.Fenced.ReplaceAllString(page, ""), -1) {
		found = append(found, match[1])
	}
	return found
}

// anchors returns the names that GitHub gives the page's headings.
func anchors(page string) (names []string) {
	for _, title := range find(heading, page) {
		names = append(names, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(title), ""), " ", "-"))
	}
	return names
}

// targets returns where the page's relative links lead, as paths from the root with any anchor.
func targets(name, page string) (found []string) {
	for _, target := range find(link, page) {
		switch {
		case strings.HasPrefix(target, "#"):
			found = append(found, name+target)
		case !strings.Contains(target, "://"):
			found = append(found, path.Join(path.Dir(name), target))
		}
	}
	return found
}

func assertExists(t *testing.T, pages map[string]string, from, target string) {
	t.Helper()
	file, anchor, hasAnchor := strings.Cut(target, "#")
	_, err := os.Stat(path.Join(root, file))
	if assert.NoError(t, err, "%s refers to %s", from, target) && hasAnchor {
		assert.Contains(t, anchors(pages[file]), anchor, "%s refers to %s", from, target)
	}
}

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	pages := manual.Pages(t, root)
	for name, page := range pages {
		for _, target := range targets(name, page) {
			assertExists(t, pages, name, target)
		}
	}
}

func TestEveryPathIntoTheManualExists(t *testing.T) {
	pages := manual.Pages(t, root)
	for name, text := range manual.Files(t, root, func(string) bool { return true }) {
		for _, match := range docsPath.FindAllStringSubmatch(text, -1) {
			assertExists(t, pages, name, match[1])
		}
	}
}

func TestTheIndexListsEveryPage(t *testing.T) {
	const index, install = "docs/README.md", "docs/getting-started/install.md"
	pages := manual.Pages(t, root)
	for _, name := range slices.Sorted(maps.Keys(pages)) {
		list := index
		if path.Base(path.Dir(name)) == "platforms" {
			list = install
		}
		if strings.HasPrefix(name, "docs/") && name != index {
			assert.True(t, slices.Contains(targets(list, pages[list]), name), "%s does not list %s", list, name)
		}
	}
}

func TestEachAlertLeadsToItsOwnSection(t *testing.T) {
	const page = "docs/how-to/alerts.md"
	text, err := os.ReadFile(root + "/charts/kerf/rules/alerts.yaml")
	require.NoError(t, err)
	var file struct {
		Groups []struct {
			Rules []struct {
				Alert       string
				Annotations map[string]string
			}
		}
	}
	require.NoError(t, yaml.Unmarshal(text, &file))
	var alerts []string
	for _, group := range file.Groups {
		for _, rule := range group.Rules {
			alerts = append(alerts, rule.Alert)
			assert.Equal(t, "https://github.com/kerf-sh/kerf/blob/main/"+page+"#"+strings.ToLower(rule.Alert), rule.Annotations["runbook_url"])
		}
	}
	assert.ElementsMatch(t, alerts, find(heading, manual.Pages(t, root)[page])[1:])
}
