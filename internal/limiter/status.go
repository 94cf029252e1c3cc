package limiter

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// ErrNotPrepared marks a container that was given no limiter.
var ErrNotPrepared = errors.New("the container has no limiter")

// patience is how long a state may take to read. A long write to it, or a pile of locks on it, can hold a reader up.
const patience = 2 * time.Second

// Status is what a container's limiter says of itself. The container can forge it.
type Status struct {
	// Processes counts the live processes that use CUDA through the limiter.
	Processes int
	// Cards has an entry for each share, by card UUID.
	Cards map[string]CardStatus
}

// Active reports whether the limiter is at work in any process.
func (s Status) Active() bool { return s.Processes > 0 }

// CardStatus is the limiter's account of one share. No figure is negative.
type CardStatus struct {
	// CountedBytes is what live processes have allocated through the limiter.
	CountedBytes int64
	// Throttled is how long launches were paused, summed over threads. It outlasts container restarts.
	Throttled time.Duration
	// Refused counts the allocations that would have passed the share. It outlasts container restarts.
	Refused int64

	peak uint64
}

// Read returns a container's status, or an error if its state is damaged. It needs only read access.
func (s Store) Read(c Container) (Status, error) {
	dir, err := s.dir(c)
	if err != nil {
		return Status{}, err
	}
	limits, err := readLimits(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return Status{}, ErrNotPrepared
	}
	if err != nil {
		return Status{}, fmt.Errorf("container %s: %w", c, err)
	}
	return patiently(func(ctx context.Context) (Status, error) { return readState(ctx, dir, limits) })
}

// patiently stops waiting for a read that is stuck in the kernel, where a context cannot reach it.
func patiently(read func(context.Context) (Status, error)) (Status, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	var status Status
	done := make(chan error, 1)
	go func() {
		var err error
		status, err = read(ctx)
		done <- err
	}()
	select {
	case err := <-done:
		return status, err
	case <-ctx.Done():
		return Status{}, fmt.Errorf("the limiter's state took over %s to read", patience)
	}
}

func readState(ctx context.Context, dir string, limits Limits) (Status, error) {
	file, err := stateFormat.open(filepath.Join(dir, stateFile), os.O_RDONLY, len(limits.Shares))
	if err != nil {
		return Status{}, err
	}
	defer file.Close()
	seats, err := liveSeats(ctx, file)
	if err != nil {
		return Status{}, fmt.Errorf("%s: %w", file.Name(), err)
	}
	length := claimsAt
	if len(seats) > 0 {
		length += (seats[len(seats)-1] + 1) * claimSize
	}
	status := Status{Processes: len(seats), Cards: map[string]CardStatus{}}
	block := make([]byte, length)
	for card, share := range limits.Shares {
		if _, err := file.ReadAt(block, int64(stateFormat.blockAt(card))); err != nil {
			return Status{}, fmt.Errorf("%s: %w", file.Name(), err)
		}
		status.Cards[share.UUID] = decodeBlock(block, seats)
	}
	return status, nil
}

func decodeBlock(block []byte, seats []int) CardStatus {
	figure := func(at int, most uint64) int64 { return int64(min(binary.NativeEndian.Uint64(block[at:]), most)) }
	status := CardStatus{
		Throttled: time.Duration(figure(throttledAt, math.MaxInt64)),
		Refused:   figure(refusedAt, math.MaxInt64),
		peak:      binary.NativeEndian.Uint64(block[peakAt:]),
	}
	for _, seat := range seats {
		status.CountedBytes += figure(claimsAt+seat*claimSize, math.MaxInt64/maxSeats)
	}
	return status
}

// liveSeats asks the kernel which seats are locked, without taking any lock.
func liveSeats(ctx context.Context, file *os.File) ([]int, error) {
	var taken [4]byte
	if _, err := file.ReadAt(taken[:], seatsTakenAt); err != nil {
		return nil, err
	}
	var seats []int
	for seat := range int(min(binary.NativeEndian.Uint32(taken[:]), maxSeats)) {
		lock := unix.Flock_t{Type: unix.F_WRLCK, Start: int64(seat), Len: 1}
		if err := unix.FcntlFlock(file.Fd(), unix.F_GETLK, &lock); err != nil {
			return nil, err
		}
		if lock.Type != unix.F_UNLCK {
			seats = append(seats, seat)
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	return seats, nil
}
