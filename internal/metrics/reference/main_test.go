package main

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-sh/kerf/internal/metrics"
)

func TestTheManualListsEveryMetricAsDefined(t *testing.T) {
	want, err := page()
	require.NoError(t, err)
	for _, definition := range metrics.All() {
		require.Contains(t, want, "`"+definition.Name)
	}
	got, err := os.ReadFile("../../../docs/reference/metrics.md")
	require.NoError(t, err)
	require.Equal(t, want, string(got), "run go generate ./internal/metrics")
}
