//go:build linux

package limiter

import (
	"bytes"
	"context"
	"encoding/binary"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// occupy locks every seat, as processes would, and returns the state for writing.
func occupy(t testing.TB, dir string) *os.File {
	file, err := os.OpenFile(filepath.Join(dir, stateFile), os.O_RDWR, 0)
	require.NoError(t, err)
	t.Cleanup(func() { file.Close() })
	require.NoError(t, unix.FcntlFlock(file.Fd(), unix.F_OFD_SETLK, &unix.Flock_t{Type: unix.F_WRLCK}))
	return file
}

func write(t testing.TB, file *os.File, at int, value uint64) {
	_, err := file.WriteAt(binary.NativeEndian.AppendUint64(nil, value), int64(at))
	require.NoError(t, err)
}

func TestOnlyLiveProcessesAreCounted(t *testing.T) {
	store := Store{t.TempDir()}
	c, dir := prepare(t, store, "pod", oneShare(25))
	state := occupy(t, dir)
	write(t, state, seatsTakenAt, 2)
	write(t, state, headerSize+claimsAt, 100)
	write(t, state, headerSize+claimsAt+claimSize, 20)
	write(t, state, headerSize+refusedAt, 3)
	write(t, state, headerSize+throttledAt, uint64(time.Second))

	status, err := store.Read(c)
	require.NoError(t, err)
	assert.Equal(t, Status{2, map[string]CardStatus{card: {CountedBytes: 120, Refused: 3, Throttled: time.Second}}}, status)

	require.NoError(t, state.Close())
	status, err = store.Read(c)
	require.NoError(t, err)
	assert.Equal(t, Status{0, map[string]CardStatus{card: {Refused: 3, Throttled: time.Second}}}, status)
}

func TestAStuckReadIsGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stuck := make(chan struct{})
		defer close(stuck)
		_, err := patiently(func(context.Context) (Status, error) { <-stuck; return Status{}, nil })
		assert.ErrorContains(t, err, "took over 2s")
	})
}

func FuzzState(f *testing.F) {
	f.Add(uint16(0), []byte("KERFSTAT\x02"), false)
	f.Add(uint16(identitySize), bytes.Repeat([]byte{0xff}, stateBlockSize), false)
	f.Add(uint16(headerSize), []byte{1}, true)
	f.Add(uint16(60000), []byte{1}, false)
	f.Fuzz(func(t *testing.T, at uint16, content []byte, cutThere bool) {
		store := Store{t.TempDir()}
		c, dir := prepare(t, store, "pod", oneShare(25))
		state := occupy(t, dir)
		_, err := state.WriteAt(content, int64(at))
		require.NoError(t, err)
		if cutThere {
			require.NoError(t, state.Truncate(int64(at)))
		}
		status, _ := store.Read(c)
		figures := status.Cards[card]
		assert.LessOrEqual(t, status.Processes, maxSeats)
		assert.GreaterOrEqual(t, min(figures.CountedBytes, figures.Refused, int64(figures.Throttled)), int64(0))

		_ = NewSteering(store).Step(time.Now(), []CardSample{{UUID: card, Containers: map[Container]Sample{c: {MemoryBytes: mib}}}})
		assert.Positive(t, published(t, dir, expiresAt))
		assert.LessOrEqual(t, published(t, dir, unseenAt), uint64(mib))
	})
}
