package limiter

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"syscall"
)

// Both shared files are a header, then one block for each line of the limits.
const (
	layoutVersion = 1
	identitySize  = 16 // magic, version and number of cards
	headerSize    = 64
	seatsTakenAt  = 16 // in the state's header

	// A process takes a seat by locking the byte of the state with that number.
	maxSeats = 1024
)

// A block of the state.
const (
	throttledAt    = 0
	refusedAt      = 8
	peakAt         = 16
	claimsAt       = 64
	claimSize      = 16
	timelineSize   = 8192
	stateBlockSize = claimsAt + maxSeats*claimSize + timelineSize

	// The peak is a number of bytes, under the low bits of the round in which it was seen.
	peakBits = 48
)

// A block of the steering.
const (
	expiresAt         = 0
	paceAt            = 8
	unseenAt          = 16
	roundAt           = 24
	steeringBlockSize = 32

	fullPace = 1_000_000
)

type format struct {
	magic     string
	blockSize int
}

var (
	stateFormat    = format{"KERFSTAT", stateBlockSize}
	steeringFormat = format{"KERFSTER", steeringBlockSize}
)

func (f format) size(cards int) int { return f.blockAt(cards) }

func (f format) blockAt(card int) int { return headerSize + card*f.blockSize }

func (f format) header(cards int) []byte {
	header := binary.NativeEndian.AppendUint32([]byte(f.magic), layoutVersion)
	return binary.NativeEndian.AppendUint32(header, uint32(cards))
}

// open returns the file if it has this format. It does not wait, even for a container that holds a lease on it.
func (f format) open(path string, access, cards int) (*os.File, error) {
	file, err := os.OpenFile(path, access|syscall.O_NONBLOCK|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return nil, err
	}
	if err := f.check(file, cards); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), file.Close())
	}
	return file, nil
}

func (f format) check(file *os.File, cards int) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() || info.Size() != int64(f.size(cards)) {
		return fmt.Errorf("not a regular file of %d bytes", f.size(cards))
	}
	identity := make([]byte, identitySize)
	if _, err := file.ReadAt(identity, 0); err != nil {
		return err
	}
	if !bytes.Equal(identity, f.header(cards)) {
		return fmt.Errorf("damaged, or not of version %d", layoutVersion)
	}
	return nil
}
