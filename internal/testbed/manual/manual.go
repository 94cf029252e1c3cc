// Package manual reads the repository's Markdown pages, for the tests that keep them true.
package manual

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Files returns the text of each file in the repository whose name passes the filter, by its path from the root.
func Files(t *testing.T, root string, wanted func(name string) bool) map[string]string {
	tree, files := os.DirFS(root), map[string]string{}
	require.NoError(t, fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{".git", "bin", "dist"}, name):
			return fs.SkipDir
		case !entry.Type().IsRegular() || !wanted(name):
			return nil
		}
		text, err := fs.ReadFile(tree, name)
		files[name] = string(text)
		return err
	}))
	require.NotEmpty(t, files)
	return files
}

// Pages returns the Markdown files.
func Pages(t *testing.T, root string) map[string]string {
	return Files(t, root, func(name string) bool { return path.Ext(name) == ".md" })
}

// Fenced matches a block of code. Its groups are the indentation, the language and the text.
var Fenced = regexp.MustCompile("(?ms)^( *)```(\\w*)\n(.*?)^ *```$")

// Examples returns the pages' YAML blocks by page and line. A block that has an apiVersion is manifests, and any other is chart values.
func Examples(t *testing.T, root string) (manifests, values map[string]string) {
	manifests, values = map[string]string{}, map[string]string{}
	for name, page := range Pages(t, root) {
		for _, at := range Fenced.FindAllStringSubmatchIndex(page, -1) {
			indent, language, text := page[at[2]:at[3]], page[at[4]:at[5]], page[at[6]:at[7]]
			if language != "yaml" {
				continue
			}
			where := fmt.Sprintf("%s:%d", name, 1+strings.Count(page[:at[0]], "\n"))
			if text = strings.ReplaceAll("\n"+text, "\n"+indent, "\n"); strings.Contains(text, "\napiVersion:") {
				manifests[where] = text
			} else {
				values[where] = text
			}
		}
	}
	require.NotEmpty(t, manifests)
	require.NotEmpty(t, values)
	return manifests, values
}
