package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-sh/kerf/internal/metrics"
)

const chart = "../../charts/kerf"

func TestTheChartHoldsTheDashboardsAsGenerated(t *testing.T) {
	files, err := render()
	require.NoError(t, err)
	shipped, err := filepath.Glob(chart + "/dashboards/*")
	require.NoError(t, err)
	require.Len(t, shipped, len(files))
	for _, path := range shipped {
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		require.Equal(t, string(files[filepath.Base(path)]), string(content), "run go generate ./monitor/grafana")
	}
}

func TestDashboardsAndRulesNameEveryMetricAndNoOther(t *testing.T) {
	files, err := render()
	require.NoError(t, err)
	files["alerts"], err = os.ReadFile(chart + "/rules/alerts.yaml")
	require.NoError(t, err)
	files["records"], err = os.ReadFile(chart + "/rules/bill.yaml")
	require.NoError(t, err)
	named, defined := map[string]bool{}, map[string]bool{}
	for _, content := range files {
		for _, name := range regexp.MustCompile(`kerf_\w+`).FindAllString(string(content), -1) {
			named[strings.TrimSuffix(name, "_bucket")] = true
		}
	}
	for _, definition := range metrics.All() {
		defined[definition.Name] = true
	}
	require.Equal(t, defined, named)
}

func TestEveryLineFillsTheGrid(t *testing.T) {
	for _, board := range boards() {
		for _, section := range board.sections {
			for _, line := range section.lines {
				require.Zero(t, gridWidth%len(line), "%s: %s has a line of %d panels", board.uid, section.title, len(line))
			}
		}
	}
}
