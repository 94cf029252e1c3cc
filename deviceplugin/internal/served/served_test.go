package served_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/deviceplugin/internal/served"
)

func TestADamagedFileCostsNoOtherRecord(t *testing.T) {
	dir := t.TempDir()
	records, err := served.Load(dir)
	require.NoError(t, err)
	good := served.Record{PodUID: "a", Container: "main", Slots: []string{"slot-1"}, Shares: []api.Share{{UUID: "GPU-1", MemoryMiB: 5}}}
	require.NoError(t, records.Put(good))
	for name, text := range map[string]string{"b_main.json": `{"podUID":`, "c_main.json": `{}`, ".draft-1": ``} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}

	records, err = served.Load(dir)
	require.NoError(t, err)
	require.Equal(t, []served.Record{good}, records.All())
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.Len(t, left, 1)
}
