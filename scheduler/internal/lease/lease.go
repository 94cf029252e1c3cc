// Package lease is the leader's lock, with the three things that fencing needs to know about it:
// whether it is still held, how the last holder left, and whether this one may say that it left cleanly.
package lease

import (
	"context"
	"errors"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// The election's timing. A standby notices a clean hand-over within 2.2 retry periods.
const (
	Duration      = 13 * time.Second
	RenewDeadline = 10 * time.Second
	RetryPeriod   = 600 * time.Millisecond
)

// A Succession is how the lease came to this process.
type Succession int

// The successions.
const (
	// First means that there was no leader before.
	First Succession = iota
	// Clean means that the last leader gave the lease up, with no bind in doubt.
	Clean
	// Unclean means that binds of the last leader may still land.
	Unclean
)

// A Lock wraps the lock that the election uses.
type Lock struct {
	resourcelock.Interface

	mu         sync.Mutex
	succession Succession
	renewed    time.Time
	inDoubt    bool
	// deposed is for good: whoever led meanwhile has made this process's ledger untrustworthy.
	deposed bool
	// missingSince is when a lease that existed was first found deleted, or zero.
	missingSince time.Time
}

// Get notes who holds the lease while this process does not.
func (l *Lock) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	record, raw, err := l.Interface.Get(ctx)
	l.mu.Lock()
	defer l.mu.Unlock()
	if err == nil {
		l.missingSince = time.Time{}
	} else if apierrors.IsNotFound(err) && l.succession != First && l.missingSince.IsZero() {
		l.missingSince = time.Now()
	}
	switch {
	case err != nil:
	case !l.renewed.IsZero():
		l.deposed = l.deposed || record.HolderIdentity != l.Identity()
	case record.HolderIdentity == "":
		l.succession = Clean
	default:
		l.succession = Unclean
	}
	return record, raw, err
}

// Create takes a lease that does not exist. Deleting one does not stop its holder, so only the holder may
// make it again before it would have expired.
func (l *Lock) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	l.mu.Lock()
	mayBeAnothers := !l.renewed.IsZero() || time.Since(l.missingSince) < Duration
	l.mu.Unlock()
	if mayBeAnothers && !l.Held() {
		return errors.New("the lease was deleted, and another replica may still count on it")
	}
	return l.write(ctx, record, l.Interface.Create)
}

// Update takes, renews or gives up the lease.
func (l *Lock) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.write(ctx, record, l.Interface.Update)
}

func (l *Lock) write(ctx context.Context, record resourcelock.LeaderElectionRecord, send func(context.Context, resourcelock.LeaderElectionRecord) error) error {
	l.mu.Lock()
	inDoubt, deposed := l.inDoubt, l.deposed
	l.mu.Unlock()
	if deposed {
		return errors.New("another replica has led since this one did")
	}
	releasing := record.HolderIdentity == ""
	if releasing && inDoubt {
		return errors.New("binds are in doubt, so the lease is left to expire")
	}
	// Others start counting only once they see this write, so its start is a safe time to count from.
	started := time.Now()
	if err := send(ctx, record); err != nil || releasing {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.renewed.IsZero() {
		// Until it has fenced them, this leader answers for the binds of the last.
		l.inDoubt = true
	}
	l.renewed = started
	return nil
}

// Held reports whether no other process can have taken the lease yet. A nil Lock, with no election, is always held.
func (l *Lock) Held() bool {
	if l == nil {
		return true
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	// The monotonic clock stops while a machine is suspended, and the wall clock can be set back: ask both.
	return !l.deposed && time.Since(l.renewed) < RenewDeadline && time.Since(l.renewed.Round(0)) < RenewDeadline
}

// Succession says how the lease came to this process.
func (l *Lock) Succession() Succession {
	if l == nil {
		return First
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.succession
}

// Settle says that no bind is in doubt and none will be sent, so the lease may be given up.
func (l *Lock) Settle() {
	if l != nil {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.inDoubt = false
	}
}
