package loop

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"

	"github.com/kerf-sh/kerf/allocator"
	"github.com/kerf-sh/kerf/scheduler/internal/handover"
)

// A moveLog has the allocator's moves on their way to the next leader. It is safe for concurrent use.
type moveLog struct {
	latest atomic.Pointer[[]allocator.Move]
	// writing is held during a write, so that none overtakes a later one.
	writing sync.Mutex
	written *[]allocator.Move
}

// restoreMoves gives the allocator the last leader's moves. It goes on without them only if a retry would not help.
func (l *Loop) restoreMoves(ctx context.Context) error {
	return wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (bool, error) {
		bounded, cancel := context.WithTimeout(ctx, requestTimeout)
		defer cancel()
		moves, err := l.handover.LoadMoves(bounded)
		if err != nil {
			klog.FromContext(ctx).Error(err, "Could not read the record of moves", "namespace", l.Namespace)
		}
		l.allocator.RestoreMoves(moves)
		return err == nil || apierrors.IsForbidden(err) || errors.Is(err, handover.ErrUnreadable), nil
	})
}

// recordMovesLater takes a copy of the allocator's moves, and has it written soon.
func (l *Loop) recordMovesLater() {
	l.moves.latest.Store(new(l.allocator.Moves()))
	l.writer.Put("moves", 0, l.writeMoves)
}

// writeMoves returns nil once the latest copy has been stored. Any goroutine may call it.
func (l *Loop) writeMoves(ctx context.Context) error {
	l.moves.writing.Lock()
	defer l.moves.writing.Unlock()
	latest := l.moves.latest.Load()
	if latest == l.moves.written {
		return nil
	}
	if !l.Lease.Held() {
		return context.Canceled
	}
	err := l.handover.SaveMoves(ctx, *latest)
	if err == nil {
		l.moves.written = latest
	}
	return err
}
