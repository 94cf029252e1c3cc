package kubelet

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// The answer is a protocol buffer with the environment A=b. A device on two NUMA nodes is listed under both.
const checkpoint = `{"Data":{"PodDeviceEntries":[{"PodUID":"u","ContainerName":"main","ResourceName":"example.com/x",
"DeviceIDs":{"0":["b","a"],"1":["a"]},"AllocResp":"CgYKAUESAWI="}],"RegisteredDevices":{}},"Checksum":1}`

func foreignCheckpoints() []string {
	return []string{
		``, `{}`, `{"Data":{"Pods":[]}}`,
		`{"Data":{"PodDeviceEntries":[{"DeviceIDs":["a"]}],"RegisteredDevices":{}}}`,
		`{"Data":{"PodDeviceEntries":[{"UID":"u"}],"RegisteredDevices":{}}}`,
		`{"Data":{"PodDeviceEntries":[{"PodUID":"u","ContainerName":"c","AllocResp":"/w=="}],"RegisteredDevices":{}}}`,
	}
}

func TestACheckpointGivesEachContainersDevicesAndAnswer(t *testing.T) {
	entries, err := parseCheckpoint([]byte(checkpoint))
	require.NoError(t, err)
	require.Len(t, entries, 1)
	require.Equal(t, "main", entries[0].Container)
	require.Equal(t, []string{"a", "b"}, entries[0].IDs)
	require.Equal(t, map[string]string{"A": "b"}, entries[0].Answer.GetEnvs())
}

func TestAnotherFormatIsNotMistakenForAnEmptyCheckpoint(t *testing.T) {
	for _, text := range foreignCheckpoints() {
		_, err := parseCheckpoint([]byte(text))
		require.ErrorContains(t, err, "unknown format", text)
	}
}

func FuzzCheckpoint(f *testing.F) {
	for _, text := range append(foreignCheckpoints(), checkpoint) {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		entries, _ := parseCheckpoint(text)
		for _, entry := range entries {
			require.NotEmpty(t, entry.PodUID)
			require.IsIncreasing(t, entry.IDs)
		}
	})
}
