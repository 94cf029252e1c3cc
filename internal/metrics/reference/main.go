// Command reference writes the manual's page of metrics from their definitions.
package main

import (
	_ "embed"
	"log"
	"os"
	"slices"
	"strings"
	"text/template"

	"github.com/kerf-sh/kerf/internal/metrics"
)

//go:embed page.md.tmpl
var layout string

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: reference FILE")
	}
	text, err := page()
	if err == nil {
		err = os.WriteFile(os.Args[1], []byte(text), 0o644) //nolint:gosec // The manual is public.
	}
	if err != nil {
		log.Fatal(err)
	}
}

// A table lists the labels that all its metrics have once, and only the others in each row.
type table struct {
	Labels []string
	Rows   []metrics.Definition
}

func newTable(definitions []metrics.Definition) table {
	common := slices.Clone(definitions[0].Labels)
	for _, definition := range definitions {
		common = slices.DeleteFunc(common, func(label string) bool { return !slices.Contains(definition.Labels, label) })
	}
	for i, definition := range definitions {
		definitions[i].Labels = slices.DeleteFunc(slices.Clone(definition.Labels), func(label string) bool { return slices.Contains(common, label) })
	}
	return table{common, definitions}
}

func page() (string, error) {
	parsed, err := template.New("page").Funcs(template.FuncMap{"join": strings.Join}).Parse(layout)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	err = parsed.Execute(&text, map[string]table{
		"Card": newTable(metrics.Card()), "Container": newTable(metrics.Container()), "Scheduler": newTable(metrics.Scheduler()),
		"Instance": newTable(metrics.Instance()),
		"Grants":   newTable(metrics.Grants()), "PodUse": newTable(metrics.PodUse()), "Workload": newTable(metrics.Workload()),
	})
	return text.String(), err
}
